"""A project in one file of its folder."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
from sqlalchemy import URL, ColumnElement, Connection, Select, Table, create_engine, event, literal_column, text
from sqlalchemy.dialects.sqlite.base import SQLiteCompiler
from sqlalchemy.exc import DatabaseError, OperationalError

from calibrant.errors import StoreError
from calibrant.store.backend import BUSY_SECONDS, READERS_SECONDS, Backend, Mode, Schema
from calibrant.store.locks import Lock, take_lock
from calibrant.store.portable import batches, to_json
from calibrant.store.transaction import watch
from calibrant.store.visibility import Seeing

STORE_FILE = "calibrant.db"
MOST_PARAMETERS = 32_000


class _Compiler(Seeing, SQLiteCompiler):
    pass


class Sqlite(Backend):
    queues_writers = False
    any_key = None
    merge_setting = (
        "INSERT INTO settings VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = json_patch(value, excluded.value)"
    )

    def __init__(self, folder: Path) -> None:
        if sqlite3.sqlite_version_info < (3, 35):  # for RETURNING
            raise StoreError(
                f"Calibrant needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}. "
                "Install a newer Python, for example with uv or conda."
            )
        self.file = folder / STORE_FILE
        self.name = str(self.file)
        self.engine = create_engine(
            URL.create("sqlite", database=self.name),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            json_serializer=to_json,
            max_overflow=-1,
        )
        self.engine.dialect.statement_compiler = _Compiler
        self._opened: int | None = None
        event.listen(self.engine, "connect", self._configure)
        watch(self.engine)

    def _configure(self, connection: Any, _record: Any) -> None:
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync alone leaves the data in the drive's cache
        self._opened = self._opened or self._inode()

    def _inode(self) -> int | None:
        return self.file.stat().st_ino if self.exists() else None

    def exists(self) -> bool:
        return self.file.is_file()

    def replaced(self) -> bool:
        return self._inode() != self._opened

    def begin(self, mode: Mode) -> Connection:
        connection = self.engine.connect()
        try:
            if connection.info.get("foreign_keys") != mode.foreign_keys:  # it cannot change inside a transaction
                connection.exec_driver_sql(f"PRAGMA foreign_keys = {mode.foreign_keys}")
                connection.info["foreign_keys"] = mode.foreign_keys
            connection.exec_driver_sql("BEGIN IMMEDIATE" if mode.writing else "BEGIN")
        except BaseException:
            connection.close()
            raise
        return connection

    def failure(self, error: Exception, writing: bool) -> StoreError | None:
        if not isinstance(error, DatabaseError) or type(error) not in (DatabaseError, OperationalError):
            return None
        return StoreError(
            f"{self.file} cannot be {'written' if writing else 'read'}: {error.orig}. "
            "What was stored before is untouched. Check the disk's free space and the file's permissions."
        )

    def lock(self, name: str, patience: float) -> Lock | None:
        release = take_lock(self.file.parent, name, patience)
        return Lock(release, lambda: True) if release else None

    def insert(self, connection: Connection, table: Table, columns: Sequence[str], records: Iterable[tuple]) -> bool:
        """Many records to a statement.

        Python lets other threads run during each statement, and a busy one keeps its turn for 5 ms. With a statement
        for each record, that would hold the write lock for minutes.
        """
        names = ", ".join(connection.dialect.identifier_preparer.quote(column) for column in columns)
        one, batch = f"({','.join('?' * len(columns))})", None
        for batch in batches(records, min(500, MOST_PARAMETERS // len(columns))):
            statement = f'INSERT INTO "{table.name}" ({names}) VALUES {",".join([one] * len(batch))}'
            connection.exec_driver_sql(statement, tuple(chain.from_iterable(batch)), {"topics": ()})
        return batch is not None

    def frame(self, connection: Connection, query: Select[Any], schema: Schema) -> pl.DataFrame:
        stored = {name: pl.Int8 if kind is pl.Boolean else kind for name, kind in schema.items()}
        with connection.execute(query) as result:
            parts = iter(lambda: result.cursor.fetchmany(10_000), [])
            frames = [pl.DataFrame(records, stored, orient="row") for records in parts]
        return pl.concat([pl.DataFrame(schema=stored), *frames], rechunk=True).cast(pl.Schema(schema))

    def counters(self, connection: Connection) -> dict[str, int]:
        return dict(connection.execute(text("SELECT name, seq FROM sqlite_sequence")).all())

    def set_counters(self, connection: Connection, highest: Mapping[str, int]) -> None:
        for name, key in highest.items():
            connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), {"name": name})
            connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :key)"), {"name": name, "key": key})

    def later_records(self, connection: Connection, table: Table) -> ColumnElement[bool]:
        return literal_column("rowid") > (connection.scalar(text(f'SELECT max(rowid) FROM "{table.name}"')) or 0)

    @contextmanager
    def migrating(self, write: AbstractContextManager[Connection]) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with write as connection:
            yield connection

    def study(self, thoroughly: bool) -> None:
        """SQLite plans by the schema alone."""

    def compact(self) -> None:
        """It empties the journal too."""
        try:
            with closing(sqlite3.connect(self.file, timeout=BUSY_SECONDS, isolation_level=None)) as connection:
                connection.execute("VACUUM")
                # To wait for a reader inside the checkpoint would keep writers waiting too.
                connection.execute("PRAGMA busy_timeout = 200")
                end = time.monotonic() + READERS_SECONDS
                while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    if time.monotonic() > end:
                        raise sqlite3.OperationalError("another program is reading it")
                    time.sleep(0.3)
        except sqlite3.Error as error:
            raise StoreError(
                f"The text no longer shows, but is still in unused parts of {self.file}: {error}. Close other "
                "programs that read the file, see that the disk has room for two more copies of it, and do this again."
            ) from error

    def close(self) -> None:
        self.engine.dispose()
