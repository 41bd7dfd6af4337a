"""Transactions and locks, alike on SQLite and on PostgreSQL."""

import json
import secrets
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any

import polars as pl
from sqlalchemy import Connection, Select, Table
from sqlalchemy.exc import SQLAlchemyError

from calibrant.errors import StoreError
from calibrant.libraries import importing
from calibrant.store.backend import Backend, Mode, Schema
from calibrant.store.locks import Lock
from calibrant.store.places import Place, Url
from calibrant.store.portable import batches
from calibrant.store.sqlite import POLL_SECONDS, Sqlite
from calibrant.store.transaction import Transaction, transaction_of

__all__ = ["MARKS", "Database", "Part", "Turns", "backend_at", "batches", "insert_frame", "insert_many"]

MARKS = "marks"
"""The setting that holds each topic's latest mark."""


class _Thread(threading.local):
    """The transaction that a thread is in."""

    connection: Connection | None = None
    reserved: Mapping[str, Iterator[int]] = {}
    awaited = False


def backend_at(place: Place) -> Backend:
    return _postgres()(place) if isinstance(place, Url) else Sqlite(place)


@cache
def _postgres() -> Callable[[Url], Backend]:
    """Only once, since the lock on imports can be held for seconds, and every page and save would wait for it."""
    try:
        with importing:
            from calibrant.store.postgres.backend import Postgres
    except ImportError as error:
        raise StoreError(
            'PostgreSQL needs its driver, which is not installed. Run: pip install "calibrant[postgres]" '
            '(in a checkout: pip install -e ".[postgres]")'
        ) from error
    return Postgres


class Database:
    def __init__(self, place: Place) -> None:
        self.place, self.backend = place, backend_at(place)
        self.engine = self.backend.engine
        self._thread = _Thread()
        # The threads of one process queue here: without SQLite's polling, and without a connection each.
        self._writer, self._waiting = threading.Lock(), set[int]()

    @property
    def file(self) -> Path:
        """Only a project in a folder has one."""
        assert isinstance(self.backend, Sqlite)
        return self.backend.file

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot. Store calls made inside the block, on this thread, share it."""
        if (connection := self._thread.connection) is not None:
            yield connection
            return
        room = nullcontext() if self._thread.awaited else self.backend.room_to_read()
        with room, self._transaction(Mode(writing=False)) as connection:
            yield connection

    @contextmanager
    def awaited(self) -> Iterator[None]:
        """Around work that other threads may wait for inside their reads. Its own reads do not queue behind those."""
        before, self._thread.awaited = self._thread.awaited, True
        try:
            yield
        finally:
            self._thread.awaited = before

    @contextmanager
    def write(self, *, unseen: bool = False, foreign_keys: bool = True, in_turn: bool = True) -> Iterator[Connection]:
        """All or nothing, and on disk when the block ends. Store calls inside it, on this thread, join it.

        Everyone's saves wait for it, so plan, check and search before. An `unseen` write changes nothing that a
        query sees, so it marks nothing. Without `foreign_keys`, references need be neither checked nor followed.

        On PostgreSQL, one that is not `in_turn` runs beside others, except those without `foreign_keys`. It must lock
        the records that it decides on, and cannot add rows or ratings.
        """
        if (connection := self._thread.connection) is not None:
            if not self.writing:
                raise RuntimeError("A write cannot start inside a read.")
            yield connection
            return
        queue = self._queue() if in_turn or not self.backend.queues_writers else nullcontext()
        with queue, self._transaction(Mode(True, in_turn, foreign_keys)) as connection:
            yield connection
            if (topics := transaction_of(connection).topics) and not unseen:
                marks = dict.fromkeys(sorted(topics), secrets.token_hex(6))
                connection.exec_driver_sql(self.backend.merge_setting, (MARKS, json.dumps(marks)))
        self.backend.study(thoroughly=False)

    @contextmanager
    def _queue(self) -> Iterator[None]:
        self._waiting.add(thread := threading.get_ident())
        with self._writer:
            self._waiting.discard(thread)
            yield

    def frame(self, query: Select[*tuple[Any, ...]], schema: Schema) -> pl.DataFrame:
        """The bulk read. `schema` names the query's columns in order, and JSON comes as its text."""
        with self.read() as connection:
            return self.backend.frame(connection, query, schema)

    def lock(self, name: str, patience: float = 0) -> Lock | None:
        """It dies with its process. None where the name still has an owner, anywhere, after `patience` seconds."""
        return self.backend.lock(name, patience)

    def replaced(self) -> bool:
        """Whether the project has been deleted since it was opened, or another put in its place."""
        return self.backend.replaced()

    def knocks(self) -> object:
        """It keeps changing for as long as a write has to wait for another."""
        return object() if self._waiting else self.backend.last_knock()

    @property
    def in_transaction(self) -> bool:
        return self._thread.connection is not None

    @property
    def writing(self) -> bool:
        """Whether this thread is inside a write."""
        return self._thread.connection is not None and transaction_of(self._thread.connection).mode.writing

    @contextmanager
    def using_keys(self, reserved: Mapping[str, Iterator[int]]) -> Iterator[None]:
        """New records in these tables get these keys."""
        self._thread.reserved = reserved
        try:
            yield
        finally:
            self._thread.reserved = {}

    def new_key(self, table: Table) -> Any:
        """The database chooses, unless one was reserved."""
        return next(self._thread.reserved.get(table.name, iter(())), self.backend.any_key)

    @contextmanager
    def _transaction(self, mode: Mode) -> Iterator[Connection]:
        try:
            with self.backend.begin(mode) as connection:
                self._thread.connection = connection.execution_options(transaction=Transaction(self.backend, mode))
                try:
                    yield connection
                    self.backend.commit(connection)
                finally:
                    self._thread.connection = None
        except SQLAlchemyError as error:
            if (failure := self.backend.failure(error, mode.writing)) is None:
                raise
            raise failure from error

    def close(self) -> None:
        self.backend.close()


class Turns:
    """Short writes, one after another, between which others can save."""

    def __init__(self, db: Database, foreign_keys: bool, unseen: bool = True) -> None:
        self._write = partial(db.write, unseen=unseen, foreign_keys=foreign_keys)
        self._pauses, self._free_at = not (db.writing or db.backend.queues_writers), 0.0
        self._knocks, self._heard = db.knocks, db.knocks()

    @contextmanager
    def next(self) -> Iterator[Connection]:
        """SQLite has no queue. So the lock is left free while others wait for it, at most as long as it was held."""
        while self._pauses and time.monotonic() < self._free_at and (knocks := self._knocks()) != self._heard:
            self._heard = knocks
            time.sleep(3 * POLL_SECONDS)
        with self._write() as connection:
            start = time.monotonic()
            yield connection
        self._free_at = 2 * time.monotonic() - start


class Part:
    """One area of the store."""

    def __init__(self, db: Database) -> None:
        self.db = db


def insert_many(
    connection: Connection,
    table: Table,
    columns: Sequence[str],
    records: Iterable[tuple],
    topics: Collection[str] | None = None,
) -> None:
    """A bulk insert of plain values: JSON is given as its text."""
    if transaction_of(connection).backend.insert(connection, table, columns, records):
        _inserted(connection, table, topics)


def insert_frame(
    connection: Connection, table: Table, frame: pl.DataFrame, topics: Collection[str] | None = None
) -> None:
    """As `insert_many`, with the frame's columns."""
    if transaction_of(connection).backend.insert_frame(connection, table, frame):
        _inserted(connection, table, topics)


def _inserted(connection: Connection, table: Table, topics: Collection[str] | None) -> None:
    transaction = transaction_of(connection)
    transaction.wrote(table.name)
    transaction.topics.update([table.name] if topics is None else topics)
