"""Frames out of SQLite and into it, with as few Python objects on the way as can be.

Python's driver lets other threads run at each value that it fetches, and a busy one then keeps its turn for 5 ms.
"""

import math
import secrets
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from functools import cache
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from sqlalchemy import (
    Connection,
    Float,
    Integer,
    LargeBinary,
    Select,
    Table,
    case,
    cast,
    func,
    literal_column,
    or_,
    select,
    type_coerce,
)
from sqlalchemy.exc import DataError

from calibrant.store.columns import constant_columns

MOST_PARAMETERS = 32_000
_BETWEEN, _NULL = "\x1f", secrets.token_urlsafe(9)
_HIGH, _LOW = 2**30, 2**62
_SMALLEST, _LARGEST = 2e-12, 8e9
"""A number between these is exactly (high + low / _LOW) / _HIGH, for two whole numbers.

Those are written four times as fast as its digits, the last of which some versions of SQLite also get wrong.
"""


def read_frame(connection: Connection, query: Select, schema: Mapping[str, Any]) -> pl.DataFrame:
    """SQLite joins each column into one text, which is split here. Where that cannot be, it reads record by record."""
    if _joins_past_nul() and pl.Binary not in schema.values():
        columns = zip(query.subquery().c, schema.values(), strict=True)
        joined = [_joined(part) for column, kind in columns for part in _as_written(column, kind)]
        with suppress(DataError, _HoldsSeparator):  # the first is for a text of over 1 GB
            count, *texts = connection.execute(select(func.count(), *joined)).one()
            rest = iter(texts)
            return pl.DataFrame({name: _as_read(rest, count, kind) for name, kind in schema.items()})
    return pl.DataFrame(list(map(tuple, connection.execute(query))), dict(schema), orient="row")


class _HoldsSeparator(Exception):
    pass


def _literal(value: str | float) -> Any:
    return literal_column(repr(value) if isinstance(value, int | float) else f"'{value}'")


def _joined(column: Any) -> Any:
    return cast(func.group_concat(column, _literal(_BETWEEN)), LargeBinary)


def _as_written(column: Any, kind: Any) -> list[Any]:
    if kind != pl.Float64:
        return [func.ifnull(column, _literal(_NULL if kind == pl.String else ""))]
    number, nothing = type_coerce(column, Float), _literal("")
    high = cast(scaled := number * _literal(_HIGH), Integer)
    fits = or_(*(each.between(_literal(_SMALLEST), _literal(_LARGEST)) for each in (number, -number)), number == 0)
    return [
        case((number.is_(None), nothing), (fits, high), else_=_literal(_BETWEEN)),
        func.ifnull(cast((scaled - high) * _literal(_LOW), Integer), nothing),
    ]


def _as_read(texts: Iterator[bytes | None], count: int, kind: Any) -> pl.Series:
    if not count:
        return pl.Series(dtype=kind)
    if kind != pl.Float64:
        return _split(next(texts) or b"", count, kind)
    high, low = (_split(next(texts) or b"", count, pl.Int64).cast(kind) for _ in range(2))
    return (high + low / _LOW) / _HIGH


def _split(text: bytes, count: int, kind: Any) -> pl.Series:
    first, between = text[: len(text) // count], _BETWEEN.encode()
    fits = count > 1 and between not in first and len(text) + 1 == (len(first) + 1) * count
    if fits and text.startswith(first + between) and text.startswith(memoryview(text)[len(first) + 1 :]):  # all alike
        return _split(first, 1, kind).new_from_index(0, count)
    # Values and separators alternate in an array that points into the text, where `str.split` would copy it all.
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(_BETWEEN))
    if len(ends) != count - 1:
        raise _HoldsSeparator
    edges = np.empty(2 * count, np.int64)
    edges[0], edges[1:-1:2], edges[2::2], edges[-1] = 0, ends, ends + 1, len(text)
    pieces = pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, [None, pa.py_buffer(edges), pa.py_buffer(text)])
    values = pl.Series(pieces).gather_every(2).cast(pl.String)
    if kind != pl.String:
        return values.cast(pl.Int8 if kind == pl.Boolean else kind, strict=False).cast(kind)
    return values.set(nulls, None) if (nulls := values == _NULL).any() else values


@cache
def _joins_past_nul() -> bool:
    """Old versions end a text there."""
    with closing(sqlite3.connect(":memory:")) as db:
        return bool(db.execute("SELECT group_concat(?)", ["a\0b"]).fetchone() == ("a\0b",))


def insert_frame(connection: Connection, table: Table, frame: pl.DataFrame) -> bool:
    """A column with one value throughout is bound once for each statement.

    A failure undoes the whole transaction, so OR FAIL spares SQLite the journal with which to undo one statement.
    """
    if frame.is_empty():
        return False
    frame = frame.cast({pl.Boolean: pl.Int8})  # the driver binds whole numbers far faster
    first, *others = frame.columns
    alike = constant_columns(frame)
    varying = [first, *(name for name in others if name not in alike)]
    same = [name for name in others if name in alike and (alike[name] is not None or table.c[name].server_default)]
    once, width = [alike[name] for name in same], len(varying)
    names = ", ".join(map(connection.dialect.identifier_preparer.quote, [*same, *varying]))
    head = f'INSERT OR FAIL INTO "{table.name}" ({names}) SELECT {"?, " * len(same)}* FROM'
    columns, step = frame[varying].get_columns(), min(1000, MOST_PARAMETERS // frame.width)
    for start in range(0, frame.height, step):  # few values at a time stay in the processor's cache
        height = min(step, frame.height - start)
        values: list[Any] = once + [None] * (height * width)
        for place, column in enumerate(columns, len(once)):
            values[place::width] = _to_bind(column.slice(start, step))
        records = ",".join([f"({','.join('?' * width)})"] * height)
        connection.exec_driver_sql(f"{head} (VALUES {records})", tuple(values), {"topics": ()})
    return True


def _to_bind(column: pl.Series) -> list[Any]:
    """SQLite takes NaN for NULL, and the driver binds it at once, where it seeks an adapter for each None."""
    values = column.to_list()
    return [math.nan if value is None else value for value in values] if column.has_nulls() else values
