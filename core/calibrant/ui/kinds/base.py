"""What the pages need to know about a kind of task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import streamlit as st

from calibrant.names import quote
from calibrant.tasks import Answer, BaseKind, Task
from calibrant.ui.text import md

TAKE_AWAY = "(take these away)"

Moves = dict[str, str | None]

VIEWS: dict[type[BaseKind], "View"] = {}


class View(ABC):
    """Fields give a callable that makes the kind, so that its refusal can wait for a click."""

    kind: ClassVar[Any]
    purpose: ClassVar[str]
    """When to choose this kind."""
    move_hint = "Move to…, or take away to be labelled again"

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            VIEWS[cls.kind] = cls()

    @abstractmethod
    def answer_input(self, task: Task, key: str, value: Any) -> Answer | None:
        """Where a person answers outside the labelling screen. None until there is an answer."""

    def new_fields(self, key: str, start: BaseKind | None) -> Callable[[], Any]:
        """For a new task. `start` is a proposal, which may be of another kind."""
        return self.kind

    def stored_fields(self, key: str, kind: Any) -> Callable[[], Any]:
        return self.new_fields(key, kind)

    def question(self, kind: Any) -> dict[str, Any]:
        """What its control on the labelling screen is told."""
        return {}

    def log_filter(self, kind: Any) -> dict[str, Any]:
        """Fields that narrow the logs by their answers, as arguments of `Traffic.select`."""
        return {}

    def ask_moves(self, kind: Any, strays: Mapping[str, object], key: str) -> Moves | None:
        """Where the answers go that an edit orphans, or None until the user has said. `strays` has what holds each."""
        options = [*kind.names, TAKE_AWAY]
        chosen = {
            stray: st.selectbox(
                md(f"{quote(stray)}: {held}"), options, None, placeholder=self.move_hint, key=f"{key}:move:{stray}"
            )
            for stray, held in strays.items()
        }
        if None in chosen.values():
            return None
        return {stray: None if target == TAKE_AWAY else target for stray, target in chosen.items()}


class OutcomeView(View):
    def new_fields(self, key: str, start: BaseKind | None) -> Callable[[], Any]:
        names = "\n".join(start.names) if start else ""
        text = st.text_area("Outcomes, one on each line", names, placeholder="pass\nfail", key=f"{key}:outcomes")
        return lambda: self.kind.of(_lines(text))

    def stored_fields(self, key: str, kind: Any) -> Callable[[], Any]:
        """The outcomes keep their ids."""
        st.caption("Retype an outcome to rename it: its labels come along. Clear it to remove it.")
        with st.container(horizontal=True):
            names = {
                outcome.id: st.text_input(
                    f"Outcome {place}", outcome.name, key=f"{key}:outcome:{outcome.id}", width=180
                )
                for place, outcome in enumerate(kind.outcomes, 1)
            }
        added = st.text_area("More outcomes, one on each line", height=68, key=f"{key}:more")
        kept = [(outcome_id, name) for outcome_id, name in names.items() if name.strip()]
        return lambda: kind.revised([*kept, *((None, name) for name in _lines(added))])

    def question(self, kind: Any) -> dict[str, Any]:
        return {"options": [{"value": outcome.id, "name": outcome.name} for outcome in kind.outcomes]}

    def log_filter(self, kind: Any) -> dict[str, Any]:
        if not kind.has_classes:
            return {}
        return {"outcome": st.selectbox("Outcome", kind.names, index=None, placeholder="Any", width=240)}


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]
