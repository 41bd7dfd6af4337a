"""The fields of a task's goals."""

from collections.abc import Callable

import streamlit as st

from calibrant.analysis.goals import Aim, hunting_keys
from calibrant.metrics.goals import bar_keys, stated_goals
from calibrant.tasks import Goals, Task
from calibrant.ui.text import md

INTRODUCTION = (
    "Say what a judge of **{task}** must achieve. The verdict is then Yes once each figure's whole interval clears its "
    "bar, even with one annotator. No judge is asked again."
)


def goal_fields(key: str, task: Task) -> Callable[[], Goals]:
    """Gives a callable, as the fields of a kind do."""
    st.markdown(INTRODUCTION.format(task=md(task.name)))
    failure = better = None
    if names := list(task.outcome_names.values()):
        st.session_state.setdefault(f"{key}:failure", task.failure)  # a field that is given its value so can be cleared
        failure = st.selectbox("The outcome that is a failure", names, None, placeholder="None", key=f"{key}:failure")
    if task.kind.span:
        better = st.segmented_control(
            "The better end",
            ("higher", "lower"),
            default=task.goals.better,
            format_func=str.capitalize,
            required=True,
            key=f"{key}:better",
        )
    hunting = task.model_copy(update={"goals": stated_goals(task, failure, task.bars)})
    own = hunting_keys(hunting)
    bars = _bar_fields(key, hunting, own)
    others = st.multiselect(
        "Bars on other figures" if own else "Figures that get a bar",
        [name for name in dict.fromkeys([*bar_keys(task), *task.bars]) if name not in own],
        [name for name in task.bars if name not in own],
        format_func=lambda name: Aim(hunting, name).title,
        placeholder="None",
        key=f"{key}:others:{failure}",
    )
    bars |= _bar_fields(key, hunting, others)
    return lambda: stated_goals(task, failure, bars, better)


def _bar_fields(key: str, task: Task, names: list[str]) -> dict[str, float]:
    """Those that are filled in."""
    bars = {}
    with st.container(horizontal=True):
        for aim in (Aim(task, name) for name in names):
            field, unit = f"{key}:bar:{aim.key}:{aim.flipped}", 100 if aim.metric.percent else 1
            st.session_state.setdefault(field, None if aim.bar is None else round(aim.bar * unit, 10))
            bar = st.number_input(
                f"{md(aim.title)}, {aim.bound}{' (%)' * aim.metric.percent}",
                min_value=0.0 if aim.metric.percent else None,
                max_value=100.0 if aim.metric.percent else None,
                value=None,
                step=5.0 if aim.metric.percent else 0.05,
                format="%g",
                placeholder="No bar",
                help=aim.metric.explanation or None,
                key=field,
                width=260,
            )
            if bar is not None:
                bars[aim.key] = aim.turned(round(bar / unit, 12))
    return bars
