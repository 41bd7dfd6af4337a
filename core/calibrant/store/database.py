"""Connections and transactions."""

import json
import re
import secrets
import sqlite3
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Table, create_engine, event
from sqlalchemy.exc import DatabaseError, OperationalError

from calibrant.errors import StoreError
from calibrant.store.locks import Lock, take_lock
from calibrant.store.visibility import Compiler

T = TypeVar("T")

BUSY_SECONDS = 120
"""How long a write waits for another."""
MOST_PARAMETERS = 32_000
MARKS = "marks"
"""The setting that holds each topic's latest mark."""
_WRITES = re.compile(r'\s*(INSERT|REPLACE|UPDATE|DELETE)(?: OR \w+)?(?: INTO| FROM)? "?(\w+)', re.IGNORECASE)
_CASCADES = {"rows", "tasks", "raters", "judge_versions"}
_MARK = "INSERT INTO settings VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = json_patch(value, excluded.value)"


class _Thread(threading.local):
    """The transaction that a thread is in."""

    connection: Connection | None = None
    writing = False
    topics: set[str]
    reserved: Mapping[str, Iterator[int]] = {}


class Database:
    def __init__(self, file: Path) -> None:
        if sqlite3.sqlite_version_info < (3, 35):  # for RETURNING
            raise StoreError(
                f"Calibrant needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}. "
                "Install a newer Python, for example with uv or conda."
            )
        self.file = file
        self.engine = create_engine(
            URL.create("sqlite", database=str(file)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            json_serializer=partial(json.dumps, ensure_ascii=False),
            max_overflow=-1,
        )
        self.engine.dialect.statement_compiler = Compiler
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "after_cursor_execute", self._note_topics)
        self._thread = _Thread()
        # SQLite's own waiting is by sleeping and polling; threads of one process queue here without that delay.
        self._writer = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot. Store calls made inside the block, on this thread, share it."""
        if (connection := self._thread.connection) is not None:
            yield connection
            return
        with self._transaction(writing=False) as connection:
            yield connection

    @contextmanager
    def write(self, *, unseen: bool = False, foreign_keys: bool = True) -> Iterator[Connection]:
        """All or nothing, and on disk when the block ends. Store calls inside it, on this thread, join it.

        Everyone's saves wait for it, so plan, check and search before. An `unseen` write changes nothing that a
        query sees, so it marks nothing. Without `foreign_keys`, references are neither checked nor followed.
        """
        if (connection := self._thread.connection) is not None:
            if not self._thread.writing:
                raise RuntimeError("A write cannot start inside a read.")
            yield connection
            return
        with self._writer, self._transaction(writing=True, foreign_keys=foreign_keys) as connection:
            yield connection
            if self._thread.topics and not unseen:
                marks = dict.fromkeys(sorted(self._thread.topics), secrets.token_hex(6))
                connection.exec_driver_sql(_MARK, (MARKS, json.dumps(marks)))

    def lock(self, name: str, patience: float = 0) -> Lock | None:
        """None where the name still has an owner after `patience` seconds, in this process or another."""
        release = take_lock(self.file.parent, name, patience)
        return Lock(release, lambda: True) if release else None

    @property
    def writing(self) -> bool:
        """Whether this thread is inside a write."""
        return self._thread.connection is not None and self._thread.writing

    @contextmanager
    def using_keys(self, reserved: Mapping[str, Iterator[int]]) -> Iterator[None]:
        """New records in these tables get these keys."""
        self._thread.reserved = reserved
        try:
            yield
        finally:
            self._thread.reserved = {}

    def new_key(self, table: Table) -> int | None:
        """None, for SQLite to choose, unless one was reserved."""
        return next(self._thread.reserved.get(table.name, iter(())), None)

    def _note_topics(self, _connection: Any, cursor: Any, statement: str, _values: Any, context: Any, _: bool) -> None:
        """Sees every statement, so that no write can forget to say what it changed."""
        # A statement that returns records has no count of them yet.
        if (write := _WRITES.match(statement)) and (cursor.rowcount or cursor.description):
            verb, table = write.groups()
            self._thread.topics.update(context.execution_options.get("topics", [table]))
            if verb.upper() == "DELETE" and table in _CASCADES:
                self._thread.topics.add("deletions")

    @contextmanager
    def _transaction(self, writing: bool, foreign_keys: bool = True) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                if connection.info.get("foreign_keys") != foreign_keys:  # it cannot change inside a transaction
                    connection.exec_driver_sql(f"PRAGMA foreign_keys = {foreign_keys}")
                    connection.info["foreign_keys"] = foreign_keys
                connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
                self._thread.connection, self._thread.writing, self._thread.topics = connection, writing, set()
                try:
                    yield connection
                    connection.commit()
                finally:
                    self._thread.connection = None
        except DatabaseError as error:
            if type(error) not in (DatabaseError, OperationalError):
                raise
            raise StoreError(
                f"{self.file} cannot be {'written' if writing else 'read'}: {error.orig}. "
                "What was stored before is untouched. Check the disk's free space and the file's permissions."
            ) from error

    def close(self) -> None:
        self.engine.dispose()


class Turns:
    """Short writes, one after another, between which others can save."""

    def __init__(self, db: Database, foreign_keys: bool, unseen: bool = True) -> None:
        self._write = partial(db.write, unseen=unseen, foreign_keys=foreign_keys)
        self._nested, self._free_at = db.writing, 0.0

    @contextmanager
    def next(self) -> Iterator[Connection]:
        """SQLite has no queue: other processes poll for the lock. So it is left free for as long as it was held."""
        time.sleep(0 if self._nested else max(0, self._free_at - time.monotonic()))
        with self._write() as connection:
            start = time.monotonic()
            yield connection
        self._free_at = 2 * time.monotonic() - start


def _configure(connection: Any, _record: Any) -> None:
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync alone leaves the data in the drive's cache
    connection.create_function("casefold", 1, str.casefold, deterministic=True)


class Part:
    """One area of the store."""

    def __init__(self, db: Database) -> None:
        self.db = db


def batches(items: Iterable[T], size: int = 5000) -> Iterator[list[T]]:
    """Pieces small enough for one statement's parameters."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def insert_many(
    connection: Connection,
    table: Table,
    columns: Sequence[str],
    records: Iterable[tuple],
    topics: Collection[str] | None = None,
) -> None:
    """A bulk insert of plain values, many to a statement.

    Python lets other threads run during each statement, and a busy one keeps its turn for 5 ms. With a statement for
    each record, that would hold the write lock for minutes.
    """
    names = ", ".join(connection.dialect.identifier_preparer.quote(column) for column in columns)
    one, options = f"({','.join('?' * len(columns))})", {} if topics is None else {"topics": topics}
    for batch in batches(records, min(500, MOST_PARAMETERS // len(columns))):
        statement = f'INSERT INTO "{table.name}" ({names}) VALUES {",".join([one] * len(batch))}'
        connection.exec_driver_sql(statement, tuple(chain.from_iterable(batch)), options)
