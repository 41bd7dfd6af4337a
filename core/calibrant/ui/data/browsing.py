"""Browsing and searching the stored rows."""

import math

import streamlit as st

from calibrant.models import Row, cell_text
from calibrant.names import counted, quote
from calibrant.store import Depends, Project
from calibrant.ui.context import cached
from calibrant.ui.data.grids import text_grid
from calibrant.ui.labelling.reading import show_row
from calibrant.ui.text import md

PAGE = 100


@st.fragment
def rows_section(project: Project) -> None:
    search = st.text_input(
        "Search", placeholder="Search ids and cells", icon=":material/search:", label_visibility="collapsed", width=480
    ).strip()
    count = cached(project, ("rows that hold", search), lambda: project.rows.count(search=search), Depends())
    if not count:
        st.info(md(f"No row holds {quote(search)}."))
        return
    place = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{counted(count, 'matching row' if search else 'row')}. Click one to read it whole.")
        number = st.pagination(math.ceil(count / PAGE), key=f"page of {search}") if count > PAGE else 1

    rows, columns = project.rows.page((number - 1) * PAGE, PAGE, search), project.layout.columns
    ids = {"original_id" if "original_id" not in columns else "row id": [row.original_id for row in rows]}
    with place:
        picked = text_grid(
            ids | {name: [row.cells.get(name) for row in rows] for name in columns},
            most_rows=10,
            on_select="rerun",
            selection_mode="single-cell",
            key=f"rows:{search}:{number}:{st.session_state.get('rows_read', 0)}",
        )
    for index, _ in picked.selection.cells:
        dialog = st.dialog(md(f"Row {rows[index].original_id}"), width="large", on_dismiss=_unpick)
        dialog(_read)(project, rows[index])


def _unpick() -> None:
    st.session_state["rows_read"] = st.session_state.get("rows_read", 0) + 1


def _read(project: Project, row: Row) -> None:
    show_row(project, row)
    layout = project.layout
    if metadata := [name for name in layout.columns if name not in layout.inputs + layout.outputs]:
        st.caption("**Metadata**, which annotators do not see")
        st.text("\n".join(f"{name}: {cell_text(row.cells.get(name))}" for name in metadata))
