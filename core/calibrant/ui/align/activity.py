"""Builds as they go, and those that did not finish."""

from contextlib import suppress

import streamlit as st

from calibrant.alignment.build import align_jobs, build_job, check_job, is_busy, resumed
from calibrant.alignment.report import Report
from calibrant.jobs import BusyError
from calibrant.models import JudgeVersion
from calibrant.models.alignments import Order
from calibrant.models.jobs import JobRecord
from calibrant.names import counted
from calibrant.store import Project
from calibrant.ui.jobs import await_job, awaited, jobs_section
from calibrant.ui.text import refusals


def start_build(project: Project, order: Order) -> None:
    with refusals(), suppress(BusyError):  # a second click, or a second tab, is shown the job that is under way
        await_job("build", build_job(project, order))


def analyze(version: JudgeVersion) -> None:
    """Opens Analyze Eval on this version. It must be called before the tabs are drawn."""
    st.session_state["tab"] = "Analyze Eval"
    st.query_params.update(judge=version.judge, version=str(version.number))


def check_button(report: Report) -> None:
    project, version, rows = report.project, report.version, report.unchecked
    asks = "Its members are asked for the answers that they lack." if version.spec.members else None
    if rows and st.button(
        f"Score version {version.number} on {counted(rows, 'labelled row')} that it has not met",
        help="A row takes one call, and a sealed row at most two." if version.spec.calls_model else asks,
        disabled=is_busy(project, report.task.id, type(version.spec)),
    ):
        with suppress(BusyError):
            check_job(project, version).start()
        st.rerun()


def activity_section(project: Project) -> None:
    def resume(record: JobRecord) -> None:
        await_job(record.kind, resumed(project, record))

    jobs_section(project, lambda: align_jobs(project), resume=resume)
    if built := awaited(project, "build"):
        analyze(built)
