"""Writes a whole project as plain files."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

from calibrant.errors import InputError
from calibrant.exchange.lossless import write_tables
from calibrant.exchange.opening import MAIN_STATE, MANIFEST
from calibrant.exchange.views import Views
from calibrant.files.safe_names import plain_name
from calibrant.models.runs import ResultsFormat
from calibrant.monitoring.logs import collect_queued
from calibrant.report.comparing import write_scores
from calibrant.store import Project
from calibrant.store.views import Writer


def export_project(project: Project, folder: Path, data_format: ResultsFormat = "json") -> None:
    """Every file shows the same moment, and labelling and runs go on meanwhile. A failure leaves nothing behind."""
    is_new = not folder.exists()
    if not is_new and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder, and an export overwrites nothing. Name a new folder.")
    collect_queued(project)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".exporting-", dir=folder) as aside:
            _write(project, Path(aside), data_format)
            # These two make a folder open as a project, so they arrive last.
            for entry in sorted(Path(aside).iterdir(), key=lambda e: (e.name == MAIN_STATE, e.name == MANIFEST)):
                entry.rename(folder / entry.name)
    except BaseException:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
        raise


def export_archive(project: Project, data_format: ResultsFormat) -> bytes:
    """A zip file of one folder, which is not named as the project, so that unpacking it cannot mix the two."""
    with tempfile.TemporaryDirectory() as scratch:
        name = f"{plain_name(project.name)}-export"
        export_project(project, Path(scratch, name), data_format)
        return Path(shutil.make_archive(f"{scratch}/{name}", "zip", scratch, name)).read_bytes()


def _write(project: Project, folder: Path, data_format: ResultsFormat) -> None:
    views = Views(project, partial(_new_file, folder), data_format)
    with project.db.read():
        write_tables(project, folder, data_format)
        views.main_state()
        views.results()
        views.annotations()
        write_scores(project, folder)


def _new_file(folder: Path, name: str, writer: Writer) -> Path:
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    with path.open("xb") as file:
        writer(file)
    return path
