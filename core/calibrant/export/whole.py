"""Writes a whole project as plain files."""

import shutil
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from calibrant.disk import Writer, scratch, sweep, write_new
from calibrant.errors import InputError, StoreError, UnfinishedError
from calibrant.export.store_tables import write_manifest, write_table
from calibrant.export.views import Views
from calibrant.files.safe_names import plain_name
from calibrant.jobs import Job
from calibrant.models.jobs import JobKind
from calibrant.models.runs import ResultsFormat
from calibrant.monitoring.logs import collect_queued
from calibrant.projects.folders import MAIN_STATE, MANIFEST
from calibrant.projects.states import TableFile
from calibrant.report.comparing import write_scores
from calibrant.store import Project
from calibrant.store.dump import Frames, Schema
from calibrant.store.together import read_together

T = TypeVar("T")

STAGES = 6
"""The tables, four parts for other programs to read, and the packing."""
LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
"""What a file manager leaves in a folder that looks empty."""


def export_project(project: Project, folder: Path, data_format: ResultsFormat = "json") -> None:
    rescue_job(project, "export", lambda job: _export(job, folder, data_format)).run()


def archive_job(project: Project, data_format: ResultsFormat) -> Job[bytes]:
    """A zip file of one folder, which is not named as the project, so that unpacking it cannot mix the two."""

    def work(job: Job[bytes]) -> bytes:
        with scratch(project.folder, "exporting") if project.folder else tempfile.TemporaryDirectory() as place:
            aside, name = Path(place), f"{plain_name(project.name)}-export"
            _export(job, aside / name, data_format)
            job.advance("Writing", STAGES - 1, STAGES, "the zip file")
            return Path(shutil.make_archive(str(aside / name), "zip", aside, name)).read_bytes()

    return rescue_job(project, "export", work)


def rescue_job(project: Project, kind: JobKind, work: Callable[[Job[T]], T]) -> Job[T]:
    """It runs even where it cannot be listed: a project on a full or read-only disk most needs to be got out."""
    try:
        return Job(project, kind, kind.capitalize(), work)
    except (StoreError, OSError):
        return Job(project, kind, kind.capitalize(), work, listed=False)


def _export(job: Job[Any], folder: Path, data_format: ResultsFormat) -> None:
    """Every file shows the same moment, and labelling and runs go on meanwhile. A failure leaves nothing behind."""
    job.advance("Writing the tables", 0, STAGES)
    sweep(folder)
    is_new = not folder.exists()
    if not is_new and (not folder.is_dir() or any(entry.name not in LITTER for entry in folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder, and an export overwrites nothing. Name a new folder.")
    collect_queued(job.project)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with scratch(folder.parent if is_new else folder, "exporting") as aside:
            _write(job, aside, data_format)
            if is_new:
                aside.rename(folder)
            else:  # it may be a mount point, or someone's working folder, and cannot be replaced
                # These two make a folder open as a project, so they arrive last.
                for entry in sorted(aside.iterdir(), key=lambda e: (e.name == MAIN_STATE, e.name == MANIFEST)):
                    entry.rename(folder / entry.name)
    except OSError as error:
        raise InputError(
            f"Nothing was exported to {folder}: {error.strerror or error}. "
            "Check the disk's free space and the folder's permissions."
        ) from error


def _write(job: Job[Any], folder: Path, data_format: ResultsFormat) -> None:
    project, ending, begun = job.project, threading.Event(), set[str]()
    tables: dict[str, TableFile] = {}
    counters: dict[str, int] = {}

    def advance(part: str, detail: str = "") -> None:
        if ending.is_set():
            raise UnfinishedError("Another part of the export has failed.")
        begun.add(part)
        job.advance("Writing", len(begun) - 1, STAGES, detail or part)

    def views(part: str) -> Views:
        def write(name: str, content: bytes | Writer) -> Path:
            advance(part)
            return write_new(folder / name, content)

        return Views(project, write, data_format)

    def write_stored(name: str, schema: Schema, batches: Frames) -> None:
        tables[name] = write_table(folder, data_format, partial(advance, "the tables"), name, schema, batches)

    def write_all_scores() -> None:
        advance("the scores")
        write_scores(project, folder)

    stored = {table[0]: partial(write_stored, *table) for table in project.dump.tables()}
    # The longest begin first, so that the cores finish together.
    works: list[Callable[[], object]] = [write_all_scores, stored["ratings"], views("the judges' answers").results]
    works += [views("the labels").annotations, views("the rows").main_state]
    works += [write for name, write in stored.items() if name != "ratings"]
    read_together(project.db, [*works, lambda: counters.update(project.dump.counters())], ending=ending)
    write_manifest(folder, data_format, {name: tables[name] for name in stored}, counters)
