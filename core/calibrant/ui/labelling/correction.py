"""Confirming or correcting a judge's answer, under wherever it is shown."""

import streamlit as st

from calibrant.annotation.corrections import Word, correct, last_word
from calibrant.models import Annotator
from calibrant.names import quote
from calibrant.store import Project
from calibrant.tasks import Answer, Task
from calibrant.ui.context import redraw, viewer
from calibrant.ui.kinds import answer_input
from calibrant.ui.labelling.names import ask_name
from calibrant.ui.text import md, refusals


def correction_control(project: Project, task: Task, row: int, judge_value: str | None, key: str) -> None:
    """`judge_value` is the judge's answer in its stored form, or None where it failed.

    The form opens in the flow of the page: one that floats would cover the row that it is about.
    """
    key = f"correction:{key}:{row}"
    person = viewer(project)
    last = last_word(project, person, task, row) if person else None
    with st.container():
        if not st.session_state.get(f"{key}:open"):
            given = _buttons(person, task, judge_value, last, key)
        elif person is None:
            given = None
            if ask_name(project, "Continue", f"{key}:name"):
                st.rerun()
        else:
            given = _correction_form(person, task, last, key)
        if person and given:
            with refusals():
                correct(project, person, task, row, *given)
                _set_open(key, False)
                redraw()


def _set_open(key: str, is_open: bool) -> None:
    st.session_state[f"{key}:open"] = is_open


def _buttons(
    person: Annotator | None, task: Task, judge_value: str | None, last: Word | None, key: str
) -> tuple[Answer, str] | None:
    """The judge's answer, once it is confirmed."""
    given = None
    with st.container(horizontal=True, vertical_alignment="center"):
        if person and judge_value is not None and last is None:  # one click must not replace a correction
            confirm = md(f"Confirm {quote(task.show(judge_value), 24)}")
            if st.button(confirm, f"{key}:confirm", icon=":material/check:"):
                given = task.decode(judge_value), ""
        label = "Change…" if last else "Correct…" if person else "Confirm or correct…"
        st.button(label, f"{key}:edit", icon=":material/edit:", on_click=_set_open, args=(key, True))
        if person and last:
            said = "confirmed this" if last.value == judge_value else f"corrected this to {task.show(last.value)}"
            st.caption(md(f"{person.name} {said}{f': {last.reason}' if last.reason else '.'}"))
    return given


def _correction_form(person: Annotator, task: Task, last: Word | None, key: str) -> tuple[Answer, str] | None:
    """The answer and the reason, once they are saved."""
    with st.container(border=True):
        answer = answer_input(task, key, task.decode(last.value) if last else None)
        hint = "Aligned judges learn from this, unless the row is sealed"
        why = st.text_input("Why?", last.reason if last else "", key=f"{key}:why", placeholder=hint)
        with st.container(horizontal=True):
            saved = st.button(f"Save as {md(person.name)}", f"{key}:save", type="primary")
            st.button("Cancel", f"{key}:cancel", on_click=_set_open, args=(key, False))
        if saved and answer is None:
            st.error("Give the right answer first.")
    return (answer, why) if saved and answer is not None else None
