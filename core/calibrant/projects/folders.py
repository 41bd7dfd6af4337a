"""Which folders hold a project: one with a store, an export, or a MetaEvaluator project."""

from contextlib import suppress
from pathlib import Path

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
