"""Builds a store again from the tables of an export."""

import secrets
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import polars as pl

from calibrant.errors import FileError, Problem, StoreError
from calibrant.files.batches import read_batches
from calibrant.projects.folders import MANIFEST
from calibrant.projects.states import Manifest, Origin, inside, read_state
from calibrant.store import Project
from calibrant.store.database import Database
from calibrant.store.dump import Schema, restore
from calibrant.store.migrations import FORMATS
from calibrant.store.views import file_digest

REMEDY = f"Copy the export again. Or remove {MANIFEST} and store/ to open only its readable files, without history."


def is_export(folder: Path) -> bool:
    """Also one that lost its manifest, which must not open from its readable files as if nothing were missing."""
    return (folder / MANIFEST).is_file() or any(folder.glob("store/ratings.*"))


def read_tables(folder: Path, target: Path) -> None:
    """Builds, in `target`, the store that the export in `folder` was made from."""
    manifest = _manifest(folder)
    with closing(Database(target)) as db:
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
