"""The one measure that leads a task's verdict, leaderboard, alignment and drift, and the bars of its goals."""

from dataclasses import replace

from calibrant.metrics.forms import form_type
from calibrant.metrics.outcomes import of_outcome
from calibrant.metrics.registry import Metric, Undefined, describe, metric_named, metrics_for
from calibrant.tasks import Task

GOAL_MARGIN = "goal_margin"
describe(
    GOAL_MARGIN,
    "Margin over the goals",
    "How far the weakest figure lies beyond its bar: +0.05 is 85% for a bar of 80%. Below 0, a goal is missed.",
    signed=True,
)

COVERAGE = "coverage"
describe(COVERAGE, "Coverage", "The share of labelled rows that the judge answered.", percent=True)

NOT_FROM_PAIRS = (COVERAGE, "alt_test_winning_rate", "alt_test_advantage")
"""Figures that may have a bar, but no part in the margin."""


def lead_of(task: Task) -> Metric:
    """The smallest margin over the goals' bars, else the kind's own measure. No label has a say in the choice."""
    bars = tuple((figure_of(task, name), bar) for name, bar in task.bars.items() if name not in NOT_FROM_PAIRS)
    return replace(metric_named(GOAL_MARGIN), bars=bars) if bars else figure_of(task, form_type(task.kind).lead)


def figure_of(task: Task, name: str) -> Metric:
    """The metric that a key such as `mae` or `recall:spam` names."""
    if name == GOAL_MARGIN:
        return lead_of(task)
    figure, _, outcome = name.partition(":")
    if outcome:
        return of_outcome(figure, outcome)
    # A goal may name a metric that only its author's script registers.
    missing = Undefined(f"The metric {name} is defined by a script that is not running here.")
    known = (metric for metric in metrics_for(task.kind) if metric.name == name)
    return next(known, replace(metric_named(name), compute=lambda _: missing))
