"""Opens whatever a user names as a project: one with a store, an export, or a MetaEvaluator project."""

from contextlib import suppress
from pathlib import Path

from calibrant.disk import sweep
from calibrant.exchange.staging import staged_store
from calibrant.store import Project

MANIFEST = "calibrant_export.json"
MAIN_STATE = "main_state.json"


def is_project(folder: Path) -> bool:
    return Project.exists(folder) or (folder / MANIFEST).is_file() or (folder / MAIN_STATE).is_file()


def unwrapped(folder: Path) -> Path:
    """Unzipping often puts an export's folder inside another, which then stands for it."""
    with suppress(OSError):
        if not is_project(folder):
            inside = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX"))]
            folders = [entry for entry in inside if entry.is_dir()]
            if len(folders) == 1 and (folders[0] / MANIFEST).is_file():
                return folders[0]
    return folder


def open_project(folder: Path) -> Project:
    """A folder that has no store yet gets one beside its files, which stay as they are."""
    folder = unwrapped(folder)
    sweep(folder)
    if is_project(folder) and not Project.exists(folder):
        # Imported only now: they load polars and more, which most commands can do without.
        from calibrant.exchange.lossless import is_export, read_tables
        from calibrant.exchange.moving_in import read_project

        read = read_tables if is_export(folder) else read_project
        with staged_store(folder) as aside:
            read(folder, aside)
    return Project.open(folder)
