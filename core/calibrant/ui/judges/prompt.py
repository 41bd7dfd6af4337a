"""The messages that a judge is sent."""

from collections.abc import Sequence

import streamlit as st

from calibrant.alignment.preview import shown_prompt
from calibrant.judging.plan import as_it_would_run
from calibrant.llm.messages import Message, text_of
from calibrant.models import Judge
from calibrant.names import quote
from calibrant.store import Project
from calibrant.ui.context import looker
from calibrant.ui.text import md

ROLES = {"system": "Instructions (system)", "user": "Row (user)", "assistant": "An example's answer (assistant)"}


def prompt_section(project: Project, judge: Judge) -> None:
    first = project.rows.page(limit=1)[0]
    wanted = st.text_input("Row", placeholder=f"{first.original_id}, or another id, or some of a row's text", width=480)
    found = (
        (project.rows.find(wanted) or next(iter(project.rows.page(limit=1, search=wanted)), None)) if wanted else first
    )
    if found is None:
        st.info(f"No row has the id or the text {md(quote(wanted))}.")
        return
    st.caption(f"Exactly what the model is sent for row {md(found.original_id)}.")
    show_messages(shown_prompt(project, looker(project), as_it_would_run(project, judge).version, found))


def show_messages(messages: Sequence[Message]) -> None:
    with st.container(gap="xsmall"):
        for message in messages:
            st.markdown(f"**{ROLES[message['role']]}**")
            st.code(text_of(message), language=None, wrap_lines=True)
