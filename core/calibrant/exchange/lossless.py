"""The part of an export that loses nothing: every table of the store as a plain file, and a list of those files."""

import secrets
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

import polars as pl
from pydantic import BaseModel

from calibrant.disk import write_new
from calibrant.errors import FileError, Problem, StoreError
from calibrant.exchange.opening import MANIFEST
from calibrant.exchange.states import inside, read_state
from calibrant.files.batches import read_batches, write_batches
from calibrant.files.spreadsheets import ESCAPING
from calibrant.models.runs import ResultsFormat
from calibrant.store import Project
from calibrant.store.database import Database
from calibrant.store.dump import Schema, restore
from calibrant.store.migrations import FORMATS
from calibrant.store.project import STORE_FILE
from calibrant.store.views import file_digest

REMEDY = f"Copy the export again. Or remove {MANIFEST} and store/ to open only its readable files, without history."


class Origin(BaseModel):
    """What every release's manifest starts with."""

    release: str
    store_format: str


class TableFile(BaseModel):
    file: str
    sha256: str


class Manifest(Origin):
    exported_at: datetime
    escaping: str | None
    tables: dict[str, TableFile]
    counters: dict[str, int]


def write_tables(project: Project, folder: Path, data_format: ResultsFormat) -> None:
    dump, tables = project.dump, {}
    suffix = "jsonl" if data_format == "json" else data_format
    for name, schema, batches in dump.tables():
        place = f"store/{name}.{suffix}"
        write_new(folder / place, partial(_write_table, suffix, schema, batches))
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


def _write_table(suffix: str, schema: Schema, batches: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    write_batches(file, suffix, schema, batches)


def is_export(folder: Path) -> bool:
    """Also one that lost its manifest, which must not open from its readable files as if nothing were missing."""
    return (folder / MANIFEST).is_file() or any(folder.glob("store/ratings.*"))


def read_tables(folder: Path, target: Path) -> None:
    """Builds, in `target`, the store that the export in `folder` was made from."""
    manifest = _manifest(folder)
    with closing(Database(target / STORE_FILE)) as db:
        restore(db, manifest.store_format, manifest.counters, lambda *table: _read(folder, manifest, *table))
    with closing(Project.open(target)) as project, project.db.write():
        # A browser keeps unsent labels under the uid, and must not hand the original's to a copy.
        project.settings.save(project.about.replace(uid=secrets.token_hex(8)))
        project.judges.distrust()


def _manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).exists():
        raise FileError([Problem(MANIFEST, f"It is missing. {REMEDY}")])
    origin = read_state(inside(folder, MANIFEST), Origin)
    if origin.store_format not in FORMATS:
        raise StoreError(
            f"{folder} was exported by a newer Calibrant ({origin.release}; format {origin.store_format}, where this "
            f"one reads up to {FORMATS[-1]}). Upgrade Calibrant to open it. Nothing was changed."
        )
    return read_state(folder / MANIFEST, Manifest)


def _read(folder: Path, manifest: Manifest, table: str, schema: Schema) -> Iterator[pl.DataFrame]:
    if (listed := manifest.tables.get(table)) is None:
        raise FileError([Problem(MANIFEST, f'It does not list the table "{table}". {REMEDY}')])
    path = inside(folder, listed.file)
    if not path.is_file():
        raise FileError([Problem(listed.file, f"It is missing. {REMEDY}")])
    if file_digest(path) != listed.sha256:
        raise FileError([Problem(listed.file, f"It has been changed or cut off since the export. {REMEDY}")])
    try:
        yield from read_batches(path, schema)
    except pl.exceptions.PolarsError as error:
        raise FileError([Problem(listed.file, f"It does not hold the table that it should. {REMEDY}")]) from error
