"""The guidelines that hold for every task."""

import streamlit as st

from calibrant.annotation.task_edits import save_general_guidelines
from calibrant.store import Project
from calibrant.ui.text import refusals


def general_guidelines(project: Project) -> None:
    key, stored = f"general guidelines:{project.folder}", project.about.annotation_prompt
    started = f"{key}:opened"
    # Text that was not touched follows the store. Text that was typed stays, whatever another tab has saved.
    if key not in st.session_state or st.session_state[key] in (st.session_state.get(started), stored):
        st.session_state[key] = st.session_state[started] = stored
    opened = st.session_state[started]
    with st.form(f"{key}:form", border=False):
        text = st.text_area(
            "General guidelines",
            placeholder="What holds for every task: who the users are, and what a good output does for them.",
            help="Each label records the version of the guidelines that it was given under.",
            key=key,
        )
        if opened != stored:
            st.warning("They changed elsewhere while this was open, so yours were not saved. Save again to replace:")
            st.text(stored or "(none)")
            st.session_state[started] = stored
        if st.form_submit_button("Save general guidelines") and opened == stored:
            with refusals():
                save_general_guidelines(project, text, opened)
                st.session_state[started] = text
                st.toast("Saved the general guidelines.")
