"""A PostgreSQL database as a workspace: each project is a schema, and one more holds what they share.

As among folders, a name that starts with a dot is hidden.
"""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, cast

from sqlalchemy import Connection, text

from calibrant.errors import InputError, StoreError
from calibrant.store.database import Database
from calibrant.store.places import Url

if TYPE_CHECKING:
    from calibrant.store.postgres.backend import Postgres

_ASIDE = ".new-"


def names(database: Url) -> list[str]:
    return [name for name in _all_names(database) if not name.startswith(".")]


def _all_names(database: Url) -> list[str]:
    with _at(database.parent) as (backend, connection):
        return backend.projects(connection)


@contextmanager
def built_aside(url: Url) -> Iterator[Url]:
    """A hidden place in which to make a project. If the block succeeds, it becomes the one at `url`."""
    url.require_project()
    for name in _all_names(url):
        # Its builder holds the lock, so whoever gets that knows that it was left by a process that died.
        if name.startswith(_ASIDE) and (lock := Database(url.parent / name).lock("building")):
            with suppress(StoreError):  # it may be another user's
                drop(url.parent / name)
            lock.release()
    aside = url.parent / f"{_ASIDE}{secrets.token_hex(8)}"
    lock = Database(aside).lock("building")
    assert lock is not None
    try:
        yield aside
        with _at(url, writing=True) as (backend, connection):
            if url.project in backend.projects(connection):
                raise InputError(f"There is already a project at {url}. Open it, or choose another name.")
            backend.take_over(connection, aside)
    except BaseException:
        with suppress(StoreError):
            drop(aside)
        raise
    finally:
        lock.release()


def trash(url: Url) -> str:
    """Hides a project, and returns the new name of its schema."""
    hidden = url.parent / f".trash-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}-{url.name[:100]}"
    target = cast("Postgres", Database(hidden).backend)
    with _at(url, writing=True) as (_, connection):
        target.take_over(connection, url)
    return target.schema


def drop(url: Url) -> None:
    """Removes a project for good."""
    with _at(url, writing=True) as (backend, connection):
        backend.drop_schema(connection)


def touch(database: Url, key: str) -> None:
    """Leaves a mark for all servers of the workspace, with the time at which it was first left."""
    with _at(database.parent, writing=True) as (backend, connection):
        backend.make_schema(connection)
        connection.execute(text("CREATE TABLE IF NOT EXISTS marks (key TEXT PRIMARY KEY, at FLOAT8 NOT NULL)"))
        insert = text("INSERT INTO marks VALUES (:key, :at) ON CONFLICT DO NOTHING")
        connection.execute(insert, {"key": key, "at": time.time()})


def touched(database: Url, key: str) -> float | None:
    with _at(database.parent) as (_, connection):
        if connection.scalar(text("SELECT to_regclass('marks')")) is None:
            return None
        return connection.scalar(text("SELECT at FROM marks WHERE key = :key"), {"key": key})


@contextmanager
def _at(url: Url, writing: bool = False) -> Iterator[tuple["Postgres", Connection]]:
    db = Database(url)
    with db.write(unseen=True, foreign_keys=False) if writing else db.read() as connection:
        yield cast("Postgres", db.backend), connection
