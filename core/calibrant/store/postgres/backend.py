"""One project's transactions, bulk transfers and upkeep."""

import hashlib
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import polars as pl
import psycopg
from psycopg import errors, sql
from sqlalchemy import ColumnElement, Connection, CursorResult, Select, Table, exc, literal_column

from calibrant.errors import ConnectionLost, StoreError
from calibrant.store.backend import BUSY_SECONDS, Backend, Mode, Schema
from calibrant.store.locks import Lock
from calibrant.store.places import Url
from calibrant.store.portable import batches
from calibrant.store.postgres.dialect import as_read, as_written
from calibrant.store.postgres.finishing import finishing
from calibrant.store.postgres.rewriting import Rewriter
from calibrant.store.postgres.server import said, server_of
from calibrant.store.tables import metadata

PREFIX = "calibrant_"
LONGEST_IDENTIFIER = 63
WORTH_STUDY = 1000
"""Records. Smaller changes are left to autovacuum."""
_NO_REUSE = {name for name, table in metadata.tables.items() if table.dialect_options["sqlite"]["autoincrement"]}
_KEYED_IN_TURN = ("rows", "ratings", "calls")
"""The large tables. Only writes that take turns add to them, so a later record has a higher key."""
_FORBIDDEN = -1
_FIND = f"""SELECT (
    SELECT CASE WHEN has_schema_privilege(oid, 'USAGE') THEN oid::bigint ELSE {_FORBIDDEN} END
    FROM pg_namespace WHERE nspname = {{}}
)"""
_OWNER = "Connect as the user who owns the database and its projects."
_SEQUENCES = "SELECT left(sequencename, -7), last_value FROM pg_sequences WHERE schemaname = current_schema()"


def schema_of(project: str | None) -> str:
    """Without a project, the one that a workspace shares. A name too long for it is kept as the schema's comment."""
    if project is None:
        return "calibrant"
    if len(whole := (PREFIX + project).encode()) <= LONGEST_IDENTIFIER:
        return PREFIX + project
    return f"{whole[: LONGEST_IDENTIFIER - 17].decode(errors='ignore')}~{hashlib.sha256(whole).hexdigest()[:16]}"


def run(connection: Connection, statements: str) -> CursorResult[*tuple[Any, ...]]:
    """Without parameters, so that a name may hold a percent sign."""
    return connection.exec_driver_sql(statements, execution_options={"no_parameters": True})


class Postgres(Backend):
    queues_writers = True
    plans_scans = True
    batches_in_a_turn = 5
    any_key = literal_column("DEFAULT")
    merge_setting = (
        "INSERT INTO settings VALUES (%s, %s) "
        "ON CONFLICT (key) DO UPDATE SET value = (settings.value::jsonb || excluded.value::jsonb)::text"
    )

    def __init__(self, url: Url) -> None:
        self.url, self.schema = url, schema_of(url.project)
        self.name = str(url.parent if url.name.startswith(".") else url)
        self.identifier = sql.Identifier(self.schema).as_string()
        self.comment = sql.Literal(url.name).as_string()
        self.server = server_of(url)
        self.server.users.add(self)
        self.engine = self.server.engine
        self._find = _FIND.format(sql.Literal(self.schema).as_string())
        self._opened: int | None = None
        self._added: Counter[str] = Counter()
        self._studied: Counter[str] = Counter()

    def _key(self, *names: str) -> int:
        digest = hashlib.sha256("\0".join([self.schema, *names]).encode()).digest()
        return int.from_bytes(digest[:8]) >> 1

    def _connect(self, first: str) -> tuple[Connection, Any]:
        """A connection, and the result of its first statements. One that died in the pool has done nothing yet."""
        for last_try in (False, True):
            connection = self.engine.connect()
            try:
                return connection, run(connection, first).scalar()
            except BaseException as error:
                connection.close()
                if last_try or not getattr(error, "connection_invalidated", False):
                    raise
        raise AssertionError

    def _identity(self) -> int | None:
        try:
            connection, found = self._connect(self._find)
            connection.close()
        except exc.SQLAlchemyError as error:
            raise self.failure(error, writing=False) or error from error
        return found

    def exists(self) -> bool:
        return self._identity() is not None

    def replaced(self) -> bool:
        return self._identity() != self._opened

    @contextmanager
    def room_to_read(self) -> Iterator[None]:
        if not (reads := self.server.reads).acquire(timeout=BUSY_SECONDS):
            raise self._busy()
        try:
            yield
        finally:
            reads.release()

    def begin(self, mode: Mode) -> Connection:
        """A write reads what was committed before it got its turn, and so all that there is."""
        level = "READ COMMITTED" if mode.writing else "REPEATABLE READ READ ONLY"
        steps = [f"BEGIN ISOLATION LEVEL {level}", f"SET LOCAL search_path = {self.identifier}"]
        if mode.writing and mode.in_turn:
            steps.append(f"SELECT pg_advisory_xact_lock({self._key('turn')})")
        if not mode.in_turn:
            steps.append(f"SELECT pg_advisory_xact_lock_shared({self._key('beside')})")
        if not mode.foreign_keys:  # it may hide records, which a write beside it would go on seeing
            steps += [f"SELECT pg_advisory_xact_lock({self._key('beside')})", "SET LOCAL calibrant.unchecked = on"]
        connection, found = self._connect("; ".join([*steps, self._find]))
        if found == _FORBIDDEN:  # it would look empty
            connection.close()
            raise StoreError(f"This user may not use {self.name}. {_OWNER}")
        self._opened = self._opened or found
        if found != self._opened:
            connection.close()
            raise self._gone()
        return connection

    def _gone(self) -> StoreError:
        return StoreError(f"{self.name} has been deleted or replaced since it was opened. Open it again.")

    def _busy(self) -> StoreError:
        """It passes, as an outage does. So paid answers are kept for it, and no token or link is called invalid."""
        return ConnectionLost(f"{self.name} is too busy with other work, and nothing was changed. Try again.")

    def commit(self, connection: Connection) -> None:
        if _status(connection) != psycopg.pq.TransactionStatus.INTRANS:
            # PostgreSQL would roll back, and call that a success.
            raise StoreError(f"{self.name} refused a part of this work, so none of it was stored. Try again.")
        connection.commit()

    def failure(self, error: Exception, writing: bool) -> StoreError | None:
        cause = getattr(error, "orig", None) or error
        if getattr(error, "connection_invalidated", False) or isinstance(error, exc.PendingRollbackError):
            return ConnectionLost(
                f"The connection to {self.name} was lost. All that was saved before is safe. "
                "Check that PostgreSQL is running, and try again."
            )
        if isinstance(cause, errors.UndefinedTable | errors.InvalidSchemaName) and self.replaced():
            return self._gone()
        if isinstance(error, exc.TimeoutError) or isinstance(cause, errors.LockNotAvailable | errors.DeadlockDetected):
            return self._busy()
        if isinstance(cause, errors.InsufficientPrivilege):
            remedy = _OWNER
        elif isinstance(cause, errors.ProgramLimitExceeded):
            remedy = "On PostgreSQL an id or a name may have about 2,600 bytes. Shorten it."
        elif isinstance(cause, errors.ReadOnlySqlTransaction):
            remedy = "Connect to the primary server, and not to a replica."
        elif isinstance(error, exc.OperationalError | exc.InternalError):
            remedy = "Check PostgreSQL's log, and its disk's free space."
        else:
            return None
        return StoreError(
            f"{self.name} cannot be {'written' if writing else 'read'}: {said(cause)}. "
            f"What was stored before is untouched. {remedy}"
        )

    def lock(self, name: str, patience: float) -> Lock | None:
        return self.server.lock(self._key("lock", name), patience)

    def insert(self, connection: Connection, table: Table, columns: Sequence[str], records: Iterable[tuple]) -> bool:
        batch = None
        for batch in batches(records):  # whatever makes the records may use the connection, which COPY would not allow
            self._copy_in(connection, table, columns, len(batch), "text", lambda copy, batch=batch: _send(copy, batch))
        return batch is not None

    def insert_frame(self, connection: Connection, table: Table, frame: pl.DataFrame) -> bool:
        for part in frame.iter_slices(20_000):
            as_written(part).write_csv(data := io.BytesIO(), include_header=False, quote_style="non_numeric")
            self._copy_in(
                connection, table, part.columns, len(part), "csv", lambda copy, data=data: copy.write(data.getvalue())
            )
        return not frame.is_empty()

    def _copy_in(
        self, connection: Connection, table: Table, columns: Sequence[str], count: int, form: str, send: Any
    ) -> None:
        names = ", ".join(f'"{column}"' for column in columns)
        statement = f'COPY "{table.name}" ({names}) FROM STDIN (FORMAT {form})'
        connection.exec_driver_sql(statement, execution_options={"copy_in": send})
        if count >= WORTH_STUDY // 10:  # a person's save is never the one to wait for a study
            self._added[table.name] += count

    def frame(self, connection: Connection, query: Select[*tuple[Any, ...]], schema: Schema) -> pl.DataFrame:
        data = io.BytesIO()
        data.write(b"-\n")  # or a first value could pass for a byte order mark, or for the start of compressed data
        connection.execute(query, execution_options={"copy_out": data.writelines})
        written = {name: pl.String if kind in (pl.Boolean, pl.Binary) else kind for name, kind in schema.items()}
        found = pl.read_csv(data.getvalue(), has_header=False, skip_lines=1, schema=written, raise_if_empty=False)
        return as_read(found, schema)

    def counters(self, connection: Connection) -> dict[str, int]:
        return {name: last for name, last in run(connection, _SEQUENCES) if last and name in _NO_REUSE}

    def set_counters(self, connection: Connection, highest: Mapping[str, int]) -> None:
        """Here every table with an id has a counter, which takes no notice of records that brought their own."""
        steps = [
            f"SELECT setval('{name}_id_seq', nullif(greatest(max(id), {max(last or 0, highest.get(name, 0)):d}), 0)) "
            f'FROM "{name}"'
            for name, last in run(connection, _SEQUENCES + " AND sequencename LIKE '%_id_seq'").all()
        ]
        run(connection, "; ".join(steps))

    def later_records(self, connection: Connection, table: Table) -> ColumnElement[bool]:
        if table.name in _KEYED_IN_TURN:  # the other way reads the whole table, and saves wait meanwhile
            return literal_column("id") > (run(connection, f'SELECT max(id) FROM "{table.name}"').scalar() or 0)
        oldest_running = run(connection, "SELECT xid(pg_snapshot_xmin(pg_current_snapshot()))").scalar_one()
        return literal_column("age(xmin)") <= literal_column(f"age('{oldest_running}'::xid)")

    @contextmanager
    def migrating(self, write: AbstractContextManager[Connection]) -> Iterator[Connection]:
        with write as connection:
            self.make_schema(connection)
            yield connection
            run(connection, finishing(connection))

    @contextmanager
    def filling(self, write: AbstractContextManager[Connection]) -> Iterator[Connection]:
        """To build an index, or check a reference, is several times quicker for a whole table than for each record."""
        with write as connection:
            parts = run(connection, _INDEXES_AND_REFERENCES).all()
            run(connection, "; ".join(drop for drop, _ in parts))
            yield connection
            run(connection, "; ".join(add for _, add in parts))

    def make_schema(self, connection: Connection) -> None:
        if run(connection, self._find).scalar() is None:
            run(connection, f"CREATE SCHEMA {self.identifier}; COMMENT ON SCHEMA {self.identifier} IS {self.comment}")

    def drop_schema(self, connection: Connection) -> None:
        run(connection, f"DROP SCHEMA IF EXISTS {self.identifier} CASCADE")

    def take_over(self, connection: Connection, other: Url) -> None:
        """The other project becomes this one."""
        renaming = f"ALTER SCHEMA {Postgres(other).identifier} RENAME TO {self.identifier}"
        run(connection, f"{renaming}; COMMENT ON SCHEMA {self.identifier} IS {self.comment}")

    def projects(self, connection: Connection) -> list[str]:
        """The names of all in the database."""
        query = "SELECT nspname, obj_description(oid, 'pg_namespace') FROM pg_namespace"
        found = run(connection, f"{query} WHERE starts_with(nspname, '{PREFIX}') ORDER BY nspname")
        return [name if schema_of(name) == schema else schema.removeprefix(PREFIX) for schema, name in found]

    def study(self, thoroughly: bool) -> None:
        for name, count in list(self._added.items()):
            if count >= max(WORTH_STUDY, 0 if thoroughly else self._studied[name]):
                self._studied[name] += self._added.pop(name, 0)
                with suppress(exc.SQLAlchemyError, StoreError), self.engine.connect() as connection:  # all is stored
                    run(connection, f'ANALYZE (SKIP_LOCKED) {self.identifier}."{name}"')

    def compact(self) -> list[str]:
        try:
            with self.server.connect() as worker, self.server.connect() as watcher:
                tables = {name: f'{self.identifier}."{name}"' for name in metadata.tables}
                return Rewriter(worker, watcher).rewrite(tables)
        except (psycopg.Error, StoreError) as error:
            raise StoreError(
                f"The text no longer shows, but is still in unused parts of the tables of {self.name}: {said(error)}. "
                "End long transactions there, see that its disk has room for a copy of the project, and do this again."
            ) from error

    def close(self) -> None:
        self.server.leave(self)


_INDEXES_AND_REFERENCES = """
    WITH own AS (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
    SELECT format('DROP INDEX %I', relname), pg_get_indexdef(indexrelid)
    FROM pg_index JOIN pg_class ON oid = indexrelid WHERE relnamespace IN (TABLE own) AND NOT indisunique
    UNION ALL
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
        format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE connamespace IN (TABLE own) AND contype = 'f'
"""


def _status(connection: Connection) -> int:
    driver: Any = connection.connection.driver_connection
    return driver.info.transaction_status


def _send(copy: psycopg.Copy, records: Iterable[tuple]) -> None:
    for record in records:
        copy.write_row(record)
