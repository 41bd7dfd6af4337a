"""Writes a whole project as plain files."""

import shutil
from pathlib import Path

from calibrant.disk import scratch, sweep, write_new
from calibrant.errors import InputError
from calibrant.export.store_tables import write_tables
from calibrant.export.views import Views
from calibrant.files.safe_names import plain_name
from calibrant.models.runs import ResultsFormat
from calibrant.monitoring.logs import collect_queued
from calibrant.projects.folders import MAIN_STATE, MANIFEST
from calibrant.report.comparing import write_scores
from calibrant.store import Project

LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
"""What a file manager leaves in a folder that looks empty."""


def export_project(project: Project, folder: Path, data_format: ResultsFormat = "json") -> None:
    """Every file shows the same moment, and labelling and runs go on meanwhile. A failure leaves nothing behind."""
    sweep(folder)
    is_new = not folder.exists()
    if not is_new and (not folder.is_dir() or any(entry.name not in LITTER for entry in folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder, and an export overwrites nothing. Name a new folder.")
    collect_queued(project)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with scratch(folder.parent if is_new else folder, "exporting") as aside:
            _write(project, aside, data_format)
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


def export_archive(project: Project, data_format: ResultsFormat) -> bytes:
    """A zip file of one folder, which is not named as the project, so that unpacking it cannot mix the two."""
    with scratch(project.folder, "exporting") as aside:
        name = f"{plain_name(project.name)}-export"
        export_project(project, aside / name, data_format)
        return Path(shutil.make_archive(str(aside / name), "zip", aside, name)).read_bytes()


def _write(project: Project, folder: Path, data_format: ResultsFormat) -> None:
    views = Views(project, lambda name, content: write_new(folder / name, content), data_format)
    with project.db.read():
        write_tables(project, folder, data_format)
        views.main_state()
        views.results()
        views.annotations()
        write_scores(project, folder)
