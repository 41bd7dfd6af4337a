"""Does the judge favour long outputs more than people do?"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from calibrant.analysis.assessment import Assessment
from calibrant.analysis.results import Score, in_points
from calibrant.metrics import Metric, Undefined, metric_named
from calibrant.metrics.outcomes import of_outcome
from calibrant.metrics.sample import lead
from calibrant.metrics.weights import DRAWS, Draws, interval
from calibrant.names import quote

FEWEST_EACH = 10


@dataclass(frozen=True)
class Lean:
    """How far the judge stands above people, in its score or in its use of one outcome, on long and on short rows."""

    outcome: str
    long: Score
    short: Score
    gap: Score
    clear: bool
    """Beyond chance, allowing for the number of outcomes looked at."""


@dataclass(frozen=True)
class LengthCheck:
    sentence: str
    long: str = ""
    short: str = ""
    leans: tuple[Lean, ...] = ()

    @property
    def biased(self) -> bool:
        return any(lean.clear for lean in self.leans)


def length_check(assessment: Assessment) -> LengthCheck:
    """Long outputs may really be better, so what counts is the judge's lead over people: does it grow with length?"""
    reference, answers = assessment.reference, assessment.answers
    if "mean_bias" in reference.metric_names:
        metrics = {"": reference.metric("mean_bias")}
    else:
        metrics = {outcome: of_outcome("excess", outcome) for outcome in reference.form.outcomes}
    if not metrics:
        return LengthCheck(
            f"A {reference.task.kind.title} answer has no higher or lower, so it cannot favour long outputs."
        )
    (long, long_rows), (short, short_rows) = _halves(assessment)
    if min(len(long_rows), len(short_rows)) < FEWEST_EACH:
        return LengthCheck(
            f"The check on length needs {FEWEST_EACH} compared rows each of long and of short outputs. "
            f"There are {len(long_rows)} and {len(short_rows)}."
        )
    halves = [reference.only(rows) for rows in (long_rows, short_rows)]
    questions = 1 if len(metrics) == 2 and not reference.form.has_slots else len(metrics)

    def lean(outcome: str, metric: Metric) -> Lean:
        first, second = (half.sample(answers).measure(metric) for half in halves)
        result = lead(first, second, paired=False)
        gap = Score.of(reference.task.name, assessment.name, metric.name, result, len(long_rows) + len(short_rows))
        clear = not isinstance(result, Undefined) and _clear_of_zero(result.draws, 0.025 / questions)
        on_long, on_short = (half.score(answers, metric) for half in halves)
        return Lean(outcome, on_long, on_short, gap, clear)

    leans = tuple(lean(outcome, metric) for outcome, metric in metrics.items())
    return LengthCheck(_sentence(leans, long, assessment.who), long, short, leans)


def _clear_of_zero(draws: Draws, tail: float) -> bool:
    """Among very many outcomes the tail is thinner than the draws can show, and so is also told from their spread."""
    value, low, high = interval(draws, 1 - 2 * tail)
    beyond = tail * DRAWS >= 2 or abs(value) > -special.ndtri(tail) * np.nanstd(draws[1:])
    return bool(beyond) and not low <= 0 <= high


def _halves(assessment: Assessment) -> list[tuple[str, pl.Series]]:
    """The compared rows with long outputs and those with short ones. Of two outputs, what counts is which is longer."""
    project = assessment.evidence.project
    rows = assessment.reference.sample(assessment.answers).frame["row"].unique().sort()
    outputs = project.layout.outputs
    if project.layout.split_chats:  # only the last reply is judged
        views = (project.layout.view(row.cells).outputs for row in project.rows.get(rows))
        lengths = [
            pl.Series(side) for side in zip(*([len(shown.text) for shown in view] for view in views), strict=True)
        ]
    else:
        lengths = [project.frames.cells(column, rows, head=0).sort("row")["length"] for column in outputs]
    if len(lengths) == 2:
        first, second = lengths
        return [
            (f"{quote(outputs[0])} is longer", rows.filter(first > second)),
            (f"{quote(outputs[1])} is longer", rows.filter(first < second)),
        ]
    total = sum(lengths, pl.zeros(len(rows), pl.Int64, eager=True))
    middle = int(total.quantile(0.5, "lower") or 0)
    if middle == total.max():
        middle -= 1
    return [
        (f"the output has over {middle:,} characters", rows.filter(total > middle)),
        (f"it has {middle:,} or fewer", rows.filter(total <= middle)),
    ]


def _sentence(leans: tuple[Lean, ...], long: str, who: str) -> str:
    clear = [lean for lean in leans if lean.clear]
    if not clear:
        if any((lean.gap.low or 0) > 0 or (lean.gap.high or 0) < 0 for lean in leans):
            return (
                f"No clear sign that length sways the judge more than it sways {who}. Not every interval below "
                f"includes 0, but among {len(leans)} outcomes chance alone can do that."
            )
        return f"No sign that length sways the judge more than it sways {who}, within the intervals below."
    lean = max(clear, key=lambda lean: lean.gap.value or 0)
    value = lean.gap.value or 0
    size = in_points(metric_named(lean.gap.metric).show(abs(value), decimals=2 * (abs(value) < 0.005)))
    if lean.outcome:
        does = f"it gives {quote(lean.outcome)} {size} {'more' if value > 0 else 'less'} often"
    else:
        does = f"it scores {size} {'higher' if value > 0 else 'lower'}"
    return f"Length sways the judge. Where {long}, {does} than on the other rows, beyond any such shift in {who}."
