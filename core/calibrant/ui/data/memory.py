"""Keeps what was worked out from the uploaded file, for as long as the file is on the page."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

T = TypeVar("T")

KEY = "upload_memory"


def remembered(name: str, basis: object, compute: Callable[[], T]) -> T:
    """Computes again only when `basis` has changed."""
    memory = st.session_state.setdefault(KEY, {})
    if name not in memory or memory[name][0] != basis:
        memory.pop(name, None)  # frees a large result before the next is made
        memory[name] = basis, compute()
    return memory[name][1]


def forget() -> None:
    st.session_state.pop(KEY, None)
