"""A metric on an audit's weighed labels, with an interval that allows for what has no label."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from calibrant.analysis.results import Score
from calibrant.metrics import Draws, Form, Metric, Undefined, form_of
from calibrant.metrics.forms import spread
from calibrant.metrics.sample import Measured, Sample, lead
from calibrant.metrics.weights import interval
from calibrant.monitoring.weighing import Weighed
from calibrant.names import listed, quote

MOST_GUESSES = 6
AVERAGED_OVER = {"balanced_accuracy": "labelled", "f1_macro": "used"}
"""The metrics that are means over classes, and the part of a tally that marks those which count."""


@dataclass(frozen=True)
class AuditScore:
    score: Score
    measured: Measured | Undefined
    others: tuple[Draws, ...] = ()
    """The same under other readings of the labels, and the best and worst cases. The interval spans them all."""

    def gain(self, over: Measured | Undefined, metric: Metric) -> tuple[float, float] | None:
        """The interval of its lead over a score on other rows."""
        leads = [lead(side, over, False, metric.merit) for side in (self.measured, *map(Measured, self.others))]
        draws = [found.draws for found in leads if isinstance(found, Measured)]
        return _span(draws) if len(draws) == len(leads) else None


def audit_score(weighed: Weighed, metric: Metric, judge: str, expected: Sample) -> AuditScore:
    """`expected` is the judge on the data set. A class that occurs only there may hide in the traffic."""
    task, labels = weighed.task, weighed.readings[0]
    form = form_of(task.kind, labels["truth"])
    first = Sample(form, labels)
    measured = first.measure(metric)
    if isinstance(measured, Undefined):
        return AuditScore(Score.of(task.name, judge, metric.name, measured, first.rows), measured)

    frames = [case for reading in weighed.readings for case in _cases(weighed, form, reading, metric)]
    wanted, others = _classes(expected, metric), []
    for sample in (first if frame is labels else Sample(form, frame) for frame in frames):
        if isinstance(result := sample.measure(metric), Measured):
            has = _classes(sample, metric)
            lacking = len(wanted - has) / len(wanted | has) if has else 0
            others += [result.draws * (1 - lacking) + lacking * end for end in ((0, 1) if lacking else (0,))]
    low, high = _span([measured.draws, *others])
    score = replace(Score.of(task.name, judge, metric.name, measured, first.rows), low=low, high=high)
    absent = listed(map(quote, sorted(wanted - _classes(first, metric))), 3)
    absent = absent and f"No log was labelled {absent}, so the interval allows for any score on that."
    notes = weighed.blindness_note, _with_all_labels(weighed, form, metric), weighed.unchecked_note, absent
    return AuditScore(score.noting(*notes), measured, tuple(others))


def _with_all_labels(weighed: Weighed, form: Form, metric: Metric) -> str:
    result = Sample(form, weighed.readings[-1], intervals=False).measure(metric) if weighed.set_aside else None
    if not isinstance(result, Measured):
        return ""
    return f"With them, {metric.title[0].lower()}{metric.title[1:]} is {metric.show(result.draws[0])}."


def _span(draws: list[Draws]) -> tuple[float, float]:
    _, lows, highs = zip(*map(interval, draws), strict=True)
    return min(lows), max(highs)


def _classes(sample: Sample, metric: Metric) -> set[str]:
    if metric.name not in AVERAGED_OVER or sample.frame.is_empty():
        return set()
    tally = sample.pairs()[0].tally
    return {
        name for name, counts in zip(tally.names, getattr(tally, AVERAGED_OVER[metric.name]), strict=True) if counts
    }


def _cases(weighed: Weighed, form: Form, labels: pl.DataFrame, metric: Metric) -> list[pl.DataFrame]:
    """The labels; or, where some answer has none, those with the worst and with the best that its logs could get."""
    if weighed.unchecked.is_empty():
        return [labels]
    # As many rows as the audit would have drawn there, so that they weigh in the interval as the others do.
    count = max(round(weighed.rows * len(weighed.unchecked) / len(weighed.logs)), weighed.unchecked["group"].n_unique())
    answers = pl.Series(spread(weighed.unchecked["value"].sort().to_list(), count))
    rows = pl.DataFrame({"row": np.arange(len(answers)) + labels["row"].to_numpy().max() + 1, "answer": answers})
    rows = rows.with_columns(weight=len(weighed.unchecked) / len(answers))

    guesses = pl.Series(
        spread(form.extremes(pl.concat([labels["truth"], answers]).unique().sort().to_list()), MOST_GUESSES)
    )
    closeness = [form.closeness(guesses.new_from_index(n, len(answers)), answers) for n in range(len(guesses))]
    furthest = guesses.gather(np.argmin(closeness, axis=0))
    truths = [
        answers,
        furthest,
        *(furthest.zip_with(answers == guess, pl.Series([guess] * len(answers))) for guess in guesses),
    ]

    scored = []
    for truth in truths:
        frame = pl.concat([labels, rows.with_columns(truth=truth).select(labels.columns)])
        if isinstance(result := Sample(form, frame, intervals=False).measure(metric), Measured):
            scored.append((float(result.draws[0]), frame))
    scored.sort(key=lambda case: case[0])
    return [frame for _, frame in scored[:1] + scored[-1:]]
