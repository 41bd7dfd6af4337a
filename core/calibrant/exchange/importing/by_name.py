"""Imports in which the columns' names say what they mean, as the commands and Python make them."""

import shlex
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from calibrant.errors import InputError
from calibrant.exchange.columns import columns_with_roles
from calibrant.exchange.importing.plan import Imported, run_import
from calibrant.exchange.importing.request import LabelColumn, PersonColumn, Rater, Request
from calibrant.exchange.importing.rows import ID_NAMES
from calibrant.exchange.opening import is_project
from calibrant.exchange.staging import staged_store
from calibrant.exchange.task_config import TaskConfig, apply_task_config
from calibrant.files import Table
from calibrant.models import Layout
from calibrant.names import find_name, listed, nearest, quote
from calibrant.store import Project
from calibrant.tasks import Task


def create_project(
    folder: Path, config: TaskConfig, table: Table, id_column: str | None = None
) -> tuple[Project, Imported]:
    """A refusal leaves nothing behind, not even the folder."""
    taken = InputError(f"There is already a project in {folder}. Use `calibrant add-rows`, or choose another folder.")
    if is_project(folder):
        raise taken
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with staged_store(folder) as aside, closing(Project.create(aside)) as staged:
            apply_task_config(staged, config)
            imported, uid = import_rows(staged, table, id_column), staged.about.uid
    except BaseException:
        with suppress(OSError):
            for path in missing:
                path.rmdir()
        raise
    project = Project.open(folder)
    if project.about.uid != uid:  # another process made one in the meantime
        raise taken
    return project, imported


def import_rows(project: Project, table: Table, id_column: str | None = None) -> Imported:
    """A column that is named as a task holds labels. It is left out, since nothing says whose they are."""
    layout = project.layout
    shown = {table.find(name) for name in columns_with_roles(layout)}
    labels = [name for task in project.tasks.all() if (name := table.find(task.name)) and name not in shown]
    beside = (table.find(name) for label in labels for name in (f"{label}_reason", "annotator"))
    left_out = (*labels, *(name for name in beside if name))
    id_column = table.column(id_column) if id_column else find_id_column(table, layout, adds_rows=True)
    imported = run_import(project, table, Request(id_column, adds_rows=True, left_out=left_out))
    if not (id_column or layout.columns):
        imported.notes.append("No column is named original_id or id, so the rows were numbered from 1.")
    for name in labels:
        imported.notes.append(
            f"The column {quote(name)} is named as a task, so it is not part of the rows. "
            "To store its labels, import the file as ratings, with their annotator's name."
        )
    return imported


def import_ratings(
    project: Project,
    table: Table,
    rater: Rater,
    *,
    id_column: str | None = None,
    columns: Mapping[str, str] | None = None,
    reason_column: str | None = None,
    random_sample: bool = False,
    replace: bool = False,
    run: str | None = None,
) -> Imported:
    """`columns` names the column for each task that has none of its own name."""
    tasks = project.tasks.all()
    id_column = table.column(id_column) if id_column else find_id_column(table, project.layout, adds_rows=False)
    require_row_reference(table, project.layout, id_column)
    chosen = {project.tasks.get(task).name: table.column(column) for task, column in (columns or {}).items()}
    shown = shown_columns(table, project.layout)
    named = {task.name: column for task in tasks if (column := table.find(task.name))}
    named = {task: column for task, column in named.items() if column not in (id_column, *chosen.values())}
    found = {task: column for task, column in named.items() if column not in shown} | chosen or named
    if not found:
        wanted = ", ".join(quote(task.name) for task in tasks) or "there are none yet"
        remedy = _near_miss(tasks, table.columns) or " Name one with --map TASK=COLUMN."
        raise InputError(f"{table.name} has no column for any task ({wanted}).{remedy}")
    rater, reason_column = _as_spelt(table, rater), reason_column and table.column(reason_column)
    taken = {id_column, *shown, *found.values()}
    labels = tuple(
        LabelColumn(found[task.name], task, rater, reason_column or find_reason_column(table, task, taken))
        for task in tasks
        if task.name in found
    )
    request = Request(id_column, adds_rows=False, labels=labels, random_sample=random_sample, replace=replace, run=run)
    imported = run_import(project, table, request)
    used = {id_column, *request.rating_columns}
    unused = [name for name in table.columns if name not in used and not find_name(name, project.layout.columns)]
    if lacking := [task for task in tasks if task.name not in found]:
        names = ", ".join(quote(task.name) for task in lacking)
        imported.notes.append(f"{table.name} has no column for {names}.{_near_miss(lacking, unused)}")
    if unused:
        remedy = " If one holds comments, name it with --reason-column." * (not any(c.reason_column for c in labels))
        imported.notes.append(f"Not imported: {listed(map(quote, unused), 12)}.{remedy}")
    return imported


def _near_miss(tasks: Iterable[Task], columns: Collection[str]) -> str:
    for task in tasks:
        if column := nearest(task.name, columns):
            return f" If it is {quote(column)}, add --map {shlex.quote(f'{task.name}={column}')}."
    return ""


def expected_names(project: Project) -> list[str]:
    """Names that the header of a file for this project is likely to have."""
    layout = project.layout
    return [*ID_NAMES, *filter(None, [layout.id_column]), *layout.columns, *(task.name for task in project.tasks.all())]


def find_id_column(table: Table, layout: Layout, adds_rows: bool) -> str | None:
    """A column that the project stores as plain metadata is no id, whatever its name."""
    own = [layout.id_column] if layout.id_column else []
    names = [*own, *(name for name in ID_NAMES if not find_name(name, layout.columns))]
    return next(filter(None, map(table.find, names if adds_rows else [ID_NAMES[0], *names])), None)


def require_row_reference(table: Table, layout: Layout, id_column: str | None) -> None:
    """Ratings say which row they are about by its id, or by holding its inputs and outputs."""
    if not id_column and not shown_columns(table, layout):
        raise InputError(
            f'{table.name} has no column "original_id", to say which row each rating is about. '
            f"Name the one that holds the ids; its columns are {', '.join(map(quote, list(table.columns)[:12]))}."
        )


def find_reason_column(table: Table, task: Task, taken: Collection[str | None]) -> str | None:
    found = map(table.find, (f"{task.name}_reason", "reason", "comment"))
    return next((column for column in found if column and column not in taken), None)


def shown_columns(table: Table, layout: Layout) -> set[str]:
    """The table's inputs and outputs, where it holds whole rows, and not only ratings."""
    found = [table.find(name) for name in layout.inputs + layout.outputs]
    return {name for name in found if name} if all(found) else set()


def _as_spelt(table: Table, rater: Rater) -> Rater:
    return replace(rater, column=table.column(rater.column)) if isinstance(rater, PersonColumn) else rater
