"""Create: a card for each task that can be aligned."""

import streamlit as st

from calibrant.alignment.build import is_busy, job_on
from calibrant.alignment.cost import cost_sentence
from calibrant.alignment.judges import aligned_judge, aligned_judges
from calibrant.alignment.planning import FEWEST_ROWS, plan
from calibrant.alignment.teaching import labelled_rows
from calibrant.jobs import ending
from calibrant.judging.consent import consent_needed
from calibrant.models import LlmSpec, LocalSpec
from calibrant.models.alignments import Order
from calibrant.names import counted
from calibrant.store import Depends, Project
from calibrant.tasks import Task
from calibrant.ui.align.activity import analyze, start_build
from calibrant.ui.context import cached, page_link, visitor
from calibrant.ui.judges.model_picker import ModelChoice, pick_model
from calibrant.ui.text import md, refusals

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
    labelled = cached(
        project, ("labelled rows", task.id), lambda: len(labelled_rows(project, task)), Depends("labels", task=task.id)
    )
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
            _order_form(project, task)
        order = (project, Order(task=task.id))
        st.button("Create local eval", f"local:{task.id}", on_click=start_build, args=order, disabled=local_busy)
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


@st.dialog("Create LLM Eval", width="large")
def _order_form(project: Project, task: Task) -> None:
    visitor()
    st.markdown(
        f"The model answers **{md(task.name)}** with a plain prompt, with labelled examples, and with guidelines that "
        "it writes from its mistakes. The best of these is then scored on sealed rows."
    )
    usable = (judge for judge in project.judges.all() if judge.version.spec.calls_model and not consent_needed(judge))
    earlier = aligned_judge(project, task, LlmSpec) or next(usable, None)
    start = None
    if (last := job_on(project, task.id, LlmSpec)) and last.kind == "build" and last.state != "running":
        tried = Order(**last.order)  # so that it can be mended
        start = ModelChoice(tried.llm_client, tried.model, tried.api_base, tried.api_key_env)
        st.warning(md(f"The last build did not finish. {ending(last)}"))
    elif earlier and isinstance(spec := earlier.version.spec, LlmSpec):
        start = ModelChoice(spec.llm_client, spec.model, spec.api_base, earlier.connection.api_key_env)
    choice = pick_model(f"align:{task.id}", start)
    with refusals():
        order = None if choice is None else Order(task=task.id, **choice._asdict())
        if order is None:
            st.caption("Name a model to see the expected cost.")
        else:
            with st.spinner("Working out the cost…"):
                cost, sealing = expected(project, order)
            st.info(md(cost), icon=":material/payments:")
            st.caption(md(sealing))
        if st.button("Create", type="primary", disabled=order is None) and order:
            start_build(project, order)
            st.rerun()


def expected(project: Project, order: Order) -> tuple[str, str]:
    """The cost of a build, and how it seals rows."""

    def work_out() -> tuple[str, str]:
        planned = plan(project, order)
        return cost_sentence(project, planned), planned.sealing.describe()

    return cached(project, ("expected", order), work_out, Depends("labels", "answers", "calls"))
