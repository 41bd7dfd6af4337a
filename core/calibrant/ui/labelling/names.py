"""Asking who is at the keyboard."""

import streamlit as st

from calibrant.annotation.team import check_name
from calibrant.models import Annotator
from calibrant.store import Project
from calibrant.store.annotators import LONGEST_NAME
from calibrant.ui.context import remember_annotator, viewer
from calibrant.ui.text import refusals


def sign_as(project: Project, name: str) -> Annotator:
    check_name(project, name)
    return remember_annotator(project, name)


def name_form(project: Project, button: str, key: str) -> Annotator | None:
    """The person, once they have pressed the button."""
    last = viewer(project)
    with st.form(key, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Your name", last.name if last else "", max_chars=LONGEST_NAME, width=280)
        pressed = st.form_submit_button(button, type="primary")
    if pressed:
        with refusals():
            return sign_as(project, name)
    return None
