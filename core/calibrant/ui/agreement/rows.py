"""The rows behind a number: each with people's labels, and the judge's answer and reason."""

from collections.abc import Mapping, Sequence

import polars as pl
import streamlit as st

from calibrant.analysis.listing import RatedRow, Said, rated_rows, rows_table, together
from calibrant.annotation.review import send_to_review
from calibrant.models import JudgeVersion
from calibrant.names import counted
from calibrant.projects.sealing import fixed_sealing
from calibrant.store import Project
from calibrant.tasks import Task
from calibrant.ui.context import page_link, record_exposure, seen_by
from calibrant.ui.downloads import download_table
from calibrant.ui.labelling.correction import correction_control
from calibrant.ui.labelling.reading import show_row
from calibrant.ui.text import md

PAGE = 5
LONG_ROW = 700
"""Characters past which a row scrolls in its card."""


@st.fragment
def rows_section(
    project: Project,
    task: Task,
    rows: Sequence[int],
    key: str,
    version: JudgeVersion | None = None,
    answers: Mapping[str, pl.DataFrame] | None = None,
) -> None:
    if not rows:
        st.caption("There are no such rows.")
        return
    key = f"rows:{key}:{len(rows)}:{rows[0]}"
    rater = seen_by(project)

    def download() -> pl.DataFrame:
        project.ratings.expose(rater, rows, task.id, to_judge=True)
        return rows_table(project, rated_rows(project, task, rows, version, answers))

    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(f"Send {counted(len(rows), 'row')} to Review", key=f"{key}:send", icon=":material/rate_review:"):
            record_exposure(project, task, rows, to_judge=True)  # the list's heading may give away all their answers
            send_to_review(project, task, rows, "Sent from a chart of agreement.")
            page_link("review", "Sent. Open Review", task=task.name, queue="sent")
        download_table(download, f"{task.name} rows", key=key)
    cards = st.container()
    page = st.pagination(-(-len(rows) // PAGE), key=f"{key}:page") if len(rows) > PAGE else 1
    shown = rows[(page - 1) * PAGE : page * PAGE]
    record_exposure(project, task, shown, to_judge=True)
    sealing = fixed_sealing(project)
    for each in rated_rows(project, task, shown, version, answers, brief=True):
        with cards.container(border=True, gap="xsmall"):
            sealed = bool(sealing and each.row.population == "dataset" and sealing.seals(each.row))
            _card(project, task, each, key, sealed)


def _card(project: Project, task: Task, each: RatedRow, key: str, sealed: bool) -> None:
    for said in each.answers:
        _show_said(said, "blue")
    for said in together(each.labels):
        _show_said(said, "orange")
    view = project.layout.view(each.row.cells)
    long = sum(len(shown.text) for shown in view.inputs + view.outputs) > LONG_ROW
    show_row(project, each.row, height=220 if long else None)
    with st.container(horizontal=True, vertical_alignment="center"):
        if each.answers:
            correction_control(project, task, each.row.id, each.value, key)
        if sealed:
            st.badge("Sealed: never teaches a judge", icon=":material/lock:", color="gray")
        st.caption(f"Row {md(each.row.original_id)}", width="content")


def _show_said(said: Said, colour: str) -> None:
    reason = f": {md(said.reason)}" if said.reason else ""
    st.markdown(f":{colour}[●] **{md(said.answer)}** · {md(said.rater)}{reason}")
