"""The fields that define a task's kind. Each function gives a callable, so that its refusal can wait for a click."""

from collections.abc import Callable

import streamlit as st

from calibrant.errors import InputError
from calibrant.tasks import Choice, Kind, MultiLabel, OutcomeKind, Scale, Text

KINDS = {
    "Choice": "Exactly one of several outcomes, such as pass or fail.",
    "Multi-label": "Any number of outcomes, none included, such as kinds of harm.",
    "Scale": "A number in a range, such as 1 to 5.",
    "Text": "A free answer, such as a correction.",
}


def kind_fields(key: str, start: Kind | None = None) -> Callable[[], Kind]:
    """For a new task."""
    title = st.segmented_control(
        "Kind", list(KINDS), default=start.title.capitalize() if start else "Choice", required=True, key=f"{key}:kind"
    )
    st.caption(KINDS[title])
    if title == "Text":
        return Text
    if title == "Scale":
        return _scale_fields(key, start if isinstance(start, Scale) else Scale(min=1, max=5, step=1))
    names = "\n".join(start.names) if isinstance(start, OutcomeKind) else ""
    text = st.text_area("Outcomes, one on each line", names, placeholder="pass\nfail", key=f"{key}:outcomes")
    return lambda: Choice.of(_lines(text)) if title == "Choice" else MultiLabel.of(_lines(text))


def stored_kind_fields(key: str, kind: Kind) -> Callable[[], Kind]:
    """For a stored task, whose outcomes keep their ids."""
    if isinstance(kind, Scale):
        return _scale_fields(key, kind)
    if isinstance(kind, Text):
        return Text
    st.caption("Retype an outcome to rename it: its labels come along. Clear it to remove it.")
    with st.container(horizontal=True):
        names = {
            outcome.id: st.text_input(f"Outcome {place}", outcome.name, key=f"{key}:outcome:{outcome.id}", width=180)
            for place, outcome in enumerate(kind.outcomes, 1)
        }
    added = st.text_area("More outcomes, one on each line", height=68, key=f"{key}:more")
    kept = [(outcome_id, name) for outcome_id, name in names.items() if name.strip()]
    return lambda: kind.revised([*kept, *((None, name) for name in _lines(added))])


def _scale_fields(key: str, start: Scale) -> Callable[[], Kind]:
    def number(label: str, value: float | None, placeholder: str = "") -> float | None:
        name = f"{key}:{label}"
        st.session_state.setdefault(name, value)  # a field that is given its value here can be cleared
        return st.number_input(label, value=None, step=1.0, format="%g", placeholder=placeholder, key=name, width=160)

    with st.container(horizontal=True):
        fields = {
            "min": number("Minimum", start.min),
            "max": number("Maximum", start.max),
            "step": number("Step", start.step, "Any number"),
        }

    def scale() -> Scale:
        if fields["min"] is None or fields["max"] is None:
            raise InputError("A scale needs a minimum and a maximum.")
        return Scale.model_validate(fields)

    return scale


def describe(kind: Kind) -> str:
    if isinstance(kind, OutcomeKind):
        return f"{'One' if isinstance(kind, Choice) else 'Any'} of: {' · '.join(kind.names)}"
    return kind.describe().capitalize()


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]
