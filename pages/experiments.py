"""Experiments: is this variant of my application better?"""

import streamlit as st

from calibrant.analysis.evidence import Evidence
from calibrant.experiments.comparison import Experiment
from calibrant.experiments.pairing import pair, variant_columns
from calibrant.experiments.wording import general_notes
from calibrant.report.experiment import findings, findings_html, method
from calibrant.store import Depends
from calibrant.ui.agreement.choices import pick
from calibrant.ui.context import cached, current_project, empty_state, end_page, page_link
from calibrant.ui.experiments import steps
from calibrant.ui.experiments.findings import figures_section, report_buttons, worse_section
from calibrant.ui.judges.watching import ended_runs_section, live_runs_section
from calibrant.ui.text import md

BY_INPUT = "The inputs"

top = st.container(horizontal=True, vertical_alignment="bottom")
top.title("Experiments", width="stretch")
project = current_project()
layout = project.layout
if not project.rows.count():
    empty_state("There are no rows yet", "Start with what your application answers today.", "data", "Add rows")
if added := st.session_state.pop(steps.ADDED, None):
    st.toast(md(added))

columns = variant_columns(project)
if not columns:
    with st.container(border=True):
        st.subheader("Is the new version of your application better?", anchor=False)
        st.markdown(
            "Add its outputs for the same inputs. A judge scores both, and a few labels correct the judge, "
            "so that the answer is the one that people would give."
        )
        steps.variant_form(project)
        page_link("data", "Rows that name their variant in a column go in on the Data page")
    end_page()

tasks = {task.name: task for task in project.tasks.all() if task.kind.has_rates}
if not tasks:
    empty_state("No task to compare by", "Variants are compared on a choice, multi-label or scale task.", "tasks")
choices = st.container(horizontal=True, vertical_alignment="bottom")
with choices:
    task = tasks[pick("Task", "task", list(tasks), width=170)]
    steps.direction_field(project, task)
judges = {version.judge: version for version in Evidence(project, task).judges}
if not judges:
    empty_state("No judge answers this task yet", "A judge scores every variant's rows.", "judges", "Add a judge")

with top:
    adding = st.popover("Add a variant", icon=":material/add:")
    with st.popover("Method", icon=":material/tune:"):
        by = pick("The column that names the variant", "by", list(columns), width=300)
        metadata = [name for name in layout.columns if name not in (by, *layout.outputs)]
        pair_on = pick("Pair rows by", "pair_on", [BY_INPUT, *metadata, "original_id"], width=300)
        chosen = st.multiselect("Variants", columns[by], placeholder="All", key=f"experiments:{by}", width=300)
    reports = st.popover("Report", icon=":material/download:")
with adding:
    steps.variant_form(project, by)
with choices:
    version = judges[pick("Judge", "judge", list(judges), width=220)]
    baseline = pick("Baseline", "baseline", columns[by], width=190)

asked = by, baseline, None if pair_on == BY_INPUT else pair_on, tuple(chosen)
pairing = pair(project, *asked)
experiment = cached(
    project,
    ("experiment", asked, task.id, version.id),
    lambda: Experiment(project, pairing, task, version),
    Depends("labels", "answers", "activity", task=task.id),  # a skip may complete a batch
)
outcome = experiment.lead or experiment.outcomes[-1]
if not all(map(experiment.direction, experiment.outcomes)):
    with choices:
        outcome = pick("Outcome", "outcome", list(dict.fromkeys([outcome, *experiment.outcomes])), width=170)
with reports:
    report_buttons(experiment)

running = live_runs_section(project)
if experiment.ratings.rows["value"].has_nulls():
    ended_runs_section(project, project.judges.get(version.judge), version.judge in running)
steps.judging_step(experiment, running)
if experiment.lead is None:
    st.info("Choose above which outcome is a failure, to read which variant is better.", icon=":material/flag:")
st.html(findings_html(findings(experiment, [outcome])))
steps.imported_step(experiment)
steps.labelling_step(experiment, outcome)

if not any(result.level.raw or result.level.corrected for result in experiment.of(outcome)):
    end_page()
figures, worse = st.tabs(["Judge and people", "Inputs that got worse"], key="experiments:section", on_change="rerun")
if figures.open:
    with figures:
        figures_section(experiment, outcome)
        st.caption(md(" ".join([*general_notes(experiment), method(experiment)])))
if worse.open:
    with worse:
        worse_section(experiment, outcome)
