"""Imports in which the columns' names say what they mean, as the commands and Python make them."""

import shlex
import tempfile
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import get_args

from calibrant.errors import InputError
from calibrant.files import Table
from calibrant.importing import label_studio, lines
from calibrant.importing.cells import sample
from calibrant.importing.job import import_job
from calibrant.importing.naming import (
    FIGURE_NAMES,
    expected_names,
    find_figure_column,
    find_id_column,
    find_reason_column,
    require_row_reference,
    shown_columns,
    unused_columns,
)
from calibrant.importing.path_columns import without_spare_paths
from calibrant.importing.plan import Imported, run_import
from calibrant.importing.rater_columns import fitting_tasks, stored_task_columns, takes
from calibrant.importing.request import ExternalJudge, LabelColumn, PersonColumn, Rater, Repeats, Request
from calibrant.importing.unlabelled import rows_request
from calibrant.names import find_name, listed, nearest, quote
from calibrant.projects.columns import columns_with_roles
from calibrant.projects.folders import is_project
from calibrant.projects.staging import staged_store
from calibrant.projects.task_config import TaskConfig, apply_task_config
from calibrant.store import Place, Project, Url
from calibrant.tasks import Task


class UnknownRater(InputError):
    """Neither the caller nor the file's header says who gave the ratings."""


def preview_project(
    place: Place, config: TaskConfig, table: Table, id_column: str | None = None, repeats: Repeats = "refuse"
) -> Imported:
    """What `create_project` would store."""
    if isinstance(place, Url):
        place.require_project()
    if is_project(place):
        raise _taken(place)
    with tempfile.TemporaryDirectory() as aside, closing(Project.create(Path(aside))) as scratch:
        apply_task_config(scratch, config)
        return import_rows(scratch, table, id_column, repeats=repeats, dry_run=True)


def _taken(place: Place) -> InputError:
    other = "folder" if isinstance(place, Path) else "name"
    return InputError(f"There is already a project in {place}. Use `calibrant add-rows`, or choose another {other}.")


def create_project(
    place: Place, config: TaskConfig, table: Table, id_column: str | None = None, repeats: Repeats = "refuse"
) -> tuple[Project, Imported]:
    """A refusal leaves nothing behind, not even the folder."""
    if is_project(place):
        raise _taken(place)
    with staged_store(place) as aside, closing(Project.create(aside)) as staged:
        apply_task_config(staged, config)
        imported, uid = import_rows(staged, table, id_column, repeats=repeats), staged.about.uid
    project = Project.open(place)
    if project.about.uid != uid:  # another process made one in the meantime
        raise _taken(place)
    return project, imported


def _run(project: Project, table: Table, request: Request, dry_run: bool) -> Imported:
    return run_import(project, table, request, dry_run) if dry_run else import_job(project, table, request).run()


def import_rows(
    project: Project,
    table: Table,
    id_column: str | None = None,
    *,
    repeats: Repeats = "refuse",
    dry_run: bool = False,
    as_is: bool = False,
) -> Imported:
    """Columns of labels are left out, since only an import of ratings is told whose they are.

    An `id_column` of "" says that there is none. `as_is` is for a table that another program has already made rows of.
    """
    layout = project.layout
    table = table if as_is else lines.without_footer(table)
    table = table.with_paths([id_column, layout.id_column, *layout.columns, *columns_with_roles(layout)])
    id_column = _id_column(project, table, id_column, adds_rows=True)
    request, notes = rows_request(project, table, id_column, as_is)
    request = without_spare_paths(table, request, layout)
    imported = _run(project, table, replace(request, repeats=_checked(repeats)), dry_run)
    if not (id_column or layout.columns):
        imported.notes.append("There is no column of ids, such as original_id or id, so rows are numbered from 1.")
    imported.notes.extend(notes)
    return imported


def import_ratings(
    project: Project,
    table: Table,
    rater: Rater | None = None,
    *,
    id_column: str | None = None,
    columns: Mapping[str, str] | None = None,
    reason_column: str | None = None,
    confidence_column: str | None = None,
    cost_column: str | None = None,
    values: Mapping[str, str | None] | None = None,
    repeats: Repeats = "refuse",
    random_sample: bool = False,
    replace: bool = False,
    run: str | None = None,
    dry_run: bool = False,
) -> Imported:
    """Without a `rater`, the table must have a column for each.

    `columns` names the column for each task that has none of its own name, and `values` says what a value stands for.
    """
    tasks, table = project.tasks.all(), lines.without_footer(table)
    named = [id_column, reason_column, confidence_column, cost_column, *(columns or {}).values()]
    table = table.with_paths([*named, getattr(rater, "column", None), *expected_names(project)])
    id_column = _id_column(project, table, id_column, adds_rows=False)
    chosen = {project.tasks.get(task).name: table.column(column) for task, column in (columns or {}).items()}
    shown = shown_columns(table, project.layout)
    figures = [name and table.column(name) for name in (confidence_column, cost_column)]
    free = [name for name in table.columns if name not in (id_column, *figures) and name not in shown]
    names_raters = label_studio.names_raters(table, rater, chosen)
    if names_raters:
        controls = label_studio.label_columns(table, project.layout, tasks, chosen)
        found = [(label.column, label.task, label.rater) for label in controls]
    elif rater is None:
        found = _of_each_rater(project, table, free, chosen)
    else:
        rater = _as_spelt(table, rater)
        own = _of_one_rater(table, tasks, rater, id_column, shown, chosen)
        found = [(own[task.name], task, rater) for task in tasks if task.name in own]
    require_row_reference(table, project.layout, id_column)

    reason_column = reason_column and table.column(reason_column)
    taken, alone = {id_column, *shown, *(column for column, _, _ in found)}, len({who for _, _, who in found}) == 1
    if any(figures) and not alone:
        raise InputError("A column of confidence or cost belongs to one judge. Import each alone, with --judge ID.")
    labels = tuple(
        LabelColumn(column, task, who, reason_column or find_reason_column(table, column, task, taken, alone), *figures)
        for column, task, who in found
    )
    request = Request(
        id_column,
        adds_rows=False,
        labels=labels,
        repeats=_checked(repeats),
        spellings=_spellings({label.task.name: label.task for label in labels}.values(), values or {}),
        random_sample=random_sample,
        replace=replace,
        run=run,
    )
    request = label_studio.with_predictions(table, request) if names_raters else request
    imported = _run(project, table, request, dry_run)
    if rater is None and not names_raters:
        judges = [label.rater.name for label in labels if isinstance(label.rater, ExternalJudge)]
        imported.notes.append(f"Each of {listed((quote(label.column) for label in labels), 12)} is one rater's column.")
        answered = [label.task for label in labels]
        if passed := [c for c in free if c not in taken and fitting_tasks(sample(table.columns[c]), answered)]:
            imported.notes.append(
                f"Not taken for a rater's, by its name: {listed(map(quote, passed), 12)}. "
                "If one is, import it with --annotator NAME --map TASK=COLUMN."
            )
        imported.notes.extend([f"Taken for judges: {listed(map(quote, dict.fromkeys(judges)), 12)}."] * bool(judges))
    imported.notes.extend(_unused(project, table, request))
    return imported


def _id_column(project: Project, table: Table, named: str | None, adds_rows: bool) -> str | None:
    if named is None:
        return find_id_column(table, project.layout, adds_rows)
    return table.column(named) if named else None


def _checked(repeats: Repeats) -> Repeats:
    if repeats not in get_args(Repeats):
        raise InputError(f"Repeats are settled by {', '.join(map(quote, get_args(Repeats)))}, not {quote(repeats)}.")
    return repeats


def _of_each_rater(
    project: Project, table: Table, free: list[str], chosen: Mapping[str, str]
) -> list[tuple[str, Task, Rater]]:
    tasks = project.tasks.all()
    found = stored_task_columns(table, [name for name in free if not find_name(name, project.layout.columns)], tasks)
    found = found or stored_task_columns(table, free, tasks)
    if chosen or not found or any(table.find(task.name) in free for task in tasks):
        raise UnknownRater(f"Nothing says who gave the ratings in {table.name}.")
    for column, own in found.items():
        if len(own.tasks) > 1:
            flag = "--judge" if isinstance(own.rater, ExternalJudge) else "--annotator"
            raise InputError(
                f"The column {quote(column)} may answer {' or '.join(map(quote, own.tasks))}. Import each rater alone, "
                f"as in {flag} {shlex.quote(own.rater.name)} --map {shlex.quote(f'{own.tasks[0]}={column}')}."
            )
    return [(column, project.tasks.get(own.tasks[0]), own.rater) for column, own in found.items()]


def _of_one_rater(
    table: Table, tasks: list[Task], rater: Rater, id_column: str | None, shown: set[str], chosen: dict[str, str]
) -> dict[str, str]:
    """The column for each task that the table answers."""
    named = {task.name: column for task in tasks if (column := table.find(task.name))}
    named = {task: column for task, column in named.items() if column not in (id_column, *chosen.values())}
    if found := {task: column for task, column in named.items() if column not in shown} | chosen or named:
        return found
    raters = stored_task_columns(
        table, [name for name in table.columns if name != id_column and name not in shown], tasks
    )
    name = "" if isinstance(rater, PersonColumn) else rater.name
    own = {column: of for column, of in raters.items() if find_name(name, [column, of.rater.name])}
    if own and all(len(of.tasks) == 1 for of in own.values()):
        return {of.tasks[0]: column for column, of in own.items()}
    wanted = ", ".join(quote(task.name) for task in tasks) or "there are none yet"
    remedy = _near_miss(tasks, table.columns) or " Name one with --map TASK=COLUMN."
    if len(raters) > 1 and not own:
        remedy += f" If {listed(map(quote, raters), 4)} are raters, name no rater, and each column is imported."
    raise InputError(f"{table.name} has no column for any task ({wanted}).{remedy}")


def _spellings(tasks: Collection[Task], values: Mapping[str, str | None]) -> dict[str, dict[str, str]]:
    """Each pair holds for the tasks that its new value is an answer to."""
    pairs = {str(old).strip(): "" if new is None else str(new).strip() for old, new in values.items()}
    for old, new in pairs.items():
        if not any(takes(task, new) for task in tasks):
            answers = "; ".join(f"{quote(task.name)} takes {task.kind.describe()}" for task in tasks)
            raise InputError(f"{quote(old)} cannot stand for {quote(new)}, which is no answer to any task: {answers}.")
    return {task.name: {old: new for old, new in pairs.items() if takes(task, new)} for task in tasks}


def _unused(project: Project, table: Table, request: Request) -> list[str]:
    unused, answered, notes = unused_columns(table, project.layout, request), {c.task.name for c in request.labels}, []
    if lacking := [task for task in project.tasks.all() if task.name not in answered]:
        names = ", ".join(quote(task.name) for task in lacking)
        notes.append(f"{table.name} has no column for {names}.{_near_miss(lacking, unused)}")
    if unused:
        has_reasons = any(label.reason_column for label in request.labels)
        remedy = "" if has_reasons else " If one holds comments, name it with --reason-column."
        for figure in FIGURE_NAMES if all(isinstance(label.rater, ExternalJudge) for label in request.labels) else ():
            if column := find_figure_column(figure, unused):
                remedy += f" For the judge's {figure}, add --{figure}-column {shlex.quote(column)}."
        notes.append(f"Not imported: {listed(map(quote, unused), 12)}.{remedy}")
    return notes


def _near_miss(tasks: Iterable[Task], columns: Collection[str]) -> str:
    for task in tasks:
        if column := nearest(task.name, columns):
            return f" If it is {quote(column)}, add --map {shlex.quote(f'{task.name}={column}')}."
    return ""


def _as_spelt(table: Table, rater: Rater) -> Rater:
    return replace(rater, column=table.column(rater.column)) if isinstance(rater, PersonColumn) else rater
