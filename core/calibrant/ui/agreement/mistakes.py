"""The confusion matrix or scatter plot, beside the rows behind whatever is clicked."""

import polars as pl
import streamlit as st

from calibrant import charts
from calibrant.analysis.people import crowd
from calibrant.analysis.pictures import NEAREST, Picture, Spot
from calibrant.analysis.reference import Reference
from calibrant.models import JudgeVersion
from calibrant.store import Project
from calibrant.ui.agreement.rows import rows_section
from calibrant.ui.agreement.tables import show_chart
from calibrant.ui.text import md

LISTED = 5
FLUSH_LEFT = '<style>[class*="-mistake-"] button * { text-align: left; }</style>'
"""A button centres text that wraps."""


def picture_section(
    project: Project,
    reference: Reference,
    answers: pl.DataFrame,
    key: str,
    version: JudgeVersion | None = None,
    judge: str = "The judge",
    picture: Picture | None = None,
) -> None:
    """With a `version`, rows show its stored answers and reasons; without, they show `answers` under `judge`.

    No row is listed before a click, because seeing one makes the viewer's later label on it count as not blind.
    """
    picture = picture or reference.picture(answers)
    if picture is None:
        st.caption("There is nothing to chart until the judge has answered some labelled rows.")
        return
    who = crowd(project, reference)
    plotting = f"picture:{key}:plot" if picture.plot else None
    if picture.plot and st.session_state.get(f"picture:{key}:plot"):
        picture = picture.plot
    # A spot is a place in one judge's chart, so it is forgotten with the judge, or when the chart's classes change.
    whose = version.id if version else judge
    key = f"picture:{key}:{reference.task.id}:{whose}:{[matrix.names for matrix in picture.matrices]}"
    chosen: Spot | None = st.session_state.get(key)
    chosen = chosen if chosen and picture.holds(chosen) else None
    chart, beside = st.columns(2, gap="medium")
    with chart.container(gap=None):
        _chart(picture, who, key, chosen, plotting)
    with beside.container(gap="xsmall"):
        if chosen is None:
            _mistakes(picture, who, key)
            return
        words, close = st.columns([6, 1], vertical_alignment="center")
        words.markdown(f"**{md(' '.join(picture.words(chosen, who)))}** · {picture.size_at(chosen)}")
        close.button("Close", key=f"{key}:close", type="tertiary", on_click=_choose, args=(key, None), width="stretch")
        rows_section(
            project, reference.task, picture.rows_at(chosen), key, version, None if version else {judge: answers}
        )


def _choose(key: str, spot: Spot | None) -> None:
    """The chart is drawn afresh, or it would take the next click on its last point as letting go of that point."""
    st.session_state[key] = spot
    st.session_state[f"{key}:drawn"] = st.session_state.get(f"{key}:drawn", 0) + 1


def _chart(picture: Picture, who: str, key: str, chosen: Spot | None, plotting: str | None) -> None:
    """`plotting` is the key of the switch to the scatter plot, where there is one."""
    chart = f"{key}:chart:{st.session_state.get(f'{key}:drawn', 0)}"

    def clicked() -> None:
        points = st.session_state[chart].selection.points
        st.session_state[key] = Spot(*points[0]["customdata"]) if points else None

    shares = st.session_state.get(f"{key}:shares", False)
    figure = charts.picture_figure(picture, shares, who, chosen)
    show_chart(figure, chart, on_select=clicked, selection_mode="points")
    with st.container(horizontal=True, vertical_alignment="center"):
        if plotting:
            st.toggle("Scatter plot", key=plotting)
        if picture.matrices:
            st.toggle("Row shares", key=f"{key}:shares")
            nearest = f" {NEAREST.format(who=who)}" if picture.plot else ""
            st.caption(f"Cells count labels. Click one for its rows.{nearest}")
        else:
            gathered = " Nearby points are gathered." if picture.gathered else ""
            st.caption(f"Click a point for its rows. A larger point holds more labels.{gathered}")


def _mistakes(picture: Picture, who: str, key: str) -> None:
    mistakes = picture.mistakes(LISTED)
    none = (
        "Each answer is nearest to its label. The scatter plot shows how near."
        if picture.plot
        else "It made no mistake."
    )
    st.markdown(f"**{'Most common' if picture.matrices else 'Largest'} mistakes**" if mistakes else none)
    st.html(FLUSH_LEFT)
    for place, spot in enumerate(mistakes):
        label = f"{md(' '.join(picture.words(spot, who)))} · **{picture.size_at(spot)}**"
        st.button(
            label,
            key=f"{key}:mistake:{place}",
            on_click=_choose,
            args=(key, spot),
            icon=":material/arrow_forward:",
            type="tertiary",
        )
