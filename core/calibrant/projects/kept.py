"""Results that are kept for a project, for callers that do not reach into its store."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from calibrant.store import Depends, Project
from calibrant.store.changes import EVERYTHING
from calibrant.store.kept import keep

T = TypeVar("T")


def cached(project: Project, key: Hashable, compute: Callable[[], T], depends: Depends = EVERYTHING) -> T:
    """One result for all sessions, until something changes that it depends on. Do not modify it."""
    return keep(project.db, key, compute, depends)
