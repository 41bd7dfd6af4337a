"""Parquet files and data frames."""

import base64
import io
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import polars as pl

from calibrant.files import limits
from calibrant.files.source import Upload
from calibrant.files.table import Table, is_empty
from calibrant.models import Cell
from calibrant.names import quote

IMAGES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}


def read_parquet(file: Upload) -> Table:
    try:
        scan = pl.scan_parquet(io.BytesIO(file.data))
        if cause := limits.excess(scan.select(pl.len()).collect().item(), len(scan.collect_schema())):
            raise file.refusal(cause)
        unpacked, parts = 0.0, []
        for part in scan.collect_batches(chunk_size=10_000):
            text = (series.str.len_bytes().cast(pl.Int64).sum() for series in part if series.dtype == pl.String)
            unpacked += max(part.estimated_size(), sum(map(int, text)))  # the estimate counts repeated text once
            if unpacked > limits.UNPACKED_BYTES:
                raise file.refusal(limits.TOO_LARGE_UNPACKED)
            parts.append(part)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise file.refusal("It is cut off, damaged, or not a Parquet file. Save or copy it again.") from None
    return read_frame(file, pl.concat(parts) if parts else pl.DataFrame())


def read_frame(file: Upload, frame: Any) -> Table:
    if not hasattr(frame, "iloc"):
        frame = pl.DataFrame(frame, strict=False)
    if cause := limits.excess(*frame.shape):
        raise file.refusal(cause)
    columns, earlier, notes = {}, {}, []
    for title, values, typed in _columns(frame):
        if (name := title.strip()) in columns:
            raise file.refusal(f"Two columns are named {quote(name)}. Rename one.")
        binary: list[bytes] = []
        try:
            columns[name] = _cells(values, partial(_bytes_text, seen=binary))
        except RecursionError:
            raise file.refusal(limits.TOO_DEEP) from None
        if typed is not None and (binary or typed is not values):
            earlier[name] = _cells(typed, lambda value: value.decode(errors="backslashreplace"))
        if binary:
            notes.append(f"{quote(name)} holds bytes that are not text. They are kept in base64, as data: addresses.")
    table = Table(file.name, columns, range(1, frame.shape[0] + 1), notes=notes).with_earlier(earlier)
    filled = [i for i, row in enumerate(zip(*columns.values(), strict=True)) if not all(map(is_empty, row))]
    return table if len(filled) == len(table) else table.take(filled)


def _columns(frame: Any) -> Iterator[tuple[str, pl.Series | list, pl.Series | None]]:
    """Each column's name, its values, and the column as Arrow types it, where it can.

    pandas' objects are taken as they are. Arrow refuses mixed ones, and gives each dict the keys of all the others.
    """
    if isinstance(frame, pl.DataFrame):
        yield from ((series.name, series, series) for series in frame)
        return
    for title, column in frame.items():
        try:
            typed = pl.DataFrame(column.to_frame("cells")).to_series()
        except (ValueError, TypeError, ArithmeticError, NotImplementedError, pl.exceptions.PolarsError):
            typed = None
        if typed is None or column.dtype == object:
            yield str(title), [None if gap else value for value, gap in zip(column, column.isna(), strict=True)], typed
        else:
            yield str(title), typed, typed


def _cells(values: pl.Series | list, spell: Callable[[bytes], str]) -> list[Cell]:
    if isinstance(values, pl.Series):
        if values.dtype == pl.Float32:  # by way of text, or 0.1 becomes 0.10000000149
            values = values.cast(pl.String).cast(pl.Float64)
        if values.dtype.is_integer() or values.dtype in (pl.String, pl.Boolean):
            return values.to_list()
        values = values.to_list()
    return [_plain(value, spell) for value in values]


def _plain(value: Any, spell: Callable[[bytes], str]) -> Cell:
    """A value that JSON can hold."""
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        value = value.tolist()
    match value:
        case float() if not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        case None | str() | int() | float():
            return value
        case list() | tuple():
            return [_plain(item, spell) for item in value]
        case set() | frozenset():
            return [_plain(item, spell) for item in sorted(value, key=str)]
        case dict():
            return {str(key): _plain(item, spell) for key, item in value.items()}
        case bytes() | bytearray():
            return spell(bytes(value))
    return str(value)


def _bytes_text(value: bytes, seen: list[bytes]) -> str:
    """Some writers store text as bytes. Other bytes, such as an image's, are kept whole, and noted in `seen`."""
    with suppress(UnicodeDecodeError):
        if b"\0" not in value:
            return value.decode()
    seen.append(value)
    kind = next((kind for start, kind in IMAGES.items() if value.startswith(start)), "application/octet-stream")
    return f"data:{kind};base64,{base64.b64encode(value).decode()}"
