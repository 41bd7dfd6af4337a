"""Create: a card for each task that can be aligned."""

import streamlit as st

from calibrant.alignment.build import is_busy
from calibrant.alignment.judges import aligned_judges
from calibrant.alignment.planning import FEWEST_ROWS, can_start_from
from calibrant.alignment.teaching import labelled_rows
from calibrant.models import LlmSpec, LocalSpec
from calibrant.models.alignments import Order
from calibrant.names import counted
from calibrant.store import Project
from calibrant.tasks import Task
from calibrant.ui.align.activity import analyze, start_build
from calibrant.ui.align.starting import from_a_judge, from_a_model
from calibrant.ui.combining import combine_button
from calibrant.ui.context import page_link
from calibrant.ui.text import md

ACROSS = 2


def create_section(project: Project, tasks: list[Task]) -> None:
    st.markdown(
        "Build a judge that grades as your labels do, and see what it gains on rows that it never saw. "
        "**Give each task one failure mode.** “Is a fact invented?” aligns better than “Is it good?”, and its "
        "answer says what to mend."
    )
    st.caption(
        "No key? A local eval needs none. It is built in seconds on this machine's CPU, from a small embedding model "
        "that downloads once (23 MB)."
    )
    for start in range(0, len(tasks), ACROSS):
        for column, task in zip(st.columns(ACROSS), tasks[start : start + ACROSS], strict=False):
            with column.container(border=True, height="stretch", gap="xsmall", key=f"card-{task.id}"):
                _card(project, task)


def _card(project: Project, task: Task) -> None:
    labelled = len(labelled_rows(project, task))
    st.subheader(md(task.name), anchor=False)
    st.caption(md(f"{task.kind.title.capitalize()} task. {task.kind.summary()}"))
    if labelled < FEWEST_ROWS:
        st.progress(labelled / FEWEST_ROWS, f"{labelled} of the {FEWEST_ROWS} labelled rows that it needs")
        with st.container(horizontal=True):
            page_link("annotate", "Label more", ":material/edit_note:")
            page_link("data", "Upload an annotated CSV", ":material/upload:", tab="Upload")
        return
    st.markdown(f"**{counted(labelled, 'labelled row')}**")
    with st.container(horizontal=True):
        llm_busy, local_busy = (is_busy(project, task.id, kind) for kind in (LlmSpec, LocalSpec))
        if st.button("Create LLM Eval", f"llm:{task.id}", type="primary", disabled=llm_busy):
            from_a_model(project, task)
        own = [judge for judge in project.judges.all() if can_start_from(project, judge, task)]
        if own and st.button("Improve my judge", f"from:{task.id}", disabled=llm_busy):
            from_a_judge(project, task, own)
        order = (project, Order(task=task.id))
        st.button("Create local eval", f"local:{task.id}", on_click=start_build, args=order, disabled=local_busy)
        combine_button(project, task)
    for judge in aligned_judges(project, task):
        label = f"Analyze {md(judge.id)}, version {judge.version.number}"
        st.button(
            label,
            f"analyze:{judge.rater}",
            on_click=analyze,
            args=(judge.version,),
            type="tertiary",
            icon=":material/arrow_forward:",
        )
