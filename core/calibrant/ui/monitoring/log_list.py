"""The Monitor page's list of logs."""

from datetime import UTC, datetime
from typing import Any

import streamlit as st

from calibrant.models.content import show_cell
from calibrant.monitoring.pending import ask_again
from calibrant.monitoring.traffic import Entry, Traffic
from calibrant.ui.context import looker
from calibrant.ui.erasing import ask_to_erase
from calibrant.ui.fragments import fragment
from calibrant.ui.kinds import view_of
from calibrant.ui.labelling.cards import gist
from calibrant.ui.labelling.correction import correction_control
from calibrant.ui.labelling.reading import show_row
from calibrant.ui.text import md

PAGE = 10
MARKS = {True: "&ensp;:green-badge[sure]", False: "&ensp;:orange-badge[unsure]", None: ""}
NEWEST = "monitor_newest_log"
"""The list stays as it was until Refresh, so that live traffic does not move it under the reader."""


def logs_section(traffic: Traffic) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        keys = traffic.select(**_filters(traffic))
        newest = st.session_state.setdefault(f"{NEWEST}:{traffic.project.place}", traffic.logs["row"].max() or 0)
        listed = [key for key in keys if key <= newest]
        pages = max(1, -(-len(listed) // PAGE))
        page = st.number_input(f"Page, of {pages:,}", 1, pages, width=140) if pages > 1 else 1
        if traffic.count("failed"):
            st.button("Ask again for the failed", on_click=ask_again, args=(traffic.project, traffic.judge))
    newer = f" Refresh to see {len(keys) - len(listed):,} more." if len(keys) > len(listed) else ""
    st.caption(f"Matching logs, newest first: {len(listed):,}.{newer}")

    for entry in traffic.reveal(looker(traffic.project), listed[(page - 1) * PAGE : page * PAGE]):
        _card(traffic, entry)


def unpin() -> None:
    for key in [key for key in st.session_state if str(key).startswith(NEWEST)]:
        del st.session_state[key]


def _filters(traffic: Traffic) -> dict[str, Any]:
    chosen = view_of(traffic.task.kind).log_filter(traffic.task.kind)
    status = st.selectbox("Status", ["done", "pending", "failed"], index=None, placeholder="Any", width=160)
    if any(traffic.marked):
        mark = st.selectbox("Triage", ["sure", "unsure"], index=None, placeholder="Any", width=160)
        chosen = chosen | {"sure": None if mark is None else mark == "sure"}
    return chosen | {"status": status}


def _card(traffic: Traffic, entry: Entry) -> None:
    project, task, row = traffic.project, traffic.task, entry.row
    with st.container(border=True):
        call, judged = (column.container(gap="xsmall") for column in st.columns([3, 2]))
        with call:
            st.caption(f"{datetime.fromtimestamp(entry.logged_at, UTC):%d %b %Y, %H:%M:%S} UTC · {row.original_id}")
            layout = project.layout
            for column in (*layout.inputs[:2], *layout.outputs[:2]):
                st.markdown(f":gray[{md(column)}]&ensp;{md(_excerpt(row.cells.get(column)))}")
        with judged:
            if entry.answer and entry.answer.value is not None:
                st.markdown(f"**{md(_excerpt(task.show(entry.answer.value)))}**{MARKS[entry.sure]}")
                st.text(entry.answer.reason or "")
                fragment(correction_control)(project, task, row.id, entry.answer.value, key=f"log-{row.id}-{task.id}")
            elif entry.withheld:
                st.markdown(":material/visibility_off: **In an audit**")
                st.caption("The score is hidden until somebody has labelled this log.")
            else:
                st.markdown(
                    f"**{'Not asked about this task' if entry.status == 'done' else entry.status.capitalize()}**"
                )
                st.text(entry.note or ("Waiting for its turn." if entry.status == "pending" else ""))
        with call.container(horizontal=True, vertical_alignment="center"):
            in_full = st.toggle("Show in full", key=f"log-{row.id}-full")
            if st.button("Erase…", type="tertiary", icon=":material/delete:", key=f"log-{row.id}-erase"):
                ask_to_erase(project, [row.id])
        if in_full:
            show_row(project, row)


def _excerpt(cell: object, length: int = 160) -> str:
    return gist(show_cell("", cell), length)
