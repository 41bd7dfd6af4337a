"""A scale on the pages."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from calibrant.errors import InputError
from calibrant.names import listed
from calibrant.tasks import Answer, BaseKind, Scale, Task
from calibrant.ui.kinds.base import Moves, View
from calibrant.ui.text import md

MOST_BUTTONS = 11


class ScaleView(View):
    kind = Scale
    purpose = "A number in a range, such as 1 to 5."

    def new_fields(self, key: str, start: BaseKind | None) -> Callable[[], Scale]:
        start = start if isinstance(start, Scale) else Scale(min=1, max=5, step=1)

        def number(label: str, value: float | None, placeholder: str = "") -> float | None:
            name = f"{key}:{label}"
            st.session_state.setdefault(name, value)  # a field that is given its value here can be cleared
            return st.number_input(
                label, value=None, step=1.0, format="%g", placeholder=placeholder, key=name, width=160
            )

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

    def answer_input(self, task: Task, key: str, value: Any) -> Answer | None:
        kind: Any = task.kind
        label = md(task.name)
        start = kind.snap(value) if isinstance(value, int | float) else None
        if points := kind.points(MOST_BUTTONS):
            return st.pills(label, points, default=start, format_func=lambda point: md(kind.show(point)), key=key)
        number = st.number_input(
            label, kind.min, kind.max, start, kind.step, format="%g", placeholder=kind.describe(), key=key
        )
        try:
            return task.parse(number)
        except ValueError as error:
            st.error(md(error))
            return None

    def question(self, kind: Scale) -> dict[str, Any]:
        points = kind.points(MOST_BUTTONS)
        options = [{"value": point, "name": kind.show(point)} for point in points] if points else None
        return kind.model_dump(include={"min", "max", "step"}) | {"options": options}

    def log_filter(self, kind: Scale) -> dict[str, Any]:
        between = st.slider("Score", kind.min, kind.max, kind.span, kind.step, format="%g", width=240)
        return {"between": None if between == kind.span else between}

    def ask_moves(self, kind: Scale, strays: Mapping[str, object], key: str) -> Moves | None:
        ways = ["Move each to the nearest number on the new scale", "Take them away, to be labelled again"]
        label = f"Off the new scale: {listed(strays, 10)}"
        if (way := st.radio(md(label), ways, None, key=f"{key}:move")) is None:
            return None
        return {stray: repr(kind.snap(float(stray))) if way == ways[0] else None for stray in strays}
