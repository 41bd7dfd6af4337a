"""Opens whatever a user names as a project."""

from pathlib import Path

from calibrant.store import Project


def is_project(folder: Path) -> bool:
    return Project.exists(folder)


def open_project(folder: Path) -> Project:
    return Project.open(folder)
