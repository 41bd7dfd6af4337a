"""The forms that say what an uploaded file's columns mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from calibrant.errors import InputError
from calibrant.exchange.columns import columns_with_roles
from calibrant.exchange.importing import ExternalJudge, LabelColumn, Person, PersonColumn, Rater, Request
from calibrant.exchange.importing.by_name import find_reason_column, require_row_reference
from calibrant.exchange.importing.guessing import (
    Guess,
    annotator_name_for,
    guess_columns,
    propose_kind,
    siblings,
    task_name_for,
)
from calibrant.files import Table
from calibrant.models import Layout
from calibrant.names import find_name, quote
from calibrant.store import Project
from calibrant.tasks import Task
from calibrant.ui.data import roles
from calibrant.ui.data.memory import remembered
from calibrant.ui.tasks.kinds import describe, kind_fields
from calibrant.ui.text import md

ANNOTATED, FULL, RATINGS = "Rows with one annotation", "Rows, any columns", "Ratings of stored rows"


@dataclass
class Form:
    project: Project
    table: Table
    key: str

    @cached_property
    def tasks(self) -> list[Task]:
        return self.project.tasks.all()

    @cached_property
    def layout(self) -> Layout:
        return self.project.layout

    @property
    def columns(self) -> list[str]:
        return list(self.table.columns)

    def guess(self, adds_rows: bool = True) -> Guess:
        basis = (self.key, self.columns, self.layout, self.tasks)
        return remembered(
            f"guess:{adds_rows}", basis, lambda: guess_columns(self.table, self.layout, self.tasks, adds_rows)
        )


def choose_path(form: Form) -> str:
    guess, has_rows = form.guess(), bool(form.layout.columns)
    about_stored_rows = not guess.outputs and form.guess(adds_rows=False).labels
    if has_rows and about_stored_rows:
        start = RATINGS
    else:
        several_tasks = (
            sum(find_name(name, [task.name for task in form.tasks]) is not None for name in guess.labels) > 1
        )
        start = ANNOTATED if guess.labels and len(guess.outputs) == 1 and not several_tasks else FULL
    paths = [ANNOTATED, FULL, *[RATINGS] * has_rows]
    return st.segmented_control(
        "This file holds", paths, default=start, required=True, key=f"{form.key}:path", label_visibility="collapsed"
    )


def annotated_form(form: Form) -> Request:
    """The short path: any inputs, one output, one annotation."""
    guess, key = form.guess(), f"{form.key}:short"
    with st.container(horizontal=True):
        layout = None
        if form.layout.outputs:
            _match_stored_columns(form)
        else:
            inputs = roles.inputs_field(form.columns, guess.inputs, key)
            output = st.selectbox("Output", form.columns, _place(form, guess.outputs), help="What is judged.", key=key)
            layout = Layout(inputs=inputs, outputs=(output,) if output else ())
        column = st.selectbox(
            "Annotation", form.columns, _place(form, guess.labels), help="People's labels.", key=f"{key}:annotation"
        )
        id_column = _id_field(form, guess, key)
    layout = _with_chats(layout, guess, key)
    if column is None:
        raise InputError("Choose the column that holds the annotation.")
    rater = PersonColumn(guess.annotator_column) if guess.annotator_column else None
    labels = _label_fields(form, [column], rater, key)
    # Other people's labels, and those of an earlier upload, must not end up among the rows' cells.
    others = [name for name in guess.labels if name != column and _answers_a_task(form, name, labels)]
    if fellows := siblings(column, form.table):
        st.caption(md(f'{", ".join(map(quote, fellows))}: left out. "{FULL}" imports several annotators at once.'))
    return Request(id_column, adds_rows=True, roles=layout, labels=labels, left_out=(*others, *fellows))


def full_form(form: Form) -> Request:
    guess, key = form.guess(), f"{form.key}:full"
    with st.container(horizontal=True):
        layout = None
        if form.layout.outputs:
            _match_stored_columns(form)
        else:
            inputs = roles.inputs_field(form.columns, guess.inputs, key)
            layout = Layout(inputs=inputs, outputs=roles.outputs_field(form.columns, guess.outputs, key))
        columns = _labels_field(form, guess, key)
    with st.container(horizontal=True):
        id_column = _id_field(form, guess, key)
        hint = "Where each line of the file names who gave its labels."
        annotators = roles.optional_column("Annotator column", form.columns, guess.annotator_column, key, hint, "None")
        if layout:
            layout = layout.replace(group_column=roles.group_field(form.columns, None, key))
        hint = "Columns without a role are stored as metadata, for slices and samples, unless they are left out."
        left_out = st.multiselect("Leave out", form.columns, help=hint, placeholder="None", key=f"{key}:left out")
    layout = _with_chats(layout, guess, key)
    labels = _label_fields(form, columns, PersonColumn(annotators) if annotators else None, key)
    left_out += [name for name in guess.labels if _answers_a_task(form, name, labels)]
    return Request(id_column, adds_rows=True, roles=layout, labels=labels, left_out=tuple(left_out))


def ratings_form(form: Form) -> Request:
    guess, key = form.guess(adds_rows=False), f"{form.key}:ratings"
    givers = ["One person", "People named in a column", "A judge"]
    giver = st.radio("Given by", givers, int(bool(guess.annotator_column)), horizontal=True, key=f"{key}:giver")
    with st.container(horizontal=True):
        stem = annotator_name_for("", form.table)
        rater: Rater | None = None
        if giver == givers[1]:
            rater = PersonColumn(st.selectbox("Annotator column", form.columns, _place(form, [guess.annotator_column])))
        elif giver == givers[2]:
            rater = ExternalJudge(st.text_input("Judge's id", stem, key=f"{key}:judge").strip())
        columns = _labels_field(form, guess, key)
        id_column = _id_field(form, guess, key, "By content")
    require_row_reference(form.table, form.layout, id_column)
    if not columns or (isinstance(rater, PersonColumn) and not rater.column):
        raise InputError(f"Choose the {'annotator column' if columns else 'columns that hold the ratings'}.")
    return Request(id_column, adds_rows=False, labels=_label_fields(form, columns, rater, key))


def _place(form: Form, names: Sequence[str | None]) -> int | None:
    return next((form.columns.index(name) for name in names if name in form.columns), None)


def _id_field(form: Form, guess: Guess, key: str, placeholder: str = "Number the rows") -> str | None:
    hint = "Without an id, rows that are already stored are recognised by their content."
    return roles.optional_column("Id", form.columns, guess.id_column, key, hint, placeholder)


def _labels_field(form: Form, guess: Guess, key: str) -> list[str]:
    hint = "These become ratings. Neither annotators nor judges see them."
    return st.multiselect(
        "Label columns", form.columns, guess.labels, help=hint, placeholder="None", key=f"{key}:labels"
    )


def _with_chats(layout: Layout | None, guess: Guess, key: str) -> Layout | None:
    return layout and layout.replace(split_chats=roles.chat_fields(layout.outputs, guess.chats, (), key))


def _match_stored_columns(form: Form) -> None:
    """Asks for each of the project's inputs and outputs that the file calls something else."""
    spare = [name for name in form.columns if not find_name(name, form.layout.columns)]
    missing = [name for name in columns_with_roles(form.layout) if not form.table.find(name)]
    chosen = {
        st.selectbox(f"Column for {md(name)}", spare, None, key=f"{form.key}:for:{name}"): name for name in missing
    }
    form.table = form.table.renamed({source: name for source, name in chosen.items() if source})


def _answers_a_task(form: Form, column: str, labels: Sequence[LabelColumn]) -> bool:
    tasks = [*form.tasks, *(label.task for label in labels)]
    return task_name_for(column, form.table, tasks) in [task.name for task in tasks]


def _label_fields(form: Form, columns: list[str], rater: Rater | None, key: str) -> tuple[LabelColumn, ...]:
    """A line for each label column: its task, and without a `rater` its annotator."""
    stored = {task.name: task for task in form.tasks}
    chosen: dict[str, tuple[str, Rater]] = {}
    tasks: dict[str, Task] = {}
    slots = {}
    for column in columns:
        guessed = task_name_for(column, form.table, form.tasks)
        task_place, rater_place, slots[column] = st.columns([1, 1, 1.4], vertical_alignment="bottom")
        name = task_place.selectbox(
            f"Task for {md(column)}",
            list(dict.fromkeys([guessed, *stored, *tasks])),
            accept_new_options=True,
            help="Pick a task, or type the name of a new one.",
            key=f"{key}:task:{column}",
        )
        name = find_name(name, [*stored, *(other for other, _ in chosen.values())]) or name
        start, label = annotator_name_for(column, form.table), f"Annotator of {md(column)}"
        if isinstance(rater, PersonColumn):
            rater_place.text_input(label, f"Named in {quote(rater.column)}", disabled=True)
        chosen[column] = name, rater or Person(rater_place.text_input(label, start, key=f"{key}:by:{column}"))
    for column, (name, _) in chosen.items():
        if name not in tasks:
            with slots[column]:
                sharing = [other for other in columns if chosen[other][0] == name]
                tasks[name] = stored.get(name) or _proposed_task(form, name, sharing, key)
    taken = {column: column for column in [*columns, *columns_with_roles(form.layout)]}
    return tuple(
        LabelColumn(column, tasks[name], who, find_reason_column(form.table, tasks[name], taken))
        for column, (name, who) in chosen.items()
    )


def _proposed_task(form: Form, name: str, columns: list[str], key: str) -> Task:
    cells = (cell for column in columns for cell in form.table.columns[column])
    proposal = remembered(f"kind:{columns}", form.key, lambda: propose_kind(cells))
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        summary = st.empty()
        with st.popover("Change", key=f"{key}:change:{name}"):
            kind = kind_fields(f"{key}:{columns}", proposal)
    task = Task(name=name, kind=kind())
    summary.caption(f"New {task.kind.title} task. {md(describe(task.kind))}")
    return task.model_copy(update={"required": task.kind.type != "text"})
