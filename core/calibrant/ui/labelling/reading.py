"""A row as its raters saw it, in Streamlit elements that show text as typed."""

import streamlit as st

from calibrant.models import Row, Shown
from calibrant.store import Project
from calibrant.ui.text import md


def show_row(project: Project, row: Row, height: int | None = None) -> None:
    """With a `height` in pixels, a longer row scrolls."""
    view = project.layout.view(row.cells)
    with st.container(height=height or "content", border=height is not None, gap="xsmall"):
        for shown in view.inputs:
            _show_cell(shown)
        places = st.columns(2) if len(view.outputs) == 2 else [st.container()] * len(view.outputs)
        for place, shown in zip(places, view.outputs, strict=True):
            with place, st.container(gap="xsmall"):
                _show_cell(shown)


def _show_cell(shown: Shown) -> None:
    st.caption(f"**{md(shown.name)}**")
    if shown.form == "chat":
        for turn in shown.turns:
            with st.container(border=True, gap=None):
                st.caption(md(turn.role))
                st.text(turn.content)
    elif shown.form == "json":
        st.code(shown.text, language="json", wrap_lines=True)
    else:
        st.text(shown.text)
