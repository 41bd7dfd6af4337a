"""Each kind of task on the pages: a `View` in NAME.py, and its control on the labelling screen in NAME.js."""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import streamlit as st

from calibrant.tasks import KINDS, Answer, BaseKind, Kind, Task
from calibrant.ui.kinds.base import VIEWS, View

FOLDER = Path(__file__).parent

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")


def view_of(kind: BaseKind) -> View:
    return VIEWS[type(kind)]


def files(ending: str) -> list[Path]:
    """The labelling screen's scripts or styles. The class that the controls extend comes first."""
    return sorted(FOLDER.glob(f"*.{ending}"), key=lambda file: (file.stem != "base", file.stem))


def pick_view(key: str, start: BaseKind | None = None) -> View:
    views = {kind.title.capitalize(): VIEWS[kind] for kind in KINDS}
    default = (start or KINDS[0]).title.capitalize()
    view = views[st.segmented_control("Kind", list(views), default=default, required=True, key=f"{key}:kind")]
    st.caption(view.purpose)
    return view


def kind_fields(key: str, start: BaseKind) -> Callable[[], Kind]:
    return pick_view(key, start).new_fields(key, start)


def answer_input(task: Task, key: str, value: Answer | None = None) -> Answer | None:
    """None until there is an answer. Nothing is selected unless `value` is given."""
    return view_of(task.kind).answer_input(task, f"{key}:{task.id}:{task.kind.signature()}", value)


def question(task: Task) -> dict[str, Any]:
    """A task as the labelling screen is told of it."""
    kind = task.kind
    described = task.model_dump(include={"id", "name", "required", "guidelines", "guidelines_version"})
    return described | {"kind": kind.type, "takes": kind.describe(), "options": None} | view_of(kind).question(kind)
