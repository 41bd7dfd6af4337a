"""Goals as users state them: by the names of outcomes, and the keys of `score --min`."""

import math
from collections.abc import Mapping

from calibrant.errors import InputError
from calibrant.metrics.lead import NOT_FROM_PAIRS
from calibrant.metrics.registry import is_built_in, metric_named, metrics_for
from calibrant.names import fold, quote, suggest
from calibrant.tasks import Goal, Goals, Task
from calibrant.tasks.goals import Better

OUTCOME_FIGURES = ("recall", "precision", "false_alarms", "f1", "kappa")


def bar_keys(task: Task) -> list[str]:
    """Every figure of this task that may have a bar."""
    names = [metric.name for metric in metrics_for(task.kind) if not metric.people_only]
    figures = [f"{figure}:{outcome}" for figure in OUTCOME_FIGURES for outcome in task.outcome_names.values()]
    return [*names, *NOT_FROM_PAIRS, *figures]


def check_bar(key: str, bar: float) -> None:
    metric = metric_named(key)
    if not math.isfinite(bar):
        raise InputError(f"The bar for {key} must be a number.")
    if metric.percent and bar > 1:
        raise InputError(f"{key} runs from 0 to 1, so write {bar / 100:g} for {bar:g}%.")


def stated_goals(
    task: Task, failure: str | None = None, bars: Mapping[str, float] | None = None, better: Better | None = None
) -> Goals:
    if better and not task.kind.span:
        raise InputError(f"Only a scale has a better end, and {quote(task.name)} is a {task.kind.title} task.")
    if failure is not None and not task.outcome_names:
        raise InputError(f"A failure is an outcome, and the {task.kind.title} task {quote(task.name)} has none.")
    goals = {(goal.figure, goal.outcome): goal for goal in (_goal(task, *bar) for bar in (bars or {}).items())}
    return Goals(
        failure=None if failure is None else _outcome(task, failure),
        bars=tuple(goals.values()),
        better=better or "higher",
    )


def _outcome(task: Task, name: str) -> int:
    names = task.outcome_names
    if found := [key for key, known in names.items() if fold(known) == fold(name)]:
        return found[0]
    raise InputError(
        f"The goals of {quote(task.name)} name {quote(name)}, which is not an outcome. {suggest(name, names.values())}"
    )


def _goal(task: Task, key: str, bar: float) -> Goal:
    figure, _, name = (part.strip() for part in key.partition(":"))
    outcome = _outcome(task, name) if name and task.outcome_names else None
    key = figure if not name else f"{figure}:{name if outcome is None else task.outcome_names[outcome]}"
    known = [*bar_keys(task), *task.bars]  # a stored bar may be on a metric that another script defines
    if key not in known:
        raise InputError(f"{quote(key)} is no metric of {quote(task.name)}, so it has no bar. {suggest(key, known)}")
    check_bar(key, bar)
    metric = metric_named(key)
    beyond_reach = bar > 1 and is_built_in(metric.compute) if metric.higher_is_better else bar < 0
    if beyond_reach and task.bars.get(key) != bar:
        limit = "above 1" if metric.higher_is_better else "below 0"
        raise InputError(f"No judge could meet the bar of {bar:g} for {key}, which cannot be {limit}.")
    return Goal(figure=figure, outcome=outcome, bar=bar)
