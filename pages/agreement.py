"""Agreement: can I trust this judge, and where does it fail?"""

from textwrap import shorten

import streamlit as st

from calibrant.judging.roster import worth_running
from calibrant.report.markup import verdict_html
from calibrant.report.tables import AGAINST
from calibrant.ui.agreement import sections
from calibrant.ui.agreement.choices import Chosen, pick, pick_method, report_buttons, study_of
from calibrant.ui.agreement.tables import scores_table
from calibrant.ui.agreement.tabs import Tabs
from calibrant.ui.agreement.triage import triage_section
from calibrant.ui.context import current_project, empty_state, end_page, page_link
from calibrant.ui.monitoring.corrected import corrected_rate_section
from calibrant.ui.text import md

top = st.container(horizontal=True, vertical_alignment="bottom")
top.title("Agreement", width="stretch")
project = current_project()
tasks = {task.name: task for task in project.tasks.all()}
if not tasks:
    empty_state(
        "There is no task yet", "A task is a question that people and judges both answer.", "tasks", "Define one"
    )

with top:
    task = tasks[pick("Task", "task", list(tasks), width=180)]
    judge_place = st.container(width="content")
    with st.popover("Method", icon=":material/tune:"):
        against, epsilon = pick_method()
    with st.popover("Report", icon=":material/download:"):
        report_buttons(project, against, epsilon)

if context := " · ".join(
    filter(None, [shorten(task.guidelines.partition("\n")[0], 110, placeholder="…"), project.about.notice])
):
    st.caption(md(context))

tabs = Tabs(project, task)
study = study_of(project, task, against)
if not study.judges:
    if study.evidence.blind.row_count:
        scores_table(study.people, study.who)
    empty_state(
        "No judge answers this task yet",
        "Add a judge and run it, or import a judge's answers on the Data page. Its verdict will appear here.",
        "judges",
        "Add a judge",
    )

judges = {version.judge: version for version in study.judges}
with judge_place:
    version = judges[pick("Judge", "judge", list(judges), width=220)]
chosen = Chosen(project, study, study.assess(version, epsilon))

st.html(verdict_html(study.verdict(version, epsilon)))
if not chosen.assessment.reference.row_count:
    page_link("annotate", "Label rows")
    page_link("data", "Import labels")
    end_page()
reference = chosen.assessment.reference
answered = chosen.kept("answered", lambda: len(reference.answered(chosen.assessment.answers)))
if worth_running(version, answered, reference.row_count):
    page_link("judges", "Run this judge", judge=version.judge)

SECTIONS = {
    "Where it fails": sections.mistakes_section,
    f"Leaderboard ({len(judges)})": sections.leaderboard_section,
    "All scores": sections.scores_section,
    "Alt-Test": sections.alt_test_section,
    "Slices": sections.slices_section,
    "Long outputs": sections.length_section,
    "Compare": sections.compare_section,
    "Triage": triage_section,
    "Corrected rates": lambda chosen: corrected_rate_section(project, task, version),
}
tabs.show(SECTIONS, chosen)

st.caption(md(f"Compared with {AGAINST[against].lower()}. Ranges are 95% intervals."))
