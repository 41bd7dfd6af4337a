"""What every page asks first: who is here, and in which project."""

from contextlib import suppress
from typing import NoReturn

import streamlit as st
from streamlit.errors import StreamlitAPIException
from streamlit.runtime.scriptrunner import StopException

from calibrant.annotation.onlookers import Looking, Onlooker
from calibrant.models import Annotator
from calibrant.names import quote
from calibrant.projects.kept import cached as cached
from calibrant.server.access import BROWSER_COOKIE, OWNER, SIGN_IN, Access, Visitor
from calibrant.server.deployment import deployment as deployment
from calibrant.store import Project
from calibrant.store.tokens import digest, new_secret
from calibrant.ui.text import md

MADE_FIRST_INVITE = "made_first_invite"
"""Set in the session that turned sign-in on, whose connection is older than its cookie."""


def visitor() -> Visitor:
    """Checked anew on each call, so that a revoked invite ends an open session too."""
    if st.session_state.get(MADE_FIRST_INVITE):
        return OWNER
    known = Access(deployment()).visitor(st.context.cookies, st.query_params.get("project"))
    if known is None:
        empty_state("Sign in", SIGN_IN)
    return known


def project_name() -> str | None:
    """The project that the address names, else the session's last, else the only one."""
    if invited := visitor().project:
        return invited
    workspace = deployment().workspace
    if name := st.query_params.get("project"):
        return name
    if workspace.has(last := st.session_state.get("last_project", "")):
        return last
    names = workspace.names()
    return names[0] if len(names) == 1 else None


def current_project() -> Project:
    name = project_name()
    if name is None:
        empty_state("No project is open", "Everything here belongs to a project.", "home", "Pick or create one")
    if not deployment().workspace.has(name):
        empty_state(
            f"There is no project {md(quote(name))}", "It may have been moved or deleted.", "home", "Go to Home"
        )
    if st.query_params.get("project") != name:
        st.query_params["project"] = name
    st.session_state["last_project"] = name
    return deployment().workspace.open(name)


def onlooker(project: Project) -> Onlooker:
    """The user of this tab. A browser that keeps no cookies counts as a new one in each tab."""
    mark = digest(st.context.cookies.get(BROWSER_COOKIE) or new_secret())
    known: Onlooker = st.session_state.setdefault(f"onlooker:{project.about.uid}", Onlooker(mark))
    return known


def viewer(project: Project) -> Annotator | None:
    """Who is looking: an invited annotator, whoever labelled in this tab, or who this browser's user said they are."""
    if invited := visitor().name:
        return project.annotators.find(invited)
    return onlooker(project).person(project)


def seen_by(project: Project) -> int:
    """The rater under whom to record what is shown. Where that is in doubt, the page ends here, with the question."""
    if person := viewer(project):
        return person.rater
    looking = onlooker(project)
    if people := looking.might_be(project):
        with st.container(border=True):
            st.markdown("**Who is looking?** A label that you give after seeing these answers will not count as blind.")
            with st.container(horizontal=True):
                for each in [*people, None]:
                    label, key = (md(each.name), each.rater) if each else ("Someone else", "other")
                    st.button(label, key=f"looking:{key}", on_click=looking.say, args=(project, each))
            st.caption("This browser will remember.")
        end_page()
    return looking.seen_by(project)


def looker(project: Project) -> Looking:
    """For the core's listings of answers. What a visitor sees before giving a name becomes theirs with the name."""
    return lambda: seen_by(project)


def _address(query: dict[str, str]) -> dict[str, str]:
    name = project_name()
    return ({"project": name} if name and deployment().workspace.has(name) else {}) | query


def page_link(page: str, label: str, icon: str | None = ":material/arrow_forward:", **query: str) -> None:
    """A link within the open project. An invited annotator has nowhere else to go, and gets none."""
    if visitor().owner:
        st.page_link(f"pages/{page}.py", label=label, icon=icon, query_params=_address(query))


def switch_page(page: str, **query: str) -> NoReturn:
    st.switch_page(f"pages/{page}.py", query_params=_address(query))


def end_page() -> NoReturn:
    """After `st.stop()` nothing more can be drawn, so a spinner around the page would turn for ever."""
    raise StopException


def empty_state(title: str, explanation: str, page: str | None = None, label: str | None = None) -> NoReturn:
    """Ends the page with what is missing, and the way there. The texts are Markdown."""
    with st.container(border=True):
        st.subheader(title, anchor=False)
        st.markdown(explanation)
        if page:
            page_link(page, label or f"Go to {page.capitalize()}")
    end_page()


def redraw() -> NoReturn:
    """Reruns the fragment at hand, or the page where a click came with a run of all of it."""
    with suppress(StreamlitAPIException):
        st.rerun(scope="fragment")
    st.rerun()
