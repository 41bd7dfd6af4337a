"""A choice on the pages."""

from typing import Any

import streamlit as st

from calibrant.tasks import Answer, Choice, Task
from calibrant.ui.kinds.base import OutcomeView
from calibrant.ui.text import md


class ChoiceView(OutcomeView):
    kind = Choice
    purpose = "Exactly one of several outcomes, such as pass or fail."

    def answer_input(self, task: Task, key: str, value: Any) -> Answer | None:
        names = task.kind.names
        return st.pills(md(task.name), names, default=value if value in names else None, format_func=md, key=key)
