"""Browsing and searching the stored rows."""

import math

import streamlit as st

from calibrant.models import Row, cell_text
from calibrant.names import counted, quote
from calibrant.store import Project
from calibrant.ui.context import cached
from calibrant.ui.data.grids import grid_height, grid_widths, text_frame
from calibrant.ui.labelling.reading import show_row
from calibrant.ui.text import md

PAGE = 100


@st.fragment
def rows_section(project: Project) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        search = st.text_input(
            "Search", placeholder="Search ids and cells", icon=":material/search:", label_visibility="collapsed"
        ).strip()
        count = cached(project, ("rows that hold", search), lambda: project.rows.count(search=search))
        st.markdown(counted(count, "matching row" if search else "row"), width="content")
        pages = math.ceil(count / PAGE)
        number = st.pagination(pages, max_visible_pages=5, key=f"page of {search}") if pages > 1 else 1
    if not count:
        st.info(md(f"No row holds {quote(search)}."))
        return

    rows = project.rows.page((number - 1) * PAGE, PAGE, search)
    layout = project.layout
    ids = "original_id" if "original_id" not in layout.columns else "original_id (row)"
    frame = text_frame(
        {ids: [row.original_id for row in rows]} | {c: [row.cells.get(c) for row in rows] for c in layout.columns}
    )
    picked = st.dataframe(
        frame,
        height=grid_height(len(rows), most=9),
        column_config=grid_widths(frame),
        on_select="rerun",
        selection_mode="single-cell",
        key=f"rows:{search}:{number}:{st.session_state.get('rows_read', 0)}",
    ).selection.cells
    st.caption("Click a row to read it whole.")
    if picked:
        st.dialog(md(f"Row {rows[picked[0][0]].original_id}"), width="large", on_dismiss=_unpick)(_read)(
            project, rows[picked[0][0]]
        )


def _unpick() -> None:
    st.session_state["rows_read"] = st.session_state.get("rows_read", 0) + 1


def _read(project: Project, row: Row) -> None:
    show_row(project, row)
    layout = project.layout
    if metadata := [name for name in layout.columns if name not in layout.inputs + layout.outputs]:
        st.caption("**Metadata**, which annotators do not see")
        st.text("\n".join(f"{name}: {cell_text(row.cells.get(name))}" for name in metadata))
