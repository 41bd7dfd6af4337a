"""A Streamlit control for one answer, wherever a person answers outside the labelling screen."""

import streamlit as st

from calibrant.tasks import Answer, Choice, MultiLabel, Scale, Task
from calibrant.ui.text import md

NONE_OF_THESE = ""
"""No outcome can have this name."""


def answer_input(task: Task, key: str, value: Answer | None = None) -> Answer | None:
    """None until there is an answer. Nothing is selected unless `value` is given."""
    kind, label = task.kind, md(task.name)
    key = f"{key}:{task.id}:{kind.signature()}"
    if isinstance(kind, Choice):
        return st.pills(label, kind.names, default=value if value in kind.names else None, format_func=md, key=key)
    if isinstance(kind, MultiLabel):
        return _multi_label(kind, label, key, value)
    if isinstance(kind, Scale):
        return _scale(task, kind, label, key, value)
    return st.text_area(label, value, key=key, height=90) or None


def _multi_label(kind: MultiLabel, label: str, key: str, value: Answer | None) -> Answer | None:
    def keep_none_alone() -> None:
        picked = st.session_state[key]
        if NONE_OF_THESE in picked:
            st.session_state[key] = (
                [NONE_OF_THESE] if picked[-1] == NONE_OF_THESE else [name for name in picked if name]
            )

    picked = st.pills(
        label,
        [*kind.names, NONE_OF_THESE],
        selection_mode="multi",
        default=(list(kind.ordered(value)) or [NONE_OF_THESE]) if isinstance(value, tuple) else None,
        format_func=lambda name: md(name) or "*none of these*",
        on_change=keep_none_alone,
        key=key,
    )
    return kind.ordered(picked) if picked else None


def _scale(task: Task, kind: Scale, label: str, key: str, value: Answer | None) -> Answer | None:
    start = kind.snap(value) if isinstance(value, int | float) else None
    if points := kind.points(most=11):
        return st.pills(label, points, default=start, format_func=lambda point: md(kind.show(point)), key=key)
    number = st.number_input(
        label, kind.min, kind.max, start, kind.step, format="%g", placeholder=kind.describe(), key=key
    )
    try:
        return task.parse(number)
    except ValueError as error:
        st.error(md(error))
        return None
