"""Versions: every one that was built, a comparison of any two, and the way back."""

import streamlit as st

from calibrant.alignment.history import describe, prompt_difference, score_difference
from calibrant.alignment.judges import usable_versions
from calibrant.alignment.report import Report
from calibrant.judging.roster import use_version
from calibrant.models import Judge, JudgeVersion
from calibrant.projects.sealing import SEALED_SHARE
from calibrant.report.alignment import versions_table
from calibrant.store import Depends, Project
from calibrant.tasks import Task
from calibrant.ui.agreement.tables import show_table
from calibrant.ui.align.activity import check_button
from calibrant.ui.context import cached, page_link
from calibrant.ui.text import md


def report_of(project: Project, version: JudgeVersion) -> Report:
    return cached(
        project,
        ("alignment", version.id),
        lambda: Report(project, version),
        Depends("labels", "answers", task=version.tasks[0].id),
    )


def versions_section(project: Project, judge: Judge, task: Task) -> None:
    reports = {version.number: report_of(project, version) for version in usable_versions(project, judge, task)}
    current = reports[judge.version.number]
    show_table(versions_table(list(reports.values())))
    st.caption(current.tried_note)
    if others := [number for number in reports if number != judge.version.number]:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            label = f"Compare version {judge.version.number} with"
            other = reports[st.selectbox(label, others, format_func="Version {}".format, width=220)]
            verb = "Roll back to" if other.version.number < judge.version.number else "Use"
            st.button(f"{verb} version {other.version.number}", on_click=use_version, args=(project, other.version))
        older, newer = sorted((current, other), key=lambda report: report.version.number)
        st.markdown(md(score_difference(newer, older).told(counting=SEALED_SHARE)))
        check_button(newer)
        check_button(older)
        st.caption(f"From version {older.version.number} (−) to version {newer.version.number} (+):")
        st.code(prompt_difference(older.version, newer.version), "diff", wrap_lines=True)
    else:
        st.code(describe(judge.version), None, wrap_lines=True)
    page_link("judges", "Preview the whole prompt for a row, or run it on all rows", judge=judge.id)
