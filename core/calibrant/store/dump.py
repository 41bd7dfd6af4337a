"""The whole store as plain tables, and back. It follows the schema, so a new table needs no code here."""

from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from contextlib import closing
from typing import Any

import polars as pl
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Integer,
    MetaData,
    Table,
    Text,
    and_,
    select,
    true,
    tuple_,
    type_coerce,
)
from sqlalchemy.exc import IntegrityError

from calibrant.errors import InputError
from calibrant.store import migrations
from calibrant.store.columns import constant_columns
from calibrant.store.database import MARKS, Database, Part, insert_frame
from calibrant.store.portable import unindexed
from calibrant.store.staging import counters, set_counters
from calibrant.store.tables import metadata
from calibrant.store.tables.core import UNSEEN, settings
from calibrant.store.visibility import ORPHANS

LEFT_BEHIND = {
    "alembic_version": "an export states its format itself",
    "tokens": "they open this project, and must not open its copies",
    "view_files": "it describes this folder",
    "jobs": "they follow this machine's processes, and their orders name its endpoints and key variables",
    "batches": "only this project may collect them, or two would send their second tries",
    "batched": "they belong to the batches",
    "retiring": "the ratings are exported as they are once it has taken effect",
    "embeddings": "they are large, and are made again when needed",
    "holds": "they keep rows for open browser tabs",
}

Schema = dict[str, type[pl.DataType]]
Frames = Generator[pl.DataFrame, None, None]
Batches = Generator[tuple[str, pl.DataFrame], None, None]
"""Each with its table's name."""
_TYPES: dict[type, type[pl.DataType]] = {int: pl.Int64, float: pl.Float64, bool: pl.Boolean, str: pl.String}
_TYPES[bytes] = pl.Binary
_COMPARED = Integer, Boolean, Text
"""Where two values that the database calls equal are the same, as 0.0 and -0.0 are not."""
BATCH_BYTES = 16 * 2**20
FIRST_BATCH, MOST_RECORDS = 100, 50_000


class Dump(Part):
    """Use it inside one `db.read()`, so that every table comes from the same moment."""

    def tables(self, but: Collection[str] = LEFT_BEHIND) -> Iterator[tuple[str, Schema, Frames]]:
        for table in _carried(metadata, but):
            yield table.name, _schema(table), self._batches(table)

    def counters(self) -> dict[str, int]:
        with self.db.read() as connection:
            return counters(connection)

    def _batches(self, table: Table) -> Frames:
        """In the order of their keys. Each is a range of those, so that the database sorts nothing."""
        keys, size = list(table.primary_key), FIRST_BATCH
        # These describe this file, not the project.
        carried = [settings.c.key.not_in([MARKS, UNSEEN, ORPHANS])] if table is settings else []
        rest: list[ColumnElement[bool]] = []
        usual: dict[str, Any] = {}
        with self.db.read() as connection:
            while True:
                end = connection.execute(select(*keys).where(*rest).order_by(*keys).offset(size).limit(1)).first()
                wanted = [*carried, *rest, *([tuple_(*keys) < tuple(end)] if end else [])]
                batch = self._frame(table, wanted, usual)
                if usual and (end is None or batch.height < size):
                    batch = pl.concat([batch, self._frame(table, [*wanted, ~_holds(table, usual)], {})])
                if batch.height:
                    yield batch.sort(key.name for key in keys)
                if end is None:
                    return
                rest, usual = [tuple_(*keys) >= tuple(end)], _alike(table, batch)
                size = min(size * BATCH_BYTES // int(batch.estimated_size() + 1) + 1, 10 * size, MOST_RECORDS)

    def _frame(self, table: Table, wanted: list[ColumnElement[bool]], usual: Mapping[str, Any]) -> pl.DataFrame:
        """The records that hold the `usual` values. To compare a cell costs far less than to fetch it."""
        schema = _schema(table)
        varying = {name: kind for name, kind in schema.items() if name not in usual}
        columns = (type_coerce(each, Text) if isinstance(each.type, JSON) else each for each in table.c[tuple(varying)])
        found = self.db.frame(select(*columns).where(*wanted, _holds(table, usual)), varying)
        filled = found.with_columns(pl.lit(value, schema[name]).alias(name) for name, value in usual.items())
        return filled.select(*schema)


def _alike(table: Table, batch: pl.DataFrame) -> dict[str, Any]:
    """The columns with one value throughout, which the next batch mostly shares."""
    values = (
        (table.c[name], value) for name, value in constant_columns(batch).items() if not table.c[name].primary_key
    )
    return {column.name: value for column, value in values if value is None or isinstance(column.type, _COMPARED)}


def _holds(table: Table, values: Mapping[str, Any]) -> ColumnElement[bool]:
    same = (table.c[name].is_(None) if value is None else table.c[name] == value for name, value in values.items())
    return unindexed(and_(true(), *same))


def restore(
    db: Database,
    store_format: str,
    counters: Mapping[str, int],
    read: Callable[[Mapping[str, Schema]], Batches],
    but: Collection[str] = LEFT_BEHIND,
) -> None:
    """Fills a new store as the release that dumped it would have. Opening it then runs the later migrations.

    `read` is told which tables to give.
    """
    migrations.upgrade(db, to=store_format)
    try:
        with db.backend.filling(db.write(foreign_keys=False)) as connection:
            schema_then = MetaData()
            schema_then.reflect(connection)
            references = _References(_carried(schema_then, but))
            with closing(read({table.name: _schema(table) for table in references.tables})) as batches:
                for name, batch in batches:
                    references.note(table := schema_then.tables[name], batch)
                    insert_frame(connection, table, batch)
            references.check()
            set_counters(connection, counters)
    except IntegrityError as error:
        raise InputError(f"A table does not fit the others: {error.orig}.") from error
    db.backend.study(thoroughly=True)


class _References:
    """Checks each distinct reference once, where the database would look it up for every record."""

    def __init__(self, tables: list[Table]) -> None:
        self.tables = tables
        ends = (column for table in tables for key in table.foreign_keys for column in (key.parent, key.column))
        self._values = {column: [pl.Series(dtype=_type(column))] for column in ends}

    def note(self, table: Table, batch: pl.DataFrame) -> None:
        for column in (column for column in table.c if column in self._values):
            self._values[column].append(batch[column.name].drop_nulls().unique())

    def check(self) -> None:
        for key in (key for table in self.tables for key in table.foreign_keys):
            own, known = (pl.concat(self._values[column]) for column in (key.parent, key.column))
            if len(lost := own.filter(~own.is_in(known.implode()))):
                raise InputError(
                    f'The table "{key.parent.table.name}" does not fit the others: it refers to {lost[0]} in '
                    f'"{key.column.table.name}", which is not there.'
                )


def _carried(schema: MetaData, but: Collection[str]) -> list[Table]:
    """Each table comes after those that it refers to. The jobs of format 0001, in "runs", are not among them."""
    present = (schema.tables[table.name] for table in metadata.sorted_tables if table.name in schema.tables)
    return [table for table in present if table.name not in but]


def _schema(table: Table) -> Schema:
    return {column.name: _type(column) for column in table.columns}


def _type(column: Column) -> type[pl.DataType]:
    """JSON travels as the text that is stored, so that no number or key order can change on the way."""
    return pl.String if isinstance(column.type, JSON) else _TYPES[column.type.python_type]
