"""Opens whatever a user names as a project: one with a store, an export, or a MetaEvaluator project."""

from pathlib import Path

from calibrant.exchange.staging import staged_store
from calibrant.store import Project

MANIFEST = "calibrant_export.json"
MAIN_STATE = "main_state.json"


def is_project(folder: Path) -> bool:
    return Project.exists(folder) or (folder / MANIFEST).is_file() or (folder / MAIN_STATE).is_file()


def open_project(folder: Path) -> Project:
    """A folder that has no store yet gets one beside its files, which stay as they are."""
    if is_project(folder) and not Project.exists(folder):
        # Imported only now: they load polars and more, which most commands can do without.
        from calibrant.exchange.lossless import is_export, read_tables
        from calibrant.exchange.moving_in import read_project

        read = read_tables if is_export(folder) else read_project
        with staged_store(folder) as aside:
            read(folder, aside)
    return Project.open(folder)
