"""Builds a store again from the tables of an export."""

import secrets
from collections import deque
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import polars as pl

from calibrant.errors import FileError, Problem, StoreError
from calibrant.files.batches import read_batches
from calibrant.projects.folders import MANIFEST
from calibrant.projects.states import Manifest, Origin, TableFile, inside, read_state
from calibrant.store import Project
from calibrant.store.database import Database
from calibrant.store.dump import Batches, Schema, restore
from calibrant.store.migrations import FORMATS
from calibrant.store.views import file_digest

AHEAD = 8
REMEDY = f"Copy the export again. Or remove {MANIFEST} and store/ to open only its readable files, without history."


def is_export(folder: Path) -> bool:
    """Also one that lost its manifest, which must not open from its readable files as if nothing were missing."""
    return (folder / MANIFEST).is_file() or any(folder.glob("store/ratings.*"))


def read_tables(folder: Path, target: Path) -> None:
    """Builds, in `target`, the store that the export in `folder` was made from."""
    manifest = _manifest(folder)
    with closing(Database(target)) as db:
        restore(db, manifest.store_format, manifest.counters, lambda tables: _ahead(_read(folder, manifest, tables)))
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


def _checked(folder: Path, listed: TableFile) -> Path:
    path = inside(folder, listed.file)
    if not path.is_file():
        raise FileError([Problem(listed.file, f"It is missing. {REMEDY}")])
    if file_digest(path) != listed.sha256:
        raise FileError([Problem(listed.file, f"It has been changed or cut off since the export. {REMEDY}")])
    return path


def _read(folder: Path, manifest: Manifest, tables: Mapping[str, Schema]) -> Batches:
    if unlisted := [table for table in tables if table not in manifest.tables]:
        raise FileError([Problem(MANIFEST, f'It does not list the table "{unlisted[0]}". {REMEDY}')])
    files = [manifest.tables[table] for table in tables]
    with ThreadPoolExecutor(1) as checker:
        for table, listed, path in zip(tables, files, checker.map(partial(_checked, folder), files), strict=True):
            try:
                yield from ((table, batch) for batch in read_batches(path, tables[table]))
            except pl.exceptions.PolarsError as error:
                cause = f"It does not hold the table that it should. {REMEDY}"
                raise FileError([Problem(listed.file, cause)]) from error


def _ahead(batches: Batches) -> Batches:
    """The next few are read while the caller stores this one."""
    with closing(batches), ThreadPoolExecutor(1) as reader:
        coming = deque(reader.submit(next, batches, None) for _ in range(AHEAD))
        while batch := coming.popleft().result():
            coming.append(reader.submit(next, batches, None))
            yield batch
