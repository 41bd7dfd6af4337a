"""The part of an export that loses nothing: every table of the store as a plain file, and a list of those files."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

import polars as pl

from calibrant.disk import write_new
from calibrant.files.batches import write_batches
from calibrant.files.spreadsheets import ESCAPING
from calibrant.models.runs import ResultsFormat
from calibrant.names import counted
from calibrant.projects.folders import MANIFEST
from calibrant.projects.states import Manifest, TableFile
from calibrant.store import Project
from calibrant.store.dump import Schema
from calibrant.store.migrations import FORMATS
from calibrant.store.views import file_digest


def write_tables(project: Project, folder: Path, data_format: ResultsFormat, advance: Callable[[str], None]) -> None:
    dump, tables = project.dump, {}
    suffix = "jsonl" if data_format == "json" else data_format
    for name, schema, batches in dump.tables():
        place = f"store/{name}.{suffix}"
        write_new(folder / place, partial(_write_table, suffix, schema, _watched(name, batches, advance)))
        tables[name] = TableFile(file=place, sha256=file_digest(folder / place))
    manifest = Manifest(
        release=version("calibrant"),
        store_format=FORMATS[-1],
        exported_at=datetime.now(UTC),
        escaping=ESCAPING if suffix == "csv" else None,
        tables=tables,
        counters=dump.counters(),
    )
    write_new(folder / MANIFEST, manifest.model_dump_json(indent=2).encode())


def _watched(name: str, batches: Iterator[pl.DataFrame], advance: Callable[[str], None]) -> Iterator[pl.DataFrame]:
    records = 0
    for batch in batches:
        records += len(batch)
        advance(f"{name}, {counted(records, 'record')}")
        yield batch


def _write_table(suffix: str, schema: Schema, batches: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    write_batches(file, suffix, schema, batches)
