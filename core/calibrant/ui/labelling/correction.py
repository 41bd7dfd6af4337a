"""Confirming or correcting a judge's answer, under wherever it is shown."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from calibrant.annotation.corrections import correct
from calibrant.annotation.labels import own_labels
from calibrant.models import Annotator
from calibrant.names import quote
from calibrant.store import Project
from calibrant.tasks import Answer, Task
from calibrant.ui.context import redraw, viewer
from calibrant.ui.labelling.answers import answer_input
from calibrant.ui.labelling.names import name_form
from calibrant.ui.text import md, refusals


class _Word(NamedTuple):
    value: str
    reason: str


def correction_control(project: Project, task: Task, row: int, judge_value: str | None, key: str) -> None:
    """`judge_value` is the judge's answer in its stored form, or None where it failed."""
    key = f"correction:{key}:{row}"
    person = viewer(project)
    with st.container(horizontal=True, vertical_alignment="center"):
        if person is None:
            with st.popover("Confirm or correct…", icon=":material/rule:", key=f"{key}:ask"):
                if name_form(project, "Continue", f"{key}:name"):
                    st.rerun()
            return

        last, given = _last_word(project, person, task, row), None
        if judge_value is not None and last is None:  # one click must not replace a correction and its reason
            confirm = md(f"Confirm {quote(task.show(judge_value), 24)}")
            if st.button(confirm, f"{key}:confirm", icon=":material/check:"):
                given = task.decode(judge_value), ""
        label = "Change…" if last else "Correct…"
        with st.popover(label, icon=":material/edit:", key=f"{key}:open", on_change="rerun"):
            given = _correction_form(person, task, last, key) or given
        if given:
            with refusals():
                correct(project, person, task, row, *given)
                redraw()
        if last:
            said = "confirmed this" if last.value == judge_value else f"corrected this to {task.show(last.value)}"
            st.caption(md(f"{person.name} {said}{f': {last.reason}' if last.reason else '.'}"))


def _correction_form(person: Annotator, task: Task, last: _Word | None, key: str) -> tuple[Answer, str] | None:
    """The answer and the reason, once they are saved."""
    answer = answer_input(task, key, task.decode(last.value) if last else None)
    hint = "Aligned judges learn from this, unless the row is sealed"
    why = st.text_input("Why?", last.reason if last else "", key=f"{key}:why", placeholder=hint, width=420)
    close = partial(st.session_state.update, {f"{key}:open": False})
    saved = st.button(f"Save as {md(person.name)}", f"{key}:save", type="primary", on_click=close)
    if saved and answer is None:
        st.toast("Nothing was saved. Give the right answer first.", icon=":material/error:")
    return (answer, why) if saved and answer is not None else None


def _last_word(project: Project, person: Annotator, task: Task, row: int) -> _Word | None:
    """Their label, if they gave it in view of other answers."""
    label = own_labels(project, person, [row])[row].get(task.id)
    return _Word(label.value, label.reason or "") if label and label.value is not None and not label.blind else None
