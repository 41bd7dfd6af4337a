"""Asking who is at the keyboard."""

import streamlit as st

from calibrant.annotation.team import annotator_named
from calibrant.models import Annotator
from calibrant.store import Project
from calibrant.store.annotators import LONGEST_NAME
from calibrant.ui.context import onlooker, viewer
from calibrant.ui.text import md, refusals


def name_form(project: Project, button: str, key: str) -> Annotator | None:
    """The person, once they have pressed the button."""
    last = viewer(project)
    with st.form(key, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Your name", last.name if last else "", max_chars=LONGEST_NAME, width=280)
        pressed = st.form_submit_button(button, type="primary")
    if pressed:
        with refusals():
            return annotator_named(project, name)
    return None


def ask_name(project: Project, button: str, key: str) -> bool:
    """True once they have given it. The browser remembers."""
    if person := name_form(project, button, key):
        onlooker(project).say(project, person)
    return person is not None


def name_switch(project: Project) -> None:
    """Shows whom the pages take the visitor for, if for anyone, and lets them put that right."""
    person = viewer(project)
    if person or onlooker(project).answered:
        label = md(person.name) if person else "No name"
        with st.popover(label, icon=":material/person:", width="stretch", key=f"name:{label}"):
            st.caption("Decisions and corrections are stored under this name, with the answers that you have seen.")
            if ask_name(project, "Switch", "switch_name"):
                st.rerun()
