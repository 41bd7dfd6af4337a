"""Frames out of SQLite and into it, with as few Python objects on the way as can be.

Python's driver lets other threads run at each value that it fetches, and a busy one then keeps its turn for 5 ms.
"""

import secrets
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import cache
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from sqlalchemy import Connection, LargeBinary, Select, Table, Text, case, cast, func, literal_column, select
from sqlalchemy.exc import DataError

MOST_PARAMETERS = 32_000
_BETWEEN, _NULL = "\x1f", secrets.token_urlsafe(9)
_EXACT = "%!.20e"


def read_frame(connection: Connection, query: Select, schema: Mapping[str, Any]) -> pl.DataFrame:
    """SQLite joins each column into one text, which is split here. Where that cannot be, it reads record by record."""
    if _joins_exactly() and pl.Binary not in schema.values():
        columns = zip(query.subquery().c, schema.values(), strict=True)
        with suppress(DataError):  # a text of over 1 GB
            count, *texts = connection.execute(select(func.count(), *(_joined(*pair) for pair in columns))).one()
            if not count:
                return pl.DataFrame(schema=schema)
            split = [_split(text or b"", count, kind) for text, kind in zip(texts, schema.values(), strict=True)]
            if all(len(values) == count for values in split):  # else a value holds the separator
                return pl.DataFrame(dict(zip(schema, split, strict=True)))
    return pl.DataFrame(list(map(tuple, connection.execute(query))), dict(schema), orient="row")


def _joined(column: Any, kind: Any) -> Any:
    null, between = (literal_column(f"'{mark}'", Text) for mark in (_NULL if kind == pl.String else "", _BETWEEN))
    text: Any
    if kind == pl.Float64:
        text = case((column.is_(None), null), else_=func.printf(literal_column(f"'{_EXACT}'"), column))
    else:
        text = func.ifnull(column, null)
    return cast(func.group_concat(text, between), LargeBinary)


def _split(text: bytes, count: int, kind: Any) -> pl.Series:
    first, between = text[: len(text) // count], _BETWEEN.encode()
    if count > 1 and between not in first and text + between == (first + between) * count:
        return _split(first, 1, kind).new_from_index(0, count)
    # Values and separators alternate in an array that points into the text, where `str.split` would copy it all.
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(_BETWEEN))
    edges = np.concatenate([[0], np.column_stack([ends, ends + 1]).ravel(), [len(text)]], dtype=np.int64)
    pieces = pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, [None, pa.py_buffer(edges), pa.py_buffer(text)])
    values = pl.Series(pieces).gather_every(2).cast(pl.String)
    if kind == pl.String:
        return values.set(values == _NULL, None)
    return values.cast(pl.Int8 if kind == pl.Boolean else kind, strict=False).cast(kind)


@cache
def _joins_exactly() -> bool:
    """Old versions end a text at a NUL, and on some processors misprint a number's last digit."""
    numbers = [7.0**power / 3 for power in range(-30, 30)]
    with closing(sqlite3.connect(":memory:")) as db:
        printed = [float(db.execute("SELECT printf(?, ?)", (_EXACT, number)).fetchone()[0]) for number in numbers]
        return printed == numbers and db.execute("SELECT group_concat(?)", ["a\0b"]).fetchone() == ("a\0b",)


def insert_frame(connection: Connection, table: Table, frame: pl.DataFrame) -> bool:
    """A column with one value throughout is bound once for each statement.

    A failure undoes the whole transaction, so OR FAIL spares SQLite the journal with which to undo one statement.
    """
    if frame.is_empty():
        return False
    frame = frame.cast({pl.Boolean: pl.Int8})  # the driver binds whole numbers far faster
    first, *others = frame.columns
    alike = frame.select(pl.all().eq_missing(pl.all().first()).all()).row(0, named=True)
    same, varying = [name for name in others if alike[name]], [first, *(name for name in others if not alike[name])]
    once, width = [frame[name][0] for name in same], len(varying)
    values: list[Any] = [None] * (frame.height * width)
    for place, name in enumerate(varying):
        values[place::width] = frame[name].to_list()
    names = ", ".join(map(connection.dialect.identifier_preparer.quote, [*same, *varying]))
    head, record = (
        f'INSERT OR FAIL INTO "{table.name}" ({names}) SELECT {"?, " * len(same)}* FROM',
        f"({','.join('?' * width)})",
    )
    step = min(500, MOST_PARAMETERS // frame.width) * width
    for start in range(0, len(values), step):
        some = values[start : start + step]
        statement = f"{head} (VALUES {','.join([record] * (len(some) // width))})"
        connection.exec_driver_sql(statement, (*once, *some), {"topics": ()})
    return True
