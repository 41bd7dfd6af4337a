"""`--min`: bars that every judge must clear."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from calibrant.analysis.alt_test import WINNING_RATE
from calibrant.analysis.assessment import Assessment
from calibrant.analysis.reference import COVERAGE, Reference
from calibrant.errors import InputError
from calibrant.metrics import lead_of, metric_named
from calibrant.metrics.goals import bar_keys, check_bar
from calibrant.names import counted, quote, suggest
from calibrant.tasks import Task

MOST_GUESSES = 30


@dataclass(frozen=True)
class Bar:
    """A judge must be at least this good. For an error, such as `mae`, that is at most this large."""

    metric: str
    value: float

    @classmethod
    def parse(cls, text: str) -> "Bar":
        name, _, number = text.rpartition("=")
        try:
            bar = cls(name.strip(), float(number))
        except ValueError:
            bar = cls("", math.nan)
        if not bar.metric or not math.isfinite(bar.value):
            raise InputError(f"{quote(text)} is not of the form METRIC=NUMBER, as in accuracy=0.8.")
        check_bar(bar.metric, bar.value)
        return bar

    def cleared_by(self, value: float) -> bool:
        merit = metric_named(self.metric).merit
        return bool(merit(value) >= merit(self.value) - 1e-12)


def check_bars(bars: Sequence[Bar], tasks: Sequence[Task]) -> None:
    known = list(dict.fromkeys(name for task in tasks for name in _names(task)))
    for bar in bars:
        if bar.metric not in known:
            raise InputError(f"{quote(bar.metric)} is no metric of these tasks. {suggest(bar.metric, known)}")


def _names(task: Task) -> list[str]:
    return [*bar_keys(task), lead_of(task).name]


def misses(assessments: Sequence[Assessment], bars: Sequence[Bar]) -> list[str]:
    """A sentence for each bar that a judge does not clear. A bar that nothing was held to is missed too."""
    found = []
    for bar in bars:
        held = [each for each in assessments if _applies(bar, each.reference)]
        if not held:
            found.append(f"No judge answers a task that has {bar.metric}, so its bar of {bar.value:g} is not met.")
        for each in held:
            if cause := _miss(each, bar):
                found.append(f"{each.name} on {quote(each.reference.task.name)}: {bar.metric} {cause}")
    return found


def _applies(bar: Bar, reference: Reference) -> bool:
    in_classes = ":" in bar.metric or metric_named(bar.metric).needs_classes
    return bar.metric in _names(reference.task) and (reference.form.has_classes or not in_classes)


def _miss(assessment: Assessment, bar: Bar) -> str:
    score = assessment.figure(bar.metric)
    if score.value is None:
        return f"is undefined. {score.note}"
    if not bar.cleared_by(score.value):
        return f"is {score.value:.4g}, which misses the bar of {bar.value:g}."
    if bar.metric == WINNING_RATE and assessment.alt_test.outcome == "uninformative":
        return f"proves nothing. {assessment.alt_test.summary}"
    if (risk := risk_in_gaps(assessment, bar, score.value)) is None:
        return ""
    return f"is {score.value:.4g}, but {risk[0]} could make it {risk[1]:.4g}, which misses the bar of {bar.value:g}."


def risk_in_gaps(assessment: Assessment, bar: Bar, value: float) -> tuple[str, float] | None:
    """The rows without an answer, in words, and the value that they could make, if that misses the bar."""
    answered = assessment.reference.answered(assessment.answers)
    gaps = assessment.reference.without(answered["row"])
    if bar.metric == COVERAGE or not gaps.row_count:
        return None
    guessed = (assessment.figure(bar.metric, pl.concat([answered, guess])).value for guess in _bad_guesses(gaps))
    worst = min([value, *(each for each in guessed if each is not None)], key=metric_named(bar.metric).merit)
    return None if bar.cleared_by(worst) else (f"the {counted(gaps.row_count, 'row')} without an answer", worst)


def _bad_guesses(gaps: Reference) -> list[pl.DataFrame]:
    """Bad ways to answer the missing rows: each with the answer furthest from its labels, or all with one answer."""
    truths = pl.concat([gaps.truths.select("row", "truth"), gaps.only(gaps.tied).labels.select("row", truth="value")])
    candidates = gaps.form.extremes(truths["truth"].unique().sort().to_list())[:MOST_GUESSES]
    rows, places = np.unique(truths["row"].to_numpy(), return_inverse=True)
    guesses = (pl.repeat(candidate, len(truths), eager=True) for candidate in candidates)
    closeness = [np.bincount(places, gaps.form.closeness(truths["truth"], guess)) for guess in guesses]
    furthest = pl.DataFrame({"row": rows, "value": pl.Series(candidates).gather(np.argmin(closeness, axis=0))})
    return [furthest, *map(gaps.always, candidates)]
