"""Writes a table a batch at a time, so that memory does not grow with it, and reads back what was so written."""

import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO, cast, get_args

import polars as pl

from calibrant.errors import FileError, InputError, Problem
from calibrant.files import limits
from calibrant.files.bounded import bounded_parts
from calibrant.files.spreadsheets import csv_pieces, map_text, unescape
from calibrant.files.table import CONTAINER_BYTES
from calibrant.models.runs import ResultsFormat
from calibrant.names import quote, suggest

BATCH_BYTES = 20 * limits.MB


def check_format(name: str) -> ResultsFormat:
    if name not in get_args(ResultsFormat):
        raise InputError(f"{quote(name)} is not a format. {suggest(name, get_args(ResultsFormat))}")
    return cast(ResultsFormat, name)


def write_batches(file: BinaryIO, suffix: str, schema: Mapping[str, Any], batches: Iterable[pl.DataFrame]) -> None:
    """`suffix` is "parquet", "csv" (escaped for spreadsheets), "jsonl", or "json" (a list of objects)."""
    empty = pl.DataFrame(schema=schema)
    if suffix == "parquet":
        import pyarrow.parquet  # polars cannot append to a Parquet file

        with pyarrow.parquet.ParquetWriter(file, empty.to_arrow().schema, compression="zstd") as writer:
            for batch in batches:
                writer.write_table(batch.to_arrow())
    elif suffix == "csv":
        file.writelines(csv_pieces(empty, batches))
    elif suffix == "jsonl":
        for batch in batches:
            batch.write_ndjson(file)
    else:
        objects = (_lines(batch).rstrip().replace(b"\n", b",\n") for batch in batches if batch.height)
        file.write(b"[")
        for number, text in enumerate(objects):
            file.writelines([b",\n" if number else b"\n", text])
        file.write(b"\n]\n")


def _lines(batch: pl.DataFrame) -> bytes:
    batch.write_ndjson(lines := io.BytesIO())
    return lines.getvalue()


def read_batches(path: Path, schema: Mapping[str, Any]) -> Iterator[pl.DataFrame]:
    """Reads a Parquet, CSV or JSON Lines file from `write_batches`, exactly as it was given."""
    parts: Any = bounded_parts(path.name, _parts, path.absolute(), dict(schema))
    with closing(parts):
        for part in parts:
            if isinstance(part, str):
                raise pl.exceptions.ComputeError(part)
            yield part


def _parts(path: Path, schema: Mapping[str, Any]) -> Iterator[pl.DataFrame | str]:
    """Batches that stay small as Python's values, and after them polars' complaint, if it has one."""
    room = max(limits.UNPACKED_BYTES, limits.EXPORT_RATIO * path.stat().st_size)
    try:
        for batch in _scanned(path, schema):
            sizes = _sizes(batch)
            room -= int(sizes.sum())
            if room < 0 or (sizes > limits.UNPACKED_BYTES // 2).any():
                cause = "It unpacks to far more than any project's table does. Export the project again."
                raise FileError([Problem(path.name, cause)])
            start = 0
            for count in (sizes.cum_sum() // BATCH_BYTES).rle().struct.field("len"):
                yield batch.slice(start, count)
                start += count
    except pl.exceptions.PolarsError as error:
        yield str(error)[:2000]


def _sizes(batch: pl.DataFrame) -> pl.Series:
    """What each record takes in memory, once the JSON in it is parsed."""
    sizes = pl.repeat(8 * batch.width, batch.height, dtype=pl.Int64, eager=True)
    for text in (column.fill_null("").str for column in batch if column.dtype == pl.String and column.count()):
        sizes += (lengths := text.len_bytes().cast(pl.Int64))
        if (lengths > CONTAINER_BYTES).any():  # shorter texts, such as roles, cannot grow far
            containers = text.count_matches("[", literal=True) + text.count_matches("{", literal=True)
            sizes += CONTAINER_BYTES * containers.cast(pl.Int64)
    return sizes


def _scanned(path: Path, schema: Mapping[str, Any]) -> Iterator[pl.DataFrame]:
    with path.open("rb") as file:  # polars would read brackets in a path as a pattern
        if path.suffix == ".parquet":
            table = pl.scan_parquet(file, schema=dict(schema))
        elif path.suffix == ".csv":
            table = pl.scan_csv(file, schema=dict(schema))
        else:
            table = pl.scan_ndjson(file, schema=dict(schema))
        for batch in table.collect_batches(chunk_size=20_000):
            yield map_text(batch, unescape) if path.suffix == ".csv" else batch
