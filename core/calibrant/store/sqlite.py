"""A project in one file of its folder."""

import secrets
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
from sqlalchemy import URL, ColumnElement, Connection, Select, Table, create_engine, event, literal_column, text
from sqlalchemy.dialects.sqlite.base import SQLiteCompiler
from sqlalchemy.exc import DatabaseError, OperationalError

from calibrant.errors import StoreError
from calibrant.store import scrubbing
from calibrant.store.backend import BUSY_SECONDS, READERS_SECONDS, Backend, Mode, Schema
from calibrant.store.locks import Lock, take_lock
from calibrant.store.portable import batches, to_json
from calibrant.store.sqlite_frames import MOST_PARAMETERS, insert_frame, read_frame
from calibrant.store.transaction import watch
from calibrant.store.visibility import Seeing

STORE_FILE = "calibrant.db"
POLL_SECONDS = 0.004
PAGE_BYTES = 16384
"""For a new store. Four times the usual size makes imports and bulk reads about a tenth quicker."""
SPARSE_INDEXES = ("ix_ratings_key", "ix_ratings_reviewed")
"""Few of a large project's ratings are in these, so to keep them up costs less than another pass over all would."""


class _Compiler(Seeing, SQLiteCompiler):
    pass


class Sqlite(Backend):
    queues_writers = False
    plans_scans = False
    batches_in_a_turn = 16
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
        self.name, self._knocker = str(self.file), folder / ".locks" / "waiting"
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
        for pragma in (f"page_size = {PAGE_BYTES}", *scrubbing.PRAGMAS):
            connection.execute(f"PRAGMA {pragma}")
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
                # Only large writes do without them, and those change more pages than the usual 2 MB hold.
                connection.exec_driver_sql(f"PRAGMA cache_size = {-2000 if mode.foreign_keys else -32000}")
                connection.info["foreign_keys"] = mode.foreign_keys
            if mode.writing:
                self._take_turn(connection)
            else:
                connection.exec_driver_sql("BEGIN")
        except BaseException:
            connection.close()
            raise
        return connection

    def _take_turn(self, connection: Connection) -> None:
        """SQLite's own waiting is silent, and looks only ten times a second."""
        driver: Any = connection.connection.driver_connection
        driver.execute("PRAGMA busy_timeout = 0")
        end = time.monotonic() + BUSY_SECONDS
        try:
            while True:
                try:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                    return
                except OperationalError as error:
                    if (
                        getattr(error.orig, "sqlite_errorcode", 0) % 256 != sqlite3.SQLITE_BUSY
                        or time.monotonic() > end
                    ):
                        raise
                with suppress(OSError):
                    self._knocker.write_bytes(secrets.token_bytes(8))
                time.sleep(POLL_SECONDS)
        finally:
            driver.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000:.0f}")

    def last_knock(self) -> object:
        with suppress(OSError):
            return self._knocker.read_bytes()
        return None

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

    def insert_frame(self, connection: Connection, table: Table, frame: pl.DataFrame) -> bool:
        return insert_frame(connection, table, frame)

    def frame(self, connection: Connection, query: Select[*tuple[Any, ...]], schema: Schema) -> pl.DataFrame:
        return read_frame(connection, query, schema)

    @contextmanager
    def filling(self, write: AbstractContextManager[Connection]) -> Iterator[Connection]:
        """Nothing goes through the journal that is written back, and the indexes are made last."""
        self._keep_journal("DELETE")
        with write as connection:
            made = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL ORDER BY rowid"
            indexes = {name: sql for name, sql in connection.exec_driver_sql(made) if name not in SPARSE_INDEXES}
            for name in indexes:
                connection.exec_driver_sql(f'DROP INDEX "{name}"')
            yield connection
            # It sorts as much at a time as its cache holds, and a little sorts faster.
            for statement in ("PRAGMA threads = 2", "PRAGMA cache_size = -4000", *indexes.values()):
                connection.exec_driver_sql(statement)
        self._keep_journal("WAL")

    def _keep_journal(self, mode: str) -> None:
        self.engine.dispose()  # it changes only while no other connection is open
        with self.engine.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA journal_mode = {mode}")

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
            if not (tables := connection.scalars(text("SELECT name FROM sqlite_master")).all()):
                connection.exec_driver_sql(f"PRAGMA user_version = {scrubbing.TIDY}")
            is_untidy = not connection.exec_driver_sql("PRAGMA user_version").scalar()
            yield connection
        # Only format 0001 has this table. Nobody is labelling yet, and at the first erasure they would have to wait.
        if is_untidy and "runs" in tables:
            with suppress(sqlite3.Error), scrubbing.connect(self.name, BUSY_SECONDS) as db:
                scrubbing.rewrite(db)

    def study(self, thoroughly: bool) -> None:
        """SQLite plans by the schema alone."""

    def compact(self) -> list[str]:
        command = [sys.executable, "-I", scrubbing.__file__, self.name, str(READERS_SECONDS)]
        if (ended := subprocess.run(command, capture_output=True, text=True, errors="replace")).returncode:
            raise StoreError(
                f"The text no longer shows, but is still in unused parts of {self.file}: {ended.stderr.strip()}. Close "
                "other programs that read the file, see that the disk has room for two more copies of it, and do this "
                "again."
            )
        return []

    def close(self) -> None:
        self.engine.dispose()
