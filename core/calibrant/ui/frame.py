"""What surrounds every page: its tab, and the sidebar."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

import streamlit as st

from calibrant.errors import CalibrantError
from calibrant.server.warming import reading_ahead
from calibrant.store import Project
from calibrant.ui.context import deployment, page_link, project_name
from calibrant.ui.labelling.names import name_switch

PAGES = {
    "home": "home",
    "data": "table_rows",
    "tasks": "checklist",
    "annotate": "edit_note",
    "notes": "sticky_note_2",
    "judges": "gavel",
    "agreement": "balance",
    "review": "rate_review",
    "align": "tune",
    "experiments": "science",
    "monitor": "monitoring",
    "team": "group",
}
"""Each page's file name, and its icon."""

LOGO = (Path(__file__).parent / "logo.svg").read_text("utf-8")
WORDMARK = (Path(__file__).parent / "wordmark.svg").read_text("utf-8")
STYLE = """<style>
/* Streamlit's own margins take a seventh of a 1280-pixel window. */
[data-testid="stMainBlockContainer"] { padding-inline: min(2.5rem, 4vw); max-width: 100rem; }
[data-testid="stMainBlockContainer"] h1 { padding-top: 0; }
/* A grid's own download writes cells that a spreadsheet would run as formulas; `download_table` does not. */
[data-testid="stElementToolbarButton"]:has([aria-label="Download as CSV"]) { display: none; }
</style>"""


def set_up_page() -> None:
    st.set_page_config(page_title="Calibrant", page_icon=LOGO, layout="wide", initial_sidebar_state=210)
    st.html(STYLE)


def page(name: str, default: bool = False) -> Any:
    return st.Page(f"pages/{name}.py", title=name.capitalize(), default=default)


def saying_why_it_waits() -> AbstractContextManager[None]:
    """Around a page. One that is drawn within half a second says nothing."""
    workspace, name = deployment().workspace, project_name() or ""
    cause = workspace.has(name) and reading_ahead(workspace.place(name))
    return st.spinner(cause, show_time=True) if cause else nullcontext()


def show_sidebar(with_name: bool) -> None:
    st.logo(WORDMARK, icon_image=LOGO)
    workspace, name = deployment().workspace, project_name() or ""
    with st.sidebar:
        project_picker(workspace.names())
        with st.container(gap="small"):
            for each, icon in PAGES.items():
                page_link(each, each.capitalize(), icon=f":material/{icon}:")
        if with_name and workspace.has(name) and Project.exists(workspace.place(name)):
            with suppress(CalibrantError):  # the page will say why the project does not open
                name_switch(workspace.open(name))


def project_picker(names: Sequence[str]) -> None:
    def switch() -> None:
        st.query_params.from_dict({"project": st.session_state["project_picker"]})

    if names:
        name = project_name()
        st.session_state["project_picker"] = name if name in names else None
        st.selectbox("Project", names, key="project_picker", on_change=switch, placeholder="Pick one")
