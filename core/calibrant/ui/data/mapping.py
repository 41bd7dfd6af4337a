"""The forms that say what an uploaded file's columns mean."""

from collections.abc import Sequence

import streamlit as st

from calibrant.errors import InputError
from calibrant.importing import Request
from calibrant.importing.guessing import Guess
from calibrant.importing.label_columns import other_labels
from calibrant.importing.naming import require_row_reference, shown_columns, unused_columns
from calibrant.models import Layout
from calibrant.names import find_name, listed, quote
from calibrant.projects.columns import columns_with_roles
from calibrant.ui.data import roles
from calibrant.ui.data.form import Form
from calibrant.ui.data.labels import label_fields
from calibrant.ui.text import md

ANNOTATED, FULL, RATINGS = "Rows with one annotation", "Rows, any columns", "Ratings of stored rows"


def choose_path(form: Form) -> str:
    guess, has_rows = form.guess(), bool(form.layout.columns)
    if has_rows and not guess.holds_rows and guess.labels:
        start = RATINGS
    else:
        start = ANNOTATED if len(guess.labels) == len(guess.outputs) == 1 else FULL
    paths = [ANNOTATED, FULL, *[RATINGS] * has_rows]
    return st.segmented_control(
        "This file holds", paths, default=start, required=True, key=f"{form.key}:path", label_visibility="collapsed"
    )


def annotated_form(form: Form) -> Request:
    """The short path: any inputs, one output, one annotation."""
    guess, key = form.guess(), f"{form.key}:short"
    with st.container(horizontal=True):
        layout = _roles_fields(form, key, one_output=True)
        column = st.selectbox(
            "Annotation", form.columns, _place(form, guess.labels), help="People's labels.", key=f"{key}:annotation"
        )
        id_column = _id_field(form, guess, key)
    layout = _with_chats(layout, guess, key)
    if column is None:
        raise InputError("Choose the column that holds the annotation.")
    labels = label_fields(form, guess, [column], id_column, _shown(form, layout), key)
    left_out = other_labels(form.table, form.tasks, guess, labels)
    if left_out and not form.layout.columns:
        st.caption(md(f'Left out: {", ".join(left_out)}. "{FULL}" imports several label columns at once.'))
    return Request(
        id_column, adds_rows=True, roles=layout, labels=labels, left_out=tuple(left_out), lines_by=guess.lines_by
    )


def full_form(form: Form) -> Request:
    guess, key = form.guess(), f"{form.key}:full"
    with st.container(horizontal=True):
        layout = _roles_fields(form, key, one_output=False)
        columns = _labels_field(form, guess, key)
    with st.container(horizontal=True):
        id_column = _id_field(form, guess, key)
        if layout:
            layout = layout.replace(group_column=roles.group_field(form.columns, None, key))
        hint = "Columns without a role are stored as metadata, for slices and samples, unless they are left out."
        left_out = st.multiselect("Leave out", form.columns, help=hint, placeholder="None", key=f"{key}:left out")
    layout = _with_chats(layout, guess, key)
    labels = label_fields(form, guess, columns, id_column, _shown(form, layout), key)
    if others := other_labels(form.table, form.tasks, guess, labels):
        st.caption(md(f"Left out, since labels are never stored with the rows: {', '.join(others)}."))
    lines_by = guess.lines_by if labels else None
    return Request(
        id_column, adds_rows=True, roles=layout, labels=labels, left_out=(*left_out, *others), lines_by=lines_by
    )


def ratings_form(form: Form) -> Request:
    guess, key = form.guess(adds_rows=False), f"{form.key}:ratings"
    with st.container(horizontal=True):
        columns = _labels_field(form, guess, key)
        id_column = _id_field(form, guess, key, "By content")
    require_row_reference(form.table, form.layout, id_column)
    if not columns:
        raise InputError("Choose the columns that hold the ratings.")
    labels = label_fields(form, guess, columns, id_column, _shown(form, None), key)
    request = Request(id_column, adds_rows=False, labels=labels)
    if unused := unused_columns(form.table, form.layout, request):
        st.caption(md(f"Not imported: {listed(map(quote, unused), 12)}."))
    return request


def _roles_fields(form: Form, key: str, one_output: bool) -> Layout | None:
    """None where the project already has its inputs and outputs."""
    if form.layout.outputs:
        _match_stored_columns(form)
        return None
    guess = form.guess()
    inputs = roles.inputs_field(form.columns, guess.inputs, key)
    if not one_output:
        return Layout(inputs=inputs, outputs=roles.outputs_field(form.columns, guess.outputs, key))
    output = st.selectbox("Output", form.columns, _place(form, guess.outputs), help="What is judged.", key=key)
    return Layout(inputs=inputs, outputs=(output,) if output else ())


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


def _shown(form: Form, layout: Layout | None) -> set[str]:
    return shown_columns(form.table, layout or form.layout)
