"""Connections and transactions."""

import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Table, create_engine, event
from sqlalchemy.exc import DatabaseError, OperationalError

from calibrant.errors import StoreError

T = TypeVar("T")

BUSY_SECONDS = 120
"""How long a write waits for another. The largest import holds the lock for about half of this."""


class Database:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.engine = create_engine(
            URL.create("sqlite", database=str(file)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            json_serializer=partial(json.dumps, ensure_ascii=False),
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", _configure)
        self._thread = threading.local()
        # SQLite's own waiting is by sleeping and polling; threads of one process queue here without that delay.
        self._writer = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot. Store calls made inside the block, on this thread, share it."""
        if (connection := getattr(self._thread, "connection", None)) is not None:
            yield connection
            return
        with self._transaction(writing=False) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing, and on disk when the block ends. Store calls inside it, on this thread, join it."""
        if (connection := getattr(self._thread, "connection", None)) is not None:
            if not self._thread.writing:
                raise RuntimeError("A write cannot start inside a read.")
            yield connection
            return
        with self._writer, self._transaction(writing=True) as connection:
            yield connection

    @contextmanager
    def _transaction(self, writing: bool) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
                self._thread.connection, self._thread.writing = connection, writing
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


def _configure(connection: Any, _record: Any) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")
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


def insert_many(connection: Connection, table: Table, columns: Sequence[str], records: Iterable[tuple]) -> None:
    """A bulk insert of plain values, about three times as fast as one through SQLAlchemy's type processing."""
    names = ", ".join(connection.dialect.identifier_preparer.quote(column) for column in columns)
    statement = f'INSERT INTO "{table.name}" ({names}) VALUES ({", ".join("?" * len(columns))})'
    for batch in batches(records):
        connection.exec_driver_sql(statement, batch)
