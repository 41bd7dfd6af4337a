"""Finding out who is about to label."""

import streamlit as st

from calibrant.annotation.team import annotator_named
from calibrant.models import Annotator
from calibrant.store import Project
from calibrant.ui.context import onlooker, visitor
from calibrant.ui.labelling.names import name_form
from calibrant.ui.text import md, refusals


def known_annotator(project: Project) -> Annotator | None:
    """An invited annotator is who their invite says. The owner is who the address says, so that a reload resumes."""
    if invited := visitor().name:
        return annotator_named(project, invited)
    earlier, looking = f"labelling_as:{project.place}", onlooker(project).person(project)
    carries_on = looking is not None and st.session_state.get(earlier) == looking.name
    if name := st.query_params.get("annotator", st.session_state[earlier] if carries_on else None):
        with refusals():
            person = annotator_named(project, name)
            onlooker(project).label_as(project, person)
            st.session_state[earlier] = person.name
            if st.query_params.get("annotator") != person.name:
                st.query_params["annotator"] = person.name
            return person
    return None


def welcome(project: Project) -> None:
    st.title("Annotate")
    reading = st.query_params.get("read") or not project.tasks.all()
    what = (
        "Notes are stored under your name as you write" if reading else "Labels are stored under your name as you give"
    )
    st.markdown(f"{what} them. Use the same name to carry on later.")
    if person := name_form(project, "Start reading" if reading else "Start labelling", "annotator"):
        _start_as(person.name)
        st.rerun()
    if people := [person for person in project.annotators.all() if not person.model_labelled]:
        st.caption("Or carry on as")
        with st.container(horizontal=True):
            for person in people[-20:]:
                st.button(md(person.name), key=f"as-{person.rater}", on_click=_start_as, args=(person.name,))


def _start_as(name: str) -> None:
    st.query_params["annotator"] = name
