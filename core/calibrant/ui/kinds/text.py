"""A text task on the pages."""

from typing import Any

import streamlit as st

from calibrant.tasks import Answer, Task, Text
from calibrant.ui.kinds.base import View
from calibrant.ui.text import md


class TextView(View):
    kind = Text
    purpose = "A free answer, such as a correction."

    def answer_input(self, task: Task, key: str, value: Any) -> Answer | None:
        return st.text_area(md(task.name), value, key=key, height=90) or None
