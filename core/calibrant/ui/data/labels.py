"""A line for each label column: its task, stored or proposed, and its annotator."""

from collections.abc import Collection

import streamlit as st

from calibrant.exchange.importing import LabelColumn, Person, PersonColumn, Rater
from calibrant.exchange.importing.by_name import find_reason_column
from calibrant.exchange.importing.guessing import annotator_name_for, propose_kind, task_name_for
from calibrant.names import find_name, quote
from calibrant.tasks import Task, Text
from calibrant.ui.data.form import Form, remembered
from calibrant.ui.tasks.kinds import describe, kind_fields
from calibrant.ui.text import md


def label_fields(
    form: Form, columns: list[str], rater: Rater | None, shown: Collection[str], key: str
) -> tuple[LabelColumn, ...]:
    """Without a `rater`, each column's annotator is asked for. `shown` holds the inputs and outputs."""
    tasks = {task.name: task for task in form.tasks}
    names: dict[str, str] = {}
    raters, places = {}, {}
    for column in columns:
        task_place, rater_place, places[column] = st.columns([1, 1, 1.4], vertical_alignment="bottom")
        with task_place:
            names[column] = _task_field(form, column, [*tasks, *names.values()], key)
        with rater_place:
            raters[column] = _rater_field(form, column, rater, key)
    for column, name in names.items():
        if name not in tasks:
            with places[column]:
                tasks[name] = _proposed_task(form, name, [other for other in columns if names[other] == name], key)

    one_rater = len(set(raters.values())) == 1  # or nothing tells whose the comments are
    return tuple(
        LabelColumn(
            column,
            tasks[name],
            raters[column],
            find_reason_column(form.table, tasks[name], {*columns, *shown}) if one_rater else None,
        )
        for column, name in names.items()
    )


def _task_field(form: Form, column: str, known: list[str], key: str) -> str:
    name = st.selectbox(
        f"Task for {md(column)}",
        list(dict.fromkeys([task_name_for(column, form.table, form.tasks), *known, column])),
        accept_new_options=True,
        help="Pick a task, or type the name of a new one.",
        key=f"{key}:task:{column}",
    )
    return find_name(name, known) or name.strip()


def _rater_field(form: Form, column: str, rater: Rater | None, key: str) -> Rater:
    label = f"Annotator of {md(column)}"
    if isinstance(rater, PersonColumn):
        st.caption(md(f"Each line's annotator is named in {quote(rater.column)}."))
    return rater or Person(st.text_input(label, annotator_name_for(column, form.table), key=f"{key}:by:{column}"))


def _proposed_task(form: Form, name: str, columns: list[str], key: str) -> Task:
    cells = (cell for column in columns for cell in form.table.columns[column])
    proposal = remembered(f"kind:{columns}", form.key, lambda: propose_kind(cells))
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        summary = st.empty()
        with st.popover("Change", key=f"{key}:change:{name}"):
            make_kind = kind_fields(f"{key}:{columns}", proposal)
    kind = make_kind()
    summary.caption(f"New {kind.title} task. {md(describe(kind))}")
    return Task(name=name, kind=kind, required=not isinstance(kind, Text))
