"""Opens whatever a user names as a project: one with a store, an export, or a MetaEvaluator project."""

from os import PathLike

from calibrant.disk import sweep
from calibrant.projects.folders import is_project, unwrapped
from calibrant.projects.staging import staged_file
from calibrant.store import Project, Url, place_of


def open_project(named: str | PathLike[str] | Url) -> Project:
    """A folder that has no store yet gets one beside its files, which stay as they are."""
    if isinstance(folder := unwrapped(place_of(named)), Url):
        return Project.open(folder)
    sweep(folder)
    if is_project(folder) and not Project.exists(folder):
        # Imported only now: they load polars and more, which most commands can do without.
        from calibrant.importing.exports import is_export, read_tables
        from calibrant.importing.metaevaluator import read_project

        read = read_tables if is_export(folder) else read_project
        with staged_file(folder) as aside:
            read(folder, aside)
    return Project.open(folder)
