"""The project store: one SQLite file, and the only place with SQL."""

from calibrant.store.changes import Depends
from calibrant.store.project import Project

__all__ = ["Depends", "Project"]
