"""Fragments and dialogs. They rerun without the page, and so past its gate: each checks the visitor itself."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import streamlit as st

from calibrant.errors import ConnectionLost
from calibrant.ui.context import visitor

P = ParamSpec("P")
T = TypeVar("T")


def fragment(draw: Callable[P, T]) -> Callable[P, T]:
    return st.fragment(_gated(draw))


def fragment_or(instead: Callable[[], None]) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """While the database is away, nobody can be recognised. `instead` must show and store nothing of a project."""

    def decorate(draw: Callable[[], None]) -> Callable[[], None]:
        @wraps(draw)
        def attempt() -> None:
            try:
                _gated(draw)()
            except ConnectionLost:
                instead()

        return st.fragment(attempt)

    return decorate


def fragment_every(seconds: float) -> Callable[[Callable[P, T]], Callable[P, T]]:
    return lambda draw: st.fragment(_gated(draw), run_every=seconds)


def dialog(title: str, **options: Any) -> Callable[[Callable[P, None]], Callable[P, None]]:
    return lambda draw: st.dialog(title, **options)(_gated(draw))


def _gated(draw: Callable[P, T]) -> Callable[P, T]:
    @wraps(draw)
    def checked(*arguments: P.args, **named: P.kwargs) -> T:
        visitor()
        return draw(*arguments, **named)

    return checked
