"""A row as its raters saw it, in Streamlit elements that show text as typed."""

from collections.abc import Sequence

import streamlit as st

from calibrant.models import Row, Shown
from calibrant.models.content import Part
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
    if not shown.turns:
        _show_parts(shown.parts)
    for turn in shown.turns:
        with st.container(border=True, gap=None):
            st.caption(md(" · ".join(filter(None, [turn.role, turn.label]))))
            _show_parts(turn.parts)


def _show_parts(parts: Sequence[Part]) -> None:
    for part in parts:
        if part.form == "image":
            if part.text:  # always a data URL, so nothing is fetched
                st.image(part.text)
            continue
        if part.label:
            st.caption(md(part.label))
        if part.form == "text":
            st.text(part.text)
        elif part.text:
            st.code(part.text, language="json" if part.form == "json" else None, wrap_lines=True)
