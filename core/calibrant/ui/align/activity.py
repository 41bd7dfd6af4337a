"""Builds as they go, and those that did not finish."""

import streamlit as st

from calibrant.alignment.checking import unchecked_rows
from calibrant.alignment.jobs import Bench
from calibrant.alignment.judges import SUFFIXES, aligned_judge
from calibrant.alignment.report import Report
from calibrant.models import JudgeVersion
from calibrant.models.alignments import Order
from calibrant.names import counted
from calibrant.store import Project
from calibrant.tasks import Task
from calibrant.ui.context import cached, visitor
from calibrant.ui.text import md

AWAITED = "align:awaited"
"""The build that this session began, whose result it is taken to."""


def start_build(project: Project, order: Order) -> None:
    st.session_state[AWAITED] = Bench(project, order.task, order.kind).start_build(order)


def analyze(version: JudgeVersion) -> None:
    """Opens Analyze Eval on this version. It must be called before the tabs are drawn."""
    st.session_state["tab"] = "Analyze Eval"
    st.query_params.update(judge=version.judge, version=str(version.number))


def check_button(report: Report) -> None:
    project, version = report.project, report.version
    if rows := cached(project, ("unchecked", version.id), lambda: len(unchecked_rows(project, version))):
        bench = Bench(project, report.task.id, version.spec.kind)
        if st.button(
            f"Score version {version.number} on {counted(rows, 'labelled row')} that it has not met",
            help="A row takes one call, and a sealed row at most two." if version.spec.kind == "llm" else None,
            disabled=bench.busy,
        ):
            bench.start_check(version)
            st.rerun()


def activity_section(project: Project, tasks: list[Task]) -> None:
    if (job := st.session_state.get(AWAITED)) and not job.is_alive():
        del st.session_state[AWAITED]
        if job.built and job.effort.project.folder == project.folder:
            analyze(job.built)
    for task in tasks:
        for kind in SUFFIXES:
            bench = Bench(project, task.id, kind)
            if bench.busy:
                _watch(bench, _name(project, task, kind))
            elif trouble := bench.trouble:
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.warning(f"**{_name(project, task, kind)}**: {md(trouble.cause)}", icon=":material/pause_circle:")
                    if trouble.order:
                        again = (project, trouble.order)
                        st.button(
                            "Resume", f"resume:{task.id}:{kind}", type="primary", on_click=start_build, args=again
                        )
                    st.button("Dismiss", f"dismiss:{task.id}:{kind}", on_click=bench.dismiss)


def _name(project: Project, task: Task, kind: str) -> str:
    judge = aligned_judge(project, task, kind)
    return md(judge.id if judge else f"{task.name} ({SUFFIXES[kind]})")


@st.fragment(run_every=0.5)
def _watch(bench: Bench, name: str) -> None:
    visitor()
    if not bench.busy:
        st.rerun()
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        if (job := bench.job) is None:
            st.markdown(f"**{name}** is being built by another process.")
            return
        step, stopping = job.step, job.effort.stop.is_set()
        doing = "Stopping, once the calls in flight are in" if stopping else step.doing
        count = f": {step.done:,} of {step.total:,}" if step.total else "…"
        st.progress(step.done / max(step.total, 1), f"**{name}** · {doing}{count}")
        key = f"stop:{bench.task}:{bench.kind}"
        st.button("Stop", key, icon=":material/stop:", on_click=job.effort.stop.set, disabled=stopping)
