"""What a session has typed into a judge's form and not saved. It outlasts a switch of tab or page."""

import secrets
from dataclasses import dataclass, field

import streamlit as st

from calibrant.models import Judge
from calibrant.projects.judge_config import JudgeConfig
from calibrant.store import Project


@dataclass
class Draft:
    start: JudgeConfig | None
    """The judge as it was stored when the form was filled from it."""
    key: str = field(default_factory=lambda: f"judge:{secrets.token_hex(4)}")
    """Begins the keys of the form's widgets, whose values Streamlit keeps."""
    offered: dict[str, object] | None = None
    """What the fields held at first."""
    warned_of: JudgeConfig | None = None
    """A change made elsewhere, which the user has been told that saving would replace."""

    def fields(self) -> dict[str, object]:
        return {name: st.session_state.get(name) for name in self.offered or ()}

    @property
    def edited(self) -> bool:
        return self.offered is not None and self.fields() != self.offered


def _place(project: Project, judge: Judge | None) -> str:
    return f"judge draft:{project.about.uid}:{project.place}:{judge.rater if judge else 'new'}"


def draft_of(project: Project, judge: Judge | None, stored: JudgeConfig | None) -> Draft:
    """An untouched form follows the stored judge."""
    draft = st.session_state.get(place := _place(project, judge))
    if draft is None or (draft.start != stored and not draft.edited):
        draft = st.session_state[place] = Draft(stored)
    return draft


def remember_fields(draft: Draft) -> None:
    """Once the form has been drawn. Keys and buttons are no part of a judge."""
    if draft.offered is None:
        names = [name for name in map(str, st.session_state) if name.startswith(f"{draft.key}:")]
        kept = (name for name in names if name.split(":")[2] not in ("key", "test"))
        draft.offered = {name: st.session_state[name] for name in kept}


def discard_draft(project: Project, judge: Judge | None) -> None:
    st.session_state.pop(_place(project, judge), None)


def has_unsaved_changes(project: Project, judge: Judge) -> bool:
    draft = st.session_state.get(_place(project, judge))
    return draft is not None and draft.edited
