"""The guidelines that hold for every task."""

import streamlit as st

from calibrant.errors import InputError
from calibrant.projects.task_edits import save_general_guidelines
from calibrant.store import Project


def general_guidelines(project: Project) -> None:
    key, stored = f"general guidelines:{project.place}", project.about.annotation_prompt
    opened = f"{key}:opened"
    if key not in st.session_state:  # later, the box may hold typing that the server has not heard of
        st.session_state[key] = st.session_state[opened] = stored
    with st.form(f"{key}:form", border=False):
        text = st.text_area(
            "General guidelines",
            placeholder="What holds for every task: who the users are, and what a good output does for them.",
            help="Each label records the version of the guidelines that it was given under.",
            key=key,
        )
        if st.form_submit_button("Save general guidelines"):
            try:
                save_general_guidelines(project, text, st.session_state[opened])
            except InputError as error:
                st.warning(f"{error} Save again to replace this:")
                st.text(stored or "(none)")
                st.session_state[opened] = stored
            else:
                st.session_state[opened] = text
                st.toast("Saved the general guidelines.")
