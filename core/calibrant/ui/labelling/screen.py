"""The labelling screen: a component that works ahead of the server, inside a fragment that answers it."""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import streamlit as st

from calibrant.annotation.session import LabellingSession
from calibrant.models import Annotator
from calibrant.store import Project
from calibrant.ui import kinds
from calibrant.ui.context import current_project, visitor
from calibrant.ui.fragments import fragment_or
from calibrant.ui.labelling.cards import Json
from calibrant.ui.labelling.protocol import Request, respond

BROWSER = Path(__file__).parent / "browser"
DATABASE_AWAY = "The server cannot reach its database. Your labels wait in this browser, and are sent once it can."
IMPORT = re.compile(r"^import .*\n", re.MULTILINE)


@cache
def _component() -> Any:
    # Streamlit takes one script as text. The modules' top-level names are distinct, so joining them is the whole build.
    script = "\n".join(IMPORT.sub("", _read(file)) for file in [*kinds.files("js"), *sorted(BROWSER.glob("*.js"))])
    style = "\n".join(_read(file) for file in [*sorted(BROWSER.glob("styles/*.css")), *kinds.files("css")])
    return st.components.v2.component("labelling", html=_read(BROWSER / "screen.html"), css=style, js=script)


def _read(file: Path) -> str:
    return file.read_text("utf-8")


def labelling_screen(project: Project, person: Annotator, only_reading: bool = False) -> None:
    st.html(BROWSER / "page.css")
    st.session_state["desk"] = LabellingSession(project, person, only_reading)
    seat = {"uid": project.about.uid, "project": project.name, "annotator": person.name, "only_reading": only_reading}
    st.session_state["seat"] = f"screen-{seat['uid']}-{person.rater}", seat | {"may_switch": visitor().owner}
    _exchange()


def _answer(reply_to: Callable[[Request], Json]) -> None:
    key, seat = st.session_state["seat"]
    request = Request.model_validate(st.session_state.get(key, {}).get("request") or {})
    _component()(key=key, data={"seat": seat, "reply": reply_to(request)}, on_request_change=lambda: None)


@fragment_or(lambda: _answer(lambda request: {"reply_to": request.id, "problem": DATABASE_AWAY}))
def _exchange() -> None:
    desk: LabellingSession = st.session_state["desk"]
    project, person = desk.project, desk.person
    # A fragment's rerun does not pass the page's checks, and the project or the person may have been deleted since.
    if (
        current_project() is not project
        or project.annotators.find(visitor().name or person.name) != person
        or project.about.uid != st.session_state["seat"][1]["uid"]
    ):
        st.rerun()
    _answer(partial(respond, desk))
