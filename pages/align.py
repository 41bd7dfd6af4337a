"""Align: create an eval from labels, see what it gains, improve it, and put it to work."""

import streamlit as st

from calibrant.alignment.judges import still_fits, usable_versions
from calibrant.alignment.planning import can_align
from calibrant.judging.roster import aligned_first
from calibrant.ui.agreement.choices import pick
from calibrant.ui.align.activity import activity_section
from calibrant.ui.align.analyze import analyze_section
from calibrant.ui.align.create import create_section
from calibrant.ui.align.improve import improve_section
from calibrant.ui.align.versions import report_of, versions_section
from calibrant.ui.context import current_project, empty_state, end_page
from calibrant.ui.monitoring.run_eval import run_eval_section
from calibrant.ui.text import md

top = st.container(horizontal=True, vertical_alignment="bottom")
top.title("Align", width="stretch")
project = current_project()
tasks = {task.id: task for task in project.tasks.all() if can_align(task)}
with st.container():  # always there, so that the tabs below keep their place as jobs come and go
    activity_section(project)

create, analyze, improve, versions, run_eval = tabs = st.tabs(
    ["Create", "Analyze Eval", "Improve", "Versions", "Run Eval"], key="tab", bind="query-params"
)
with next(tab for tab in tabs if tab.open):
    if not analyze.open:  # so that it opens on the version in use, whatever is done here
        st.query_params.pop("version", None)
    if create.open and not tasks:
        reason = "An eval answers one choice, scale or multi-label task, and learns from its labels."
        empty_state("There is no task to align on", reason, "tasks", "Define one")
    if create.open:
        create_section(project, list(tasks.values()))
        end_page()

    judges = {judge.id: judge for judge in aligned_first(project, only_aligned=not run_eval.open)}
    if not judges:
        empty_state("There is no eval yet", "Build one on the **Create** tab. Twenty labelled rows are enough.")
    with top:
        judge = judges[pick("Judge", "judge", list(judges), width=260)]
    if run_eval.open:
        run_eval_section(project, judge)
        end_page()

    task = tasks.get(judge.version.tasks[0].id)
    if task is None or not still_fits(judge.version, task):
        reason = f"The task of {md(judge.id)} has been deleted, or its answers have changed, since it was built."
        empty_state("This eval is out of date", f"{reason} Build it again on the **Create** tab.")
    if analyze.open:
        numbered = {str(version.number): version for version in (judge.version, *usable_versions(project, judge, task))}
        with top:
            number = (
                pick("Version", "version", list(numbered), width=100) if len(numbered) > 1 else next(iter(numbered))
            )
        analyze_section(report_of(project, numbered[number]))
    elif improve.open:
        improve_section(report_of(project, judge.version), judge)
    else:
        versions_section(project, judge, task)
