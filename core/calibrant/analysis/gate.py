"""`--min`: bars that every judge must clear."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from calibrant.analysis.alt_test import ADVANTAGE, WINNING_RATE, AltTest
from calibrant.analysis.assessment import Assessment
from calibrant.analysis.reference import COVERAGE, Reference
from calibrant.analysis.results import Score
from calibrant.errors import InputError
from calibrant.metrics import metric_named, metrics_for
from calibrant.metrics.outcomes import of_outcome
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
        if metric_named(bar.metric).percent and bar.value > 1:
            raise InputError(f"{bar.metric} runs from 0 to 1, so write {bar.value / 100:g} for {bar.value:g}%.")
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
    names = [metric.name for metric in metrics_for(task.kind) if not metric.people_only]
    outcomes = getattr(task.kind, "names", [])
    figures = [f"{figure}:{outcome}" for outcome in outcomes for figure in ("precision", "recall", "f1", "kappa")]
    return [*names, COVERAGE, WINNING_RATE, ADVANTAGE, *figures]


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
    reference = assessment.reference
    score = _score(assessment, assessment.answers, bar.metric)
    if score.value is None:
        return f"is undefined. {score.note}"
    if not bar.cleared_by(score.value):
        return f"is {score.value:.4g}, which misses the bar of {bar.value:g}."
    if bar.metric == WINNING_RATE and assessment.alt_test.outcome == "uninformative":
        return f"proves nothing. {assessment.alt_test.summary}"
    answered = reference.answered(assessment.answers)
    gaps = reference.without(answered["row"])
    if bar.metric == COVERAGE or not gaps.row_count:
        return ""
    guessed = (_score(assessment, pl.concat([answered, guess]), bar.metric).value for guess in _bad_guesses(gaps))
    worst = min([score.value, *(value for value in guessed if value is not None)], key=metric_named(bar.metric).merit)
    if bar.cleared_by(worst):
        return ""
    risk = f"the {counted(gaps.row_count, 'row')} without an answer could make it {worst:.4g}"
    return f"is {score.value:.4g}, but {risk}, which misses the bar of {bar.value:g}."


def _score(assessment: Assessment, answers: pl.DataFrame, name: str) -> Score:
    if name in (WINNING_RATE, ADVANTAGE):
        scores = AltTest(assessment.reference, answers, epsilon=assessment.epsilon).scores()
        return next(score for score in scores if score.metric == name)
    figure, _, outcome = name.partition(":")
    return assessment.reference.score(answers, of_outcome(figure, outcome) if outcome else name)


def _bad_guesses(gaps: Reference) -> list[pl.DataFrame]:
    """Bad ways to answer the missing rows: each with the answer furthest from its labels, or all with one answer."""
    truths = pl.concat([gaps.truths.select("row", "truth"), gaps.only(gaps.tied).labels.select("row", truth="value")])
    candidates = gaps.form.extremes(truths["truth"].unique().sort().to_list())[:MOST_GUESSES]
    rows, places = np.unique(truths["row"].to_numpy(), return_inverse=True)
    truth, decoded = gaps.form.decode(truths["truth"]), gaps.form.decode(pl.Series(candidates))
    closeness = [
        np.bincount(places, gaps.form.closeness(truth, decoded[[i] * len(truth)])) for i in range(len(decoded))
    ]
    furthest = pl.DataFrame({"row": rows, "value": pl.Series(candidates).gather(np.argmin(closeness, axis=0))})
    return [furthest, *map(gaps.always, candidates)]
