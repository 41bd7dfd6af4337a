"""Writes a whole project as plain files."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from calibrant.disk import scratch, sweep, write_new
from calibrant.errors import InputError, StoreError
from calibrant.export.store_tables import write_tables
from calibrant.export.views import Views
from calibrant.files.safe_names import plain_name
from calibrant.jobs import Job
from calibrant.models.runs import ResultsFormat
from calibrant.monitoring.logs import collect_queued
from calibrant.projects.folders import MAIN_STATE, MANIFEST
from calibrant.report.comparing import write_scores
from calibrant.store import Project

T = TypeVar("T")

STAGES = 6
"""The tables, four parts for other programs to read, and the packing."""
LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
"""What a file manager leaves in a folder that looks empty."""


def export_project(project: Project, folder: Path, data_format: ResultsFormat = "json") -> None:
    _job(project, lambda job: _export(job, folder, data_format)).run()


def archive_job(project: Project, data_format: ResultsFormat) -> Job[bytes]:
    """A zip file of one folder, which is not named as the project, so that unpacking it cannot mix the two."""

    def work(job: Job[bytes]) -> bytes:
        with scratch(project.folder, "exporting") as aside:
            name = f"{plain_name(project.name)}-export"
            _export(job, aside / name, data_format)
            job.advance("Writing", STAGES - 1, STAGES, "the zip file")
            return Path(shutil.make_archive(str(aside / name), "zip", aside, name)).read_bytes()

    return _job(project, work)


def _job(project: Project, work: Callable[[Job[T]], T]) -> Job[T]:
    try:
        return Job(project, "export", "Export", work)
    except (StoreError, OSError):  # a project on a full or read-only disk is the one most in need of an export
        return Job(project, "export", "Export", work, listed=False)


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
    project = job.project
    views = Views(project, lambda name, content: write_new(folder / name, content), data_format)
    parts: dict[str, Callable[[], object]] = {
        "the rows": views.main_state,
        "the judges' answers": views.results,
        "the labels": views.annotations,
        "the scores": lambda: write_scores(project, folder),
    }
    with project.db.read():
        write_tables(project, folder, data_format, lambda table: job.advance("Writing the tables", 0, STAGES, table))
        for done, (part, write) in enumerate(parts.items(), 1):
            job.advance("Writing", done, STAGES, part)
            write()
