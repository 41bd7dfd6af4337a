"""An uploaded file on the page, and what has been worked out from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from calibrant.files import Table
from calibrant.importing.guessing import Guess, guess_columns
from calibrant.lazy import cached_property
from calibrant.models import Layout
from calibrant.store import Project
from calibrant.tasks import Task

T = TypeVar("T")

MEMORY = "upload_memory"


@dataclass
class Form:
    project: Project
    table: Table
    key: str

    @cached_property
    def tasks(self) -> list[Task]:
        return self.project.tasks.all()

    @cached_property
    def layout(self) -> Layout:
        return self.project.layout

    @property
    def columns(self) -> list[str]:
        return list(self.table.columns)

    def guess(self, adds_rows: bool = True) -> Guess:
        basis = (self.key, self.columns, self.layout, self.tasks)
        return remembered(
            f"guess:{adds_rows}", basis, lambda: guess_columns(self.table, self.layout, self.tasks, adds_rows)
        )


def remembered(name: str, basis: object, compute: Callable[[], T]) -> T:
    """Computes again only when `basis` has changed."""
    memory = st.session_state.setdefault(MEMORY, {})
    if name not in memory or memory[name][0] != basis:
        memory.pop(name, None)  # frees a large result before the next is made
        memory[name] = basis, compute()
    return memory[name][1]


def forget() -> None:
    st.session_state.pop(MEMORY, None)
