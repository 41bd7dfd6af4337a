"""Which places hold a project: one with a store, an export, or a MetaEvaluator project."""

from contextlib import suppress
from os import PathLike
from pathlib import Path

from calibrant.errors import InputError
from calibrant.store import Place, Project, Url, place_of

MANIFEST = "calibrant_export.json"
MAIN_STATE = "main_state.json"


def is_project(place: Place) -> bool:
    if isinstance(place, Url):
        return place.project is not None and Project.exists(place)
    return Project.exists(place) or (place / MANIFEST).is_file() or (place / MAIN_STATE).is_file()


def export_folder(named: str | PathLike[str]) -> Path:
    if isinstance(place := place_of(named), Url):
        raise InputError(f"An export is a folder of files. To put the project into {place}, use `calibrant copy`.")
    return place


def unwrapped(folder: Place) -> Place:
    """Unzipping often puts an export's folder inside another, which then stands for it."""
    with suppress(OSError):
        if not isinstance(folder, Url) and not is_project(folder):
            inside = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX"))]
            folders = [entry for entry in inside if entry.is_dir()]
            if len(folders) == 1 and (folders[0] / MANIFEST).is_file():
                return folders[0]
    return folder
