"""The Home page's parts: making, picking, summing up and deleting projects."""

import streamlit as st

from calibrant.demo import SAMPLES
from calibrant.errors import CalibrantError
from calibrant.names import counted, quote
from calibrant.projects.next_step import next_step
from calibrant.projects.status import Status
from calibrant.server.site import DEMO_SOURCE
from calibrant.server.workspace import Workspace
from calibrant.ui.context import page_link, switch_page
from calibrant.ui.fragments import dialog
from calibrant.ui.notes import open_tab
from calibrant.ui.text import md, refusals, show_error


def welcome(workspace: Workspace) -> None:
    st.title("Can I trust this LLM judge?", anchor=False)
    st.markdown("People label rows. Judges label the same rows. Calibrant shows how well they agree.")
    existing, new = st.columns(2, border=True)
    with existing:
        names = workspace.names()
        st.subheader("Open a project" if names else "Look around first", anchor=False)
        for name in names:
            page_link("home", md(name), icon=":material/folder:", project=name)
        if lacking := [name for name in SAMPLES if not workspace.has(name)]:
            st.caption("The demo is a three-minute tour of a finished project. It needs no key and no network.")
            if st.button("Open the demo"):
                for name in lacking:
                    SAMPLES[name](DEMO_SOURCE, workspace.root / name).close()
                switch_page("home", project="tour")
    with new:
        st.subheader("Start a project", anchor=False)
        create_form(workspace)


def create_form(workspace: Workspace) -> None:
    with st.form("new_project", border=False):
        name = st.text_input("Project name", placeholder="support-replies")
        if st.form_submit_button("Create project", type="primary"):
            with refusals():
                switch_page("data", project=workspace.create(name).name)


def standing(status: Status, with_next_step: bool) -> None:
    figures = {
        "Rows": status.rows,
        "Tasks": status.tasks,
        "Labelled rows": status.labelled_rows,
        "Annotators": len(status.annotators),
        "Judges": len(status.judges),
        "Logged calls": status.logs,
    }
    for column, (label, count) in zip(st.columns(len(figures), border=True), figures.items(), strict=True):
        column.metric(label, f"{count:,}")
    if not with_next_step:
        return
    step = next_step(status)
    with st.container(border=True):
        st.subheader("Next step", anchor=False)
        st.markdown(step.why)
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button(step.action, type="primary", icon=":material/arrow_forward:", icon_position="right"):
                if step.page == "notes":
                    open_tab("Failure modes" if status.failure_modes else "Notes")
                switch_page(step.page)
            if status.rows and not status.tasks:
                page_link("tasks", "I know what to ask: define a task", icon=None)


def damaged(workspace: Workspace, name: str, error: CalibrantError) -> None:
    st.title(md(name), anchor=False)
    st.markdown("This project does not open.")
    show_error(error)
    with st.container(horizontal=True):
        project_buttons(workspace, name, None)


def project_buttons(workspace: Workspace, name: str, status: Status | None) -> None:
    if not workspace.only:
        with st.popover("New project", icon=":material/add:"):
            create_form(workspace)
        if st.button("Delete project", icon=":material/delete:"):
            ask_to_delete(workspace, name, status)


@dialog("Delete this project?")
def ask_to_delete(workspace: Workspace, name: str, status: Status | None) -> None:
    st.markdown(md(f"{quote(name)} goes, with {_holdings(status) if status else 'all of its files'}."))
    if workspace.trash:
        st.caption(md(f"Its folder moves to {workspace.trash}. Empty that to erase it for good."))
    else:
        st.caption("Its schema stays in the database, as `calibrant_.trash-…`. Drop that to erase it for good.")
    with st.container(horizontal=True):
        delete, keep = st.button("Delete it", type="primary"), st.button("Keep it")
    if delete:
        workspace.delete(name, keep=DEMO_SOURCE)
        st.query_params.clear()
    if delete or keep:
        st.rerun()


def _holdings(status: Status) -> str:
    held = [
        counted(status.rows, "row"),
        counted(status.tasks, "task"),
        counted(status.notes, "note"),
        f"the labels of {counted(len(status.annotators), 'annotator')}",
        f"the answers of {counted(len(status.judges), 'judge')}",
    ]
    return f"{', '.join(held)} and {counted(status.logs, 'logged call')}"
