"""The part of an export that loses nothing: every table of the store as a plain file, and a list of those files."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import polars as pl

from calibrant.disk import write_new
from calibrant.files.batches import write_batches
from calibrant.files.spreadsheets import ESCAPING
from calibrant.models.runs import ResultsFormat
from calibrant.names import counted
from calibrant.projects.folders import MANIFEST
from calibrant.projects.states import Manifest, TableFile
from calibrant.store.dump import Schema
from calibrant.store.migrations import FORMATS
from calibrant.store.views import file_digest


def write_table(
    folder: Path,
    data_format: ResultsFormat,
    advance: Callable[[str], None],
    name: str,
    schema: Schema,
    batches: Iterator[pl.DataFrame],
) -> TableFile:
    suffix = "jsonl" if data_format == "json" else data_format
    place = f"store/{name}.{suffix}"
    write_new(folder / place, lambda file: write_batches(file, suffix, schema, _watched(name, batches, advance)))
    return TableFile(file=place, sha256=file_digest(folder / place))


def write_manifest(
    folder: Path, data_format: ResultsFormat, tables: dict[str, TableFile], counters: dict[str, int]
) -> None:
    manifest = Manifest(
        release=version("calibrant"),
        store_format=FORMATS[-1],
        exported_at=datetime.now(UTC),
        escaping=ESCAPING if data_format == "csv" else None,
        tables=tables,
        counters=counters,
    )
    write_new(folder / MANIFEST, manifest.model_dump_json(indent=2).encode())


def _watched(name: str, batches: Iterator[pl.DataFrame], advance: Callable[[str], None]) -> Iterator[pl.DataFrame]:
    records = 0
    for batch in batches:
        records += len(batch)
        advance(f"{name}, {counted(records, 'record')}")
        yield batch
