"""Parquet files and data frames."""

import io
import math
from typing import Any

import polars as pl

from calibrant.files import limits
from calibrant.files.source import Upload
from calibrant.files.table import Table, is_empty
from calibrant.models import Cell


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


def read_frame(file: Upload, frame: pl.DataFrame) -> Table:
    if cause := limits.excess(*frame.shape):
        raise file.refusal(cause)
    columns = {series.name.strip(): _cells(series) for series in frame}
    if len(columns) < frame.width:
        raise file.refusal("Two columns have the same name but for spaces. Rename one.")
    table = Table(file.name, columns, range(1, frame.height + 1))
    filled = [i for i, row in enumerate(zip(*columns.values(), strict=True)) if not all(map(is_empty, row))]
    return table if len(filled) == len(table) else table.take(filled)


def _cells(series: pl.Series) -> list[Cell]:
    if series.dtype == pl.Float32:  # by way of text, or 0.1 becomes 0.10000000149
        series = series.cast(pl.String).cast(pl.Float64)
    if series.dtype.is_integer() or series.dtype in (pl.String, pl.Boolean):
        return series.to_list()
    return [_plain(value) for value in series.to_list()]


def _plain(value: Any) -> Cell:
    """A value that JSON can hold."""
    match value:
        case float() if not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        case None | str() | int() | float():
            return value
        case list():
            return [_plain(item) for item in value]
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case bytes():
            return value.decode(errors="backslashreplace")
    return str(value)
