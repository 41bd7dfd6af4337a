"""Analyze Eval: before and after, on rows that the judge did not learn from."""

import streamlit as st

from calibrant.alignment.history import rewriting
from calibrant.alignment.report import Comparison, Report
from calibrant.analysis.people import crowd
from calibrant.judging.roster import use_version
from calibrant.names import capitalized, counted
from calibrant.projects.sealing import sealing_note
from calibrant.report.alignment import before_after_table, contenders_table
from calibrant.ui.agreement.mistakes import picture_section
from calibrant.ui.agreement.rows import rows_section
from calibrant.ui.agreement.tables import show_table
from calibrant.ui.align.activity import check_button
from calibrant.ui.combining import members_section
from calibrant.ui.text import md


def analyze_section(report: Report) -> None:
    if report.unchanged_note:
        st.info(report.unchanged_note, icon=":material/equal:")
    _verdict(report)
    check_button(report)
    members_section(report)
    preliminary = _wants_preliminary(report)
    shown = report.preliminary if preliminary and report.preliminary else report.sealed
    key = f"{report.version.id}:{preliminary}"
    if len(shown.reference.answered(shown.after)):
        _picture(report, shown, key, preliminary)
        st.caption("A correction on a sealed row never teaches. To teach it, use the Improve tab.")
        st.subheader("Before and after" + " (preliminary)" * preliminary, anchor=False)
        show_table(before_after_table(report, preliminary, crowd(report.project, shown.reference)))
        _changed_rows(report, shown, key, preliminary)
    _method(report)


def _verdict(report: Report) -> None:
    alert = st.success if report.gained else st.warning if report.difference.winner == "before" else st.info
    alert(f"**{md(report.headline)}** {md(report.figures)}")
    if not report.in_use:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(md(f"Version {report.version.number} is not in use. {report.record.takeover}"))
            st.button(
                f"Use version {report.version.number}", on_click=use_version, args=(report.project, report.version)
            )


def _wants_preliminary(report: Report) -> bool:
    if report.preliminary is None:
        return False
    views = {
        True: f"Preliminary: {counted(report.preliminary.reference.row_count, 'labelled row')}",
        False: f"Only the {counted(report.sealed.reference.row_count, 'sealed row')}",
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = st.segmented_control(
            "Rows", views, format_func=views.__getitem__, default=True, required=True, label_visibility="collapsed"
        )
        if chosen:
            st.caption("It adds the cross-validation answers, which also chose the recipe, so it may flatter.")
    return bool(chosen)


def _picture(report: Report, shown: Comparison, key: str, preliminary: bool) -> None:
    place = st.container()
    if st.toggle(md(f"Chart the {report.baseline} instead"), key=f"baseline:{key}"):
        answers, version, name = shown.before, None, capitalized(report.baseline)
    else:
        answers, version, name = shown.after, None if preliminary else report.version, report.judge
    with place:
        picture_section(report.project, shown.reference, answers, f"align:{key}:{name}", version, name)


def _changed_rows(report: Report, shown: Comparison, key: str, preliminary: bool) -> None:
    """None is listed before a click, since a person's later label on a row that they saw here is not blind."""
    changed = dict(zip(("fixed", "broke"), shown.reference.changed_rows(shown.after, shown.before), strict=True))
    which = st.pills(
        "The rows that it moved towards people, and away from them",
        changed,
        format_func=lambda name: f"It {name} {counted(len(changed[name]), 'row')}",
        key=f"changed:{key}",
    )
    if which:
        answers = {capitalized(report.baseline): shown.before} | ({report.judge: shown.after} if preliminary else {})
        version = None if preliminary else report.version
        rows_section(report.project, report.task, changed[which], f"{which}:{key}", version, answers)


def _method(report: Report) -> None:
    st.subheader("How it was built", anchor=False)
    st.markdown(md(f"The recipe is “{report.recipe}”, learned from {counted(report.train_rows, 'row')}."))
    if report.record.contenders:
        show_table(contenders_table(report))
    if changes := rewriting(report):
        st.caption("The prompt that it started from (−), and its own (+):")
        st.code(changes, "diff", wrap_lines=True)
    takeover = report.record.takeover if report.in_use else ""
    sealing = f"{sealing_note(report.project)} No label or correction on a sealed row teaches a judge."
    st.caption(md(f"{sealing} {report.tried_note} {takeover}"))
