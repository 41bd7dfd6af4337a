"""Choosing which columns annotators and judges see."""

from collections.abc import Collection, Sequence

import streamlit as st

from calibrant.models.content import show_cell
from calibrant.models.rows import Layout
from calibrant.projects.columns import RatedOutputs, check_roles, save_roles
from calibrant.store import Project
from calibrant.ui.context import redraw
from calibrant.ui.fragments import fragment
from calibrant.ui.labelling.reading import show_row
from calibrant.ui.text import md, refusals

INPUTS_HINT = "What the model was given. Annotators and judges see these."
OUTPUTS_HINT = "What is judged. Two outputs stand side by side."
CHAT_WAYS = ["The whole chat", "The last reply, with the turns before it as context"]


def inputs_field(columns: Sequence[str], start: Sequence[str], key: str) -> tuple[str, ...]:
    return tuple(st.multiselect("Inputs", columns, start, help=INPUTS_HINT, placeholder="None", key=f"{key}:inputs"))


def outputs_field(columns: Sequence[str], start: Sequence[str], key: str) -> tuple[str, ...]:
    return tuple(st.multiselect("Outputs", columns, start, help=OUTPUTS_HINT, key=f"{key}:outputs"))


def group_field(columns: Sequence[str], start: str | None, key: str) -> str | None:
    hint = "Rows that share this column's value, such as one conversation's, are sealed together when aligning."
    return optional_column("Group", columns, start, key, hint, "None")


def optional_column(
    label: str, columns: Sequence[str], start: str | None, key: str, hint: str, placeholder: str
) -> str | None:
    name = f"{key}:{label}"
    st.session_state.setdefault(name, start)  # a select box that is given its value here can be cleared
    return st.selectbox(label, columns, None, help=hint, placeholder=placeholder, key=name)


def chat_fields(outputs: Sequence[str], chats: Collection[str], split: Collection[str], key: str) -> tuple[str, ...]:
    """The outputs of which only the last reply is judged."""
    return tuple(
        name
        for name in outputs
        if name in chats
        and CHAT_WAYS[1]
        == st.radio(f"{md(name)} holds chats. Judge:", CHAT_WAYS, int(name in split), horizontal=True, key=key + name)
    )


@fragment
def roles_section(project: Project) -> None:
    layout, key = project.layout, f"roles:{project.place}"
    first = project.rows.page(limit=20)
    chats = {name for name in layout.columns for row in first if show_cell(name, row.cells.get(name)).turns}
    left, right = st.columns([2, 3], gap="medium")
    with left:
        inputs = inputs_field(layout.columns, layout.inputs, key)
        outputs = outputs_field(layout.columns, layout.outputs, key)
        split = chat_fields(outputs, chats, layout.split_chats, key)
        group = group_field(layout.columns, layout.group_column, key)
        roles = layout.replace(inputs=inputs, outputs=outputs, split_chats=split, group_column=group)
        st.caption("The other columns are metadata, for slices and samples.")
        with refusals():
            _save_button(project, roles, key)
    with right:
        st.markdown("The first row, as annotators and judges now see it")
        show_row(project, first[0], height=360)


def _save_button(project: Project, roles: Layout, key: str) -> None:
    ratings_fit = blocked = False
    try:
        check_roles(project, roles)
    except RatedOutputs as rated:
        st.warning(md(f"{rated.cause} To judge that too, start another project from the same rows."))
        claim = f"The ratings were about {rated.after} all along, and {rated.before} was chosen by mistake"
        ratings_fit = st.checkbox(md(claim), key=f"{key}:fit:{rated.after}")
        blocked = not ratings_fit
    if st.button("Save columns", type="primary", disabled=blocked):
        save_roles(project, roles, ratings_fit=ratings_fit)
        st.toast("Saved the columns.")
        redraw()
