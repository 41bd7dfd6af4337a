"""Confirming or correcting a judge's answer, under wherever it is shown."""

import streamlit as st

from calibrant.annotation.corrections import correct
from calibrant.annotation.labels import own_labels
from calibrant.models import Annotator
from calibrant.store import Project
from calibrant.tasks import Task
from calibrant.ui.context import viewer
from calibrant.ui.labelling.answers import answer_input
from calibrant.ui.labelling.names import name_form
from calibrant.ui.text import md, refusals


@st.fragment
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
        if judge_value is not None and st.button("Confirm", icon=":material/check:", key=f"{key}:confirm"):
            with refusals():
                correct(project, person, task, row, task.decode(judge_value))
        with st.popover("Correct…", icon=":material/edit:", key=f"{key}:open"):
            _correction_form(project, person, task, row, key)
        _last_word(project, person, task, row, judge_value)


def _correction_form(project: Project, person: Annotator, task: Task, row: int, key: str) -> None:
    answer = answer_input(task, key)
    why = st.text_input(
        "Why?", key=f"{key}:why", placeholder="Aligned judges learn from this, unless the row is sealed", width=420
    )
    if st.button(f"Save as {md(person.name)}", type="primary", key=f"{key}:save"):
        if answer is None:
            st.error("Give the right answer first.")
            return
        with refusals():
            correct(project, person, task, row, answer, why)
            st.success("Saved.")


def _last_word(project: Project, person: Annotator, task: Task, row: int, judge_value: str | None) -> None:
    label = own_labels(project, person, [row])[row].get(task.id)
    if label and label.value is not None and not label.blind:
        said = "confirmed this" if label.value == judge_value else f"corrected this to {task.show(label.value)}"
        st.caption(md(f"{person.name} {said}{f': {label.reason}' if label.reason else '.'}"))
