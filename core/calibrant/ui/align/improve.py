"""Improve: new labels, agreement over time, the guidelines, and the rows that would teach most."""

import time

import streamlit as st

from calibrant import charts
from calibrant.alignment.build import is_busy
from calibrant.alignment.candidates import Rule, rule_of, set_rule
from calibrant.alignment.history import agreement_over_time
from calibrant.alignment.judges import edit_guidelines, order_like
from calibrant.alignment.queue import queue_job
from calibrant.alignment.report import Report
from calibrant.alignment.teaching import answer_frame
from calibrant.analysis.people import crowd
from calibrant.annotation.requests import waiting_rows
from calibrant.judging.consent import consent_needed
from calibrant.models import Judge
from calibrant.models.recipes import PromptedRecipe
from calibrant.names import counted
from calibrant.store import Depends
from calibrant.ui.agreement.rows import rows_section
from calibrant.ui.agreement.tables import show_chart
from calibrant.ui.align.activity import check_button, start_build
from calibrant.ui.align.starting import expected
from calibrant.ui.context import cached, page_link
from calibrant.ui.jobs import await_job, awaited
from calibrant.ui.text import md, refusals

QUEUE_LENGTH = 20


def improve_section(report: Report, judge: Judge) -> None:
    """`report` is on the version in use."""
    project, order = report.project, order_like(report.project, judge)
    with st.container(horizontal=True, vertical_alignment="center"):
        busy = is_busy(project, order.task, order.builds)
        st.button("Re-align", type="primary", on_click=start_build, args=(project, order), disabled=busy)
        news = st.container(gap=None)
    teaching, sealed = report.new_labels
    aside = f" That leaves out {sealed:,} on sealed rows, which never teach." if sealed else ""
    news.markdown(f"**{counted(teaching, 'new label')}** to learn from since version {report.version.number}.{aside}")
    left, right = st.columns(2, gap="medium")
    with left:
        _over_time(report)
        if isinstance(recipe := report.version.recipe, PromptedRecipe):
            _guidelines(report, recipe.guidelines)
    with right:
        _queue(report)
        _candidates(report, judge)
    _open_mistakes(report)
    with news, refusals():  # last, because a price takes seconds to look up the first time
        st.caption(md(expected(project, order)[0]) if order.builds.calls_model else "Re-aligning costs nothing.")


def _over_time(report: Report) -> None:
    st.subheader("Agreement over time", anchor=False)
    depends = Depends("labels", "answers", task=report.task.id)
    stretches = cached(report.project, ("over time", report), lambda: agreement_over_time(report), depends)
    if stretches:
        entries = [
            (f"Rows {each.first:,}–{each.last:,}, {time.strftime('%d %b', time.localtime(each.until))}", each.score)
            for each in stretches
        ]
        reference = report.evidence.reference_for(report.version)
        people = reference.human(reference.lead)
        show_chart(charts.interval_figure(entries, people, crowd(report.project, reference)), "over time")
    st.caption("On rows that it did not learn from, in the order of their labelling. More appear as labels arrive.")
    check_button(report)


def _guidelines(report: Report, in_use: tuple[str, ...]) -> None:
    st.subheader("Guidelines", anchor=False)
    if in_use:
        st.caption("Every prompt holds these. Each alignment rewrites the list, and is told to keep your own lines.")
    elif report.record.distilled:
        st.caption("The model wrote these, but this version does without them. Save them to use them.")
    with st.form(f"guidelines:{report.version.id}", border=False):
        text = st.text_area("One to a line", "\n".join(in_use or report.record.distilled), height="content")
        if st.form_submit_button("Save and use as a new version"):
            with refusals():
                edit_guidelines(report.project, report.version, text.splitlines())
                st.rerun()


def _queue(report: Report) -> None:
    project = report.project
    st.subheader("Label what teaches most", anchor=False)
    st.caption(
        "Puts first in everyone's queue the unsealed rows that the labels so far say least about. "
        "They are picked for being hard, so scores report them apart."
    )
    if st.button(f"Queue the best {QUEUE_LENGTH} rows"):
        with refusals():
            await_job("queue", queue_job(project, report.task, QUEUE_LENGTH))
            st.rerun()
    if awaited(project, "queue") == 0:
        st.info("Every unsealed row has a label, or is in the queue. Add rows on the Data page.")
    if waiting := len(waiting_rows(project, draw="targeted")):
        page_link("annotate", f"Label the {counted(waiting, 'queued row')}")


def _open_mistakes(report: Report) -> None:
    if not report.version.spec.calls_model or not (rows := report.open_mistakes):  # the local judge reads no reasons
        return
    st.subheader("Tell it why", anchor=False)
    st.caption(
        "Unsealed rows on which it differed from a label in cross-validation. Your reasons shape the next version."
    )
    if st.toggle(f"Show {counted(len(rows), 'row')}", key=f"mistakes:{report.version.id}"):
        answers = {report.judge: answer_frame(report.record.tested)}
        rows_section(report.project, report.task, rows, f"mistakes:{report.version.id}", answers=answers)


def _candidates(report: Report, judge: Judge) -> None:
    project, rule = report.project, rule_of(report.project, judge)
    st.subheader("Build candidates automatically", anchor=False)
    if rule:
        st.markdown(md(rule.describe(judge.version.spec)))
        if warning := consent_needed(judge, unattended=True):
            st.warning(md(f"It is paused. {warning} Agree to that on the Judges page."))
        st.button("Turn off", on_click=set_rule, args=(project, judge, None))
        return
    proof = "A candidate takes over only if cross-validation shows it to be better."
    st.caption(f"While this server runs. {'Each new combination takes over.' if judge.version.spec.members else proof}")
    with st.form(f"candidates:{judge.rater}", border=False):
        with st.container(horizontal=True):
            every = st.number_input("New labels between builds", 1, value=20)
            builds = st.number_input("Most builds", 1, value=5)
            paid = judge.version.spec.calls_model
            cost = st.number_input("Most USD for each", 0.01, value=1.0, step=0.5) if paid else None
        if st.form_submit_button("Turn on"):
            set_rule(project, judge, Rule(every=every, builds_left=builds, max_cost=cost))
            st.rerun()
