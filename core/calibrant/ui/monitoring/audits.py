"""The Monitor page's audits: start one, and see each beside the agreement when the judge was built."""

from datetime import UTC, datetime

import streamlit as st

from calibrant import charts
from calibrant.analysis.results import Score
from calibrant.models import Judge
from calibrant.monitoring.audits import (
    auditable,
    awaiting_labels,
    close_audits,
    last_audit_at,
    skipped_by_anyone,
    start_audit,
)
from calibrant.monitoring.drift import Drift
from calibrant.store import Project
from calibrant.ui.context import page_link
from calibrant.ui.text import md, refusals

USUAL_SIZE = 50
FINDINGS = {"dropped": "Dropped", "steady": "No drop beyond chance", "improved": "Risen", "unknown": "Cannot tell"}


def start_section(project: Project, judge: Judge, period: str, since: float) -> None:
    st.markdown(
        "An audit draws logs at random, and puts them first on the Annotate page with their scores hidden. "
        "You can label them yourself, also those that you have read."
    )
    if waiting := awaiting_labels(project):
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown(f"**Audited logs that still need a label: {len(waiting):,}**")
            if skipped := skipped_by_anyone(project, waiting):
                st.caption(f"Skipped: {skipped:,}. To label them, bring back the skipped rows on the Annotate page.")
            page_link("annotate", "Label them")
            help_text = "Keeps the labels given so far, and shows the other logs' scores again."
            st.button("Stop asking", on_click=close_audits, args=(project,), help=help_text)

    periods = {period: since}
    if earlier := last_audit_at(project, judge):
        periods = {"Since the last audit": earlier} | periods
    available = {name: count for name, start in periods.items() if (count := len(auditable(project, judge, start)))}
    if not available:
        st.caption("Every log of this period has been drawn already.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        source = st.selectbox("Draw from", list(available), width=240)
        size = st.number_input("Logs", 1, value=USUAL_SIZE, step=10, width=160)
        if st.button("Start an audit", type="primary"):
            with refusals():
                start_audit(project, judge, size, periods[source])
                st.rerun()
        st.caption(f"Not drawn yet: {available[source]:,}")


def results_section(found: Drift) -> None:
    if not found.audits:
        return
    scores = [("When built", found.built), *((f"Audit {audit.number}", audit.score) for audit in found.audits[-8:])]
    if any(score.value is not None for _, score in scores):
        st.plotly_chart(charts.interval_figure(scores), config={"displayModeBar": False})
    built = found.built
    table = [
        {"Sample": "When built", "Logged": "data set", "Labelled": f"{built.rows:,}"} | _cells(built, found.built_plain)
    ]
    for audit in found.audits:
        days = dict.fromkeys(f"{datetime.fromtimestamp(time, UTC):%d %b %Y}" for time in (audit.first, audit.last))
        table.append(
            {
                "Sample": f"Audit {audit.number}",
                "Logged": " to ".join(days),
                "Labelled": f"{audit.labelled:,} of {audit.drawn:,}",
                **_cells(audit.score, audit.plain),
                "Finding": FINDINGS[audit.finding],
            }
        )
    table[0]["Finding"] = ""
    st.dataframe(table, hide_index=True)
    for name, note in [("When built", built.note), *((f"Audit {a.number}", a.note) for a in found.audits[-8:])]:
        if note:
            st.caption(md(f"{name}: {note}"))


def _cells(*scores: Score | None) -> dict[str, str]:
    return {score.title: "" if score.value is None else score.text for score in scores if score}
