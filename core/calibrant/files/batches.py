"""Writes a table a batch at a time, so that memory does not grow with it, and reads back what was so written."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, cast, get_args

import polars as pl

from calibrant.errors import InputError
from calibrant.files.spreadsheets import csv_bytes, map_text, unescape
from calibrant.models.runs import ResultsFormat
from calibrant.names import quote, suggest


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
        file.write(csv_bytes(empty))
        file.writelines(csv_bytes(batch, header=False, bom=False) for batch in batches)
    elif suffix == "jsonl":
        file.writelines(batch.write_ndjson().encode() for batch in batches)
    else:
        objects = (batch.write_ndjson().rstrip().replace("\n", ",\n") for batch in batches if batch.height)
        file.write(b"[")
        file.writelines(f"{',' if number else ''}\n{text}".encode() for number, text in enumerate(objects))
        file.write(b"\n]\n")


def read_batches(path: Path, schema: Mapping[str, Any]) -> Iterator[pl.DataFrame]:
    """Reads a Parquet, CSV or JSON Lines file from `write_batches`, exactly as it was given."""
    with path.open("rb") as file:  # polars would read brackets in a path as a pattern
        if path.suffix == ".parquet":
            table = pl.scan_parquet(file, schema=dict(schema))
        elif path.suffix == ".csv":
            table = pl.scan_csv(file, schema=dict(schema))
        else:
            table = pl.scan_ndjson(file, schema=dict(schema))
        for batch in table.collect_batches(chunk_size=5000):
            yield map_text(batch, unescape) if path.suffix == ".csv" else batch
