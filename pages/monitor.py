"""Monitor: watch logged traffic, and whether the judge still agrees with people."""

import time

import streamlit as st

from calibrant.monitoring.drift import Baseline, drift
from calibrant.monitoring.traffic import Traffic, judges_by_use
from calibrant.store import Depends
from calibrant.ui.context import cached, current_project, empty_state, end_page
from calibrant.ui.erasing import erased_notice
from calibrant.ui.monitoring import audits, log_list, overview
from calibrant.ui.monitoring.run_eval import run_eval_section
from calibrant.ui.text import md

DAY = 86400
PERIODS = {"All time": None, "Last 30 days": 30 * DAY, "Last 7 days": 7 * DAY, "Last 24 hours": DAY, "Last hour": 3600}

st.title("Monitor")
project = current_project()
erased_notice()
overview.refused_notice(project)
judges = {judge.id: judge for judge in judges_by_use(project)}
if not judges:
    empty_state(
        "No judge to put to work yet",
        "Once your application logs its calls here, a judge scores them, and this page shows whether it still agrees "
        "with people.",
        "judges",
        "Add a judge",
    )

with st.container(horizontal=True, vertical_alignment="bottom"):
    # The choices are kept in the address, so that a reload or a bookmark opens the same view.
    judge = judges[st.selectbox("Eval", list(judges), key="eval", bind="query-params")]
    tasks = {task.name: task for task in project.tasks.all() if task.id in judge.version.answers_under}
    task = tasks[st.selectbox("Task", list(tasks), key="task", bind="query-params")]
    period = st.selectbox("Period", list(PERIODS), key="period", bind="query-params")
    since = time.time() - seconds if (seconds := PERIODS[period]) else 0.0
    traffic = Traffic(project, judge, task, since)
    versions = {f"{v.number}{' (in use)' * (v.id == judge.version.id)}": v for v in traffic.versions_on_offer}
    version = versions[st.selectbox("Version", list(versions), width=130)] if len(versions) > 1 else judge.version
    st.button("Refresh", icon=":material/refresh:", on_click=log_list.unpin)

overview.unnamed_notice(project, judge)
if traffic.logs.is_empty():
    if since:
        empty_state("No logs in this period", "Choose a longer one.")
    st.info(
        "No calls have been logged for this eval yet. Send the first with a snippet from below, then press Refresh."
    )
    overview.cap_control(project)
    run_eval_section(project, judge)
    end_page()

overview.counts(traffic)
overview.backlog_notice(traffic)
depends = Depends("labels", "answers", task=task.id)
built = cached(project, ("baseline", task.id, version.id), lambda: Baseline(project, task, version), depends)

# Only the open tab is drawn: whoever is shown a log's score can no longer label it blind.
summary, logs, checks, run_eval = st.tabs(
    ["Overview", "Logs", "Audits", "Run Eval"], key="tab", on_change="rerun", bind="query-params"
)
if summary.open:
    with summary:
        overview.verdict(drift(project, task, version, built), version if len(versions) > 1 else None)
        overview.rates_section(traffic, version)
elif logs.open:
    with logs:
        log_list.logs_section(traffic)
elif checks.open:
    with checks:
        audits.start_section(project, judge, period, since)
        audits.results_section(drift(project, task, version, built))
else:
    with run_eval:
        run_eval_section(project, judge)
if notice := project.about.notice:
    st.caption(md(notice))
