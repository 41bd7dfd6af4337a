"""The Monitor page's first tab: what is stuck, whether the judge still agrees with people, and the rates."""

import plotly.graph_objects as go
import polars as pl
import streamlit as st

from calibrant import palette
from calibrant.analysis.triage_words import describe_marking
from calibrant.charts import plain
from calibrant.files.traces.rows import NO_CONTENT
from calibrant.judging.wording import dollars
from calibrant.models import Judge, JudgeVersion
from calibrant.monitoring.cap import change_cap, standing
from calibrant.monitoring.drift import Drift
from calibrant.monitoring.pending import adopt_unnamed
from calibrant.monitoring.queue import LogQueue
from calibrant.monitoring.rates import estimate_logs
from calibrant.monitoring.traffic import Traffic
from calibrant.names import counted
from calibrant.store import Project
from calibrant.ui.monitoring.corrected import show_rates
from calibrant.ui.text import md, refusals

MOST_BANDS = 2
"""More would only muddy each other. Every point gives its interval when hovered."""


def refused_notice(project: Project) -> None:
    if project.folder:  # else they are kept on the application's machine, which is warned
        queue = LogQueue.of_project(project.folder)
        count, cause = queue.refused()
        if count:
            remedy = f"They are kept in {queue.refused_folder}; delete that folder to clear this notice."
            st.warning(md(f"{count:,} of the traced calls did not fit this project. {cause} {remedy}"))
    waiting, empty = project.traces.without_log()
    if waiting:
        st.caption(f"Traces that wait for their last spans: {waiting:,}.")
    if empty:
        st.caption(f"Traces with no input or output, which made no log: {empty:,}. If they should have, {NO_CONTENT}")


def unnamed_notice(project: Project, judge: Judge) -> None:
    if unnamed := len(project.logs.without_evals()):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Logs that name no eval, perhaps through a misspelt name or a deleted judge: {unnamed:,}.")
            if st.button("Score them with this eval", type="tertiary"):
                with refusals():
                    adopt_unnamed(project, judge)
                    st.rerun()


def counts(traffic: Traffic) -> None:
    states = (
        f"{traffic.count('done'):,} judged · {traffic.count('pending'):,} pending · {traffic.count('failed'):,} failed"
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Logs: {len(traffic.logs):,}** :gray[· {states}]", width="content")
        if sample := int(traffic.logs["sample_data"].sum()):
            share = "These logs" if sample == len(traffic.logs) else f"{sample:,} of these logs"
            verb = "is" if sample == 1 < len(traffic.logs) else "are"
            st.badge(f"{share} {verb} sample data, not real traffic", color="orange", icon=":material/science:")
        st.space("stretch")
        cap_control(traffic.project)
    _marks(traffic)


def _marks(traffic: Traffic) -> None:
    sure, unsure = traffic.marked
    if threshold := traffic.thresholds.of(traffic.task.id, traffic.judge.version):
        st.caption(md(f"{sure:,} sure · {unsure:,} unsure. {describe_marking(threshold)}"))
    elif sure or unsure:
        st.caption("New logs are not marked sure or unsure. Name a target for this version under Triage, on Agreement.")


def cap_control(project: Project) -> None:
    cap = standing(project)
    label = f"Daily cap: {dollars(cap.dollars)} · {counted(cap.calls, 'call')}"
    with st.popover(md(label), icon=":material/speed:", type="tertiary"), st.form("cap", border=False, width=360):
        st.markdown(md(f"{cap.sentence} Logs past the cap wait for the next day."))
        most = st.number_input("US dollars a day", 0.0, value=cap.dollars, step=1.0, format="%g")
        calls = st.number_input("Calls a day, where the price is unknown", 0, value=cap.calls, step=100)
        if st.form_submit_button("Save the cap", type="primary"):
            with refusals():
                change_cap(project, most, calls)
                st.rerun()


def backlog_notice(traffic: Traffic) -> None:
    """Logs that wait for more than their turn, with the cause."""
    if cause := traffic.project.logs.cause_of_waiting(traffic.judge.rater):
        st.warning(md(f"Logs are waiting, and none is lost. {cause}"), icon=":material/hourglass_top:")


def verdict(found: Drift, version: JudgeVersion | None) -> None:
    """`version` is given where there are others to tell it from."""
    if (latest := found.latest) is None:
        which = f"version {version.number}" if version else "this judge"
        st.info(f"Nobody has checked {which} on its traffic yet. Start an audit on the Audits tab.")
        return
    alert, icon = {
        "dropped": (st.error, ":material/trending_down:"),
        "steady": (st.info, ":material/trending_flat:"),
        "improved": (st.success, ":material/trending_up:"),
        "unknown": (st.info, ":material/help:"),
    }[latest.finding]
    note = f"\n\n:small[{md(latest.note)}]" if latest.note else ""
    alert(f"**Audit {latest.number}.** {md(latest.sentence)}{note}", icon=icon)


def rates_section(traffic: Traffic, version: JudgeVersion) -> None:
    if not traffic.task.kind.has_rates:
        st.caption(f"A {traffic.task.kind.title} task has no rates. Its answers are on the Logs tab.")
        return
    words, chart = st.columns([2, 3], gap="medium")
    with words:
        show_rates(traffic.task, estimate_logs(traffic.project, traffic.task, version, traffic.logs), "audited")
    step, points = traffic.over_time()
    if len(points):
        chart.plotly_chart(_figure(traffic, step, points), config={"displayModeBar": False})


def _figure(traffic: Traffic, step: str, points: pl.DataFrame) -> go.Figure:
    scale = traffic.task.kind.span is not None
    number = ".2f" if scale else ".0%"
    figure = go.Figure()
    for index, ((outcome,), line) in enumerate(points.group_by("outcome", maintain_order=True)):
        colour = palette.CATEGORICAL[index % len(palette.CATEGORICAL)]
        if points["outcome"].n_unique() <= MOST_BANDS:
            figure.add_trace(_band(line, colour).update(legendgroup=str(index)))
        figure.add_scatter(
            x=line["time"].to_list(),
            y=line["value"].to_list(),
            name=plain(outcome),
            mode="lines+markers",
            line={"color": colour},
            legendgroup=str(index),
            customdata=line.select("low", "high", "logs").rows(),
            hovertemplate=f"%{{y:{number}}} (%{{customdata[0]:{number}}}–%{{customdata[1]:{number}}}) "
            "of %{customdata[2]:,} logs",
        )
    for number_of_version, start in traffic.takeovers():
        figure.add_vline(x=start * 1000, line={"dash": "dot", "color": palette.MUTED})
        figure.add_annotation(x=start * 1000, y=1, yref="paper", text=f"version {number_of_version}", showarrow=False)
    if points["time"].n_unique() == 1:  # around a lone point, Plotly would span a millisecond
        figure.update_xaxes(tickvals=points["time"].head(1).to_list(), tickformat="%d %b %Y, %H:%M")
    return figure.update_layout(
        xaxis={"hoverformat": "%d %b %Y, %H:%M"},
        title={
            "text": f"The judge's {'mean score' if scale else 'rates'} by {step} (UTC), uncorrected",
            "font": {"size": 14},
        },
        height=260,
        margin={"l": 0, "r": 0, "t": 36, "b": 0},
        hovermode="x unified",
        showlegend=not scale,
        yaxis={"tickformat": "" if scale else ".0%", "rangemode": "normal" if scale else "tozero"},
    )


def _band(line: pl.DataFrame, colour: str) -> go.Scatter:
    return go.Scatter(
        x=[*line["time"], *line["time"].reverse()],
        y=[*line["high"], *line["low"].reverse()],
        fill="toself",
        fillcolor=palette.fade(colour, 0.12),
        mode="lines",
        line={"width": 0 if len(line) > 1 else 2, "color": colour},
        hoverinfo="skip",
        showlegend=False,
    )
