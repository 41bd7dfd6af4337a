"""A multi-label task on the pages."""

from typing import Any

import streamlit as st

from calibrant.tasks import Answer, MultiLabel, Task
from calibrant.ui.kinds.base import OutcomeView
from calibrant.ui.text import md

NONE_OF_THESE = ""
"""No outcome can have this name."""


class MultiLabelView(OutcomeView):
    kind = MultiLabel
    purpose = "Any number of outcomes, none included, such as kinds of harm."
    move_hint = "Move to…"

    def answer_input(self, task: Task, key: str, value: Any) -> Answer | None:
        kind: Any = task.kind

        def keep_none_alone() -> None:
            picked = st.session_state[key]
            if NONE_OF_THESE in picked:
                st.session_state[key] = (
                    [NONE_OF_THESE] if picked[-1] == NONE_OF_THESE else [name for name in picked if name]
                )

        picked = st.pills(
            md(task.name),
            [*kind.names, NONE_OF_THESE],
            selection_mode="multi",
            default=(list(kind.ordered(value)) or [NONE_OF_THESE]) if isinstance(value, tuple) else None,
            format_func=lambda name: md(name) or "*none of these*",
            on_change=keep_none_alone,
            key=key,
        )
        return kind.ordered(picked) if picked else None
