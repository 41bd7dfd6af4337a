"""The project store: one SQLite file or one PostgreSQL schema, and the only place with SQL."""

from calibrant.store.changes import Depends
from calibrant.store.places import Place, Url, place_of
from calibrant.store.project import Project

__all__ = ["Depends", "Place", "Project", "Url", "place_of"]
