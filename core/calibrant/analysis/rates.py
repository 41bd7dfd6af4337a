"""The rate of each outcome, corrected for the judge's errors by labels on rows that were drawn at random."""

import re
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from calibrant.errors import InputError
from calibrant.metrics.corrected import Corrected, corrected_mean, corrected_shares, with_unchecked
from calibrant.metrics.forms import coded
from calibrant.models import JudgeVersion
from calibrant.names import in_percent, quote
from calibrant.store import Project
from calibrant.tasks import Task

MEAN = "mean"
"""Stands in place of an outcome for a scale."""


class Notes(NamedTuple):
    """How one population says what a rate lacks."""

    what_to_label: str
    unsampled: str
    unanswered: str
    none_answered: str

    def about(self, rows: int, answered: int, sampled: int) -> list[str]:
        if not answered:
            return [self.none_answered]
        notes = [] if sampled else [f"No corrected rate yet: {self.what_to_label}"]
        if sampled and answered > sampled:
            notes.append(f"Left out: {answered - sampled:,} that {self.unsampled}.")
        if rows > answered:
            notes.append(f"Left out: {rows - answered:,} that {self.unanswered}.")
        return notes


NOTES = Notes(
    what_to_label="it needs blind labels on rows that were drawn at random, and that this judge answered and did not "
    "learn from. Label some rows on the Annotate page, or import a random sample's labels with --random-sample.",
    unsampled="arrived after the labels were drawn",
    unanswered="this version of the judge did not answer, or that taught it",
    none_answered="The judge has answered none of these rows, other than any that it learned from. Run it first.",
)


@dataclass(frozen=True)
class Rate:
    outcome: str
    raw: float | None
    """What the judge alone says."""
    value: float | None
    low: float | None
    high: float | None
    labelled: int
    judged: int
    note: str

    def record(self) -> dict[str, Any]:
        return asdict(self)


def estimate(project: Project, task: Task, version: JudgeVersion) -> list[Rate]:
    """Rates in the data set."""
    check_rates(task, version)
    with project.db.read():
        audits = project.audits
        rows, times = audits.arrivals(), audits.random_label_times(task)
        labels = project.frames.sampled_labels(task)
        answers = project.frames.answers(task, version).drop_nulls("value")
    # Rows that arrived between the same two labels had the same chance of being drawn.
    rows = rows.select("row", part=pl.Series(np.searchsorted(times, rows["arrived_at"].to_numpy())))
    answered = rows.join(answers, on="row").sort("row")
    labelled = pl.col("row").is_in(labels["row"].implode())
    judged = answered.with_columns(weight=labelled / labelled.mean().over("part")).filter(pl.col("weight").is_finite())
    notes = NOTES.about(len(rows), len(answered), len(judged))
    return Sample(task, answered.with_columns(weight=0.0) if judged.is_empty() else judged, labels, notes).rates()


def check_rates(task: Task, version: JudgeVersion) -> None:
    if not task.kind.has_rates:
        raise InputError(f"{quote(task.name)} is a {task.kind.title} task, which has no rates. Choose another task.")
    check_answers(task, version)


def check_answers(task: Task, version: JudgeVersion) -> None:
    if task.id not in version.answers_under:
        remedy = "" if version.spec.aligned else ", or run it" if version.spec.runnable else ", or import its answers"
        raise InputError(f"{quote(version.judge)} does not answer {quote(task.name)}. Choose another judge{remedy}.")


class Sample:
    """The judged rows, and the labelled ones among them, whose `weight` is above 0.

    `unchecked` has the rows with scores that no label speaks for, and what to say of them.
    """

    def __init__(
        self,
        task: Task,
        judged: pl.DataFrame,
        labels: pl.DataFrame,
        notes: list[str],
        unchecked: tuple[pl.Series, str] | None = None,
    ) -> None:
        self.task, self.notes, self.unchecked = task, notes, unchecked
        self.judged = judged.with_columns(labelled=pl.col("weight") > 0)
        self.labelled = self.judged.filter("labelled")
        self.labels = labels.join(self.labelled.select("row"), on="row")

    def rates(self) -> list[Rate]:
        kind = self.task.kind
        return [self._mean(kind.span)] if kind.span else self._shares()

    def _mean(self, ends: tuple[float, float]) -> Rate:
        score = pl.col("value").cast(pl.Float64)
        judged = _column(self.judged, score)
        raw = float(judged.mean()) if len(judged) else None
        if self.labelled.is_empty():
            return self._rate(MEAN, raw, None)
        sample = _column(self.labelled, score), self._truth(score), self.labelled["weight"].to_numpy()
        if self.unchecked is None:
            return self._rate(MEAN, raw, corrected_mean(judged, *sample, ends))
        rows, note = self.unchecked
        unchecked = _column(self.judged, pl.col("row").is_in(rows.implode()))
        corrected = corrected_mean(judged[~unchecked], *sample, ends)
        widened = with_unchecked(corrected, judged[unchecked], float(unchecked.mean()), ends)
        return self._rate(MEAN, raw, widened, note)

    def _shares(self) -> list[Rate]:
        names, given = self.task.kind.names, _marks(self.task, self.judged["value"])
        if self.labelled.is_empty():
            return [self._rate(name, raw, None) for name, raw in zip(names, self._raw(given), strict=True)]
        _, rows, sizes = np.unique(self.labels["row"].to_numpy(), return_inverse=True, return_counts=True)
        split = sparse.csr_array((1 / sizes[rows], (rows, np.arange(len(rows)))))  # a row weighs one
        truth, raws = split @ _marks(self.task, self.labels["value"]), self._raw(given)

        def corrected(answers: np.ndarray, outcomes: list[int]) -> list[Rate]:
            _, first, said = np.unique(answers, return_index=True, return_inverse=True)
            counts, said = np.bincount(said).astype(float), said[self.judged["labelled"].to_numpy()]
            says, weights = given[first][:, outcomes].toarray(), self.labelled["weight"].to_numpy()
            note = self._unchecked(np.delete(first, np.unique(said)), names[outcomes[0]])
            found = corrected_shares(counts, said, truth[:, outcomes], weights, says)
            return [self._rate(names[at], raws[at], each, note) for at, each in zip(outcomes, found, strict=True)]

        if self.task.kind.exclusive:
            return corrected(self.judged["value"].rank("dense").to_numpy(), list(range(len(names))))
        # Each slot of a multi-label task is a yes-or-no question of its own.
        return [rate for at in range(len(names)) for rate in corrected(given[:, [at]].toarray().ravel(), [at])]

    def _raw(self, given: sparse.csr_array) -> list[float | None]:
        return [count / len(self.judged) if len(self.judged) else None for count in given.sum(axis=0).tolist()]

    def _unchecked(self, positions: np.ndarray, outcome: str) -> str:
        """`positions` has one judged row for each answer that is on no labelled row."""
        if not len(positions):
            return ""
        if not self.task.kind.exclusive:
            return (
                f"The judge says the same of {quote(outcome)} on every labelled row, so its other answer is unchecked."
            )
        answers = " or ".join(quote(self.task.show(value)) for value in self.judged["value"].gather(positions))
        return (
            f"No labelled row is one where the judge says {answers}, so those rows stand uncorrected, and the interval "
            "allows for all that they could hide."
        )

    def _truth(self, measure: pl.Expr) -> np.ndarray:
        """A row weighs one, split among its labels."""
        return self.labels.group_by("row").agg(truth=measure.mean()).sort("row")["truth"].to_numpy()

    def _rate(self, outcome: str, raw: float | None, corrected: Corrected | None, note: str = "") -> Rate:
        value, low, high = corrected or (None, None, None)
        notes = " ".join([*self.notes, note]).strip()
        return Rate(outcome, raw, value, low, high, len(self.labelled), len(self.judged), notes)


def _column(frame: pl.DataFrame, expression: pl.Expr) -> np.ndarray:
    return frame.select(expression).to_series().to_numpy()


def has_outcome(task: Task, outcome: str, values: pl.Series) -> pl.Expr:
    """Whether `value`, one of these stored answers, is that outcome, or for a multi-label task selects it."""
    return pl.col("value").is_in([value for value in values.drop_nulls().unique() if outcome in _selected(task, value)])


def _selected(task: Task, value: str) -> tuple[Any, ...]:
    return answer if isinstance(answer := task.decode(value), tuple) else (answer,)


def _marks(task: Task, values: pl.Series) -> sparse.csr_array:
    """Values × outcomes: which each selects."""
    (used, codes), names = coded(values), task.kind.names
    marks = [[name in own for name in names] for own in (_selected(task, value) for value in used)]
    return sparse.csr_array(np.array(marks, float).reshape(-1, len(names)))[codes]


def show_rate(task: Task, number: float, finer: int = 0) -> str:
    if span := task.kind.span:
        return f"{number:.{max(0, 2 - int(np.floor(np.log10(span[1] - span[0])))) + finer}f}"
    return f"{in_percent(number, finer)}%"


def finer_for(task: Task, low: float, high: float) -> int:
    """How many more digits it takes for an interval's ends to differ."""
    return next((finer for finer in range(3) if show_rate(task, low, finer) != show_rate(task, high, finer)), 0)


def describe_rate(task: Task, rate: Rate, rows: str = "labelled") -> str:
    """As in: The judge says "bad" for 18% of 900 rows; corrected by 120 audited rows, 12% (9–15%)."""
    if rate.raw is None:
        return f"No rate for {quote(rate.outcome)}."
    finer = finer_for(task, rate.low or 0, rate.high or 0)
    raw, count = show_rate(task, rate.raw, finer), f"{rate.judged:,} row{'s' * (rate.judged != 1)}"
    if task.kind.span:
        said = f"The judge's mean score over {count} is {raw}"
    else:
        said = f"The judge says {quote(rate.outcome)} for {raw} of {count}"
    if rate.value is None or rate.low is None or rate.high is None:
        return f"{said}."
    value, low, high = (show_rate(task, number, finer) for number in (rate.value, rate.low, rate.high))
    sample = f"{rate.labelled:,} {rows} row{'s' * (rate.labelled != 1)}"
    return f"{said}; corrected by {sample}, {value} ({low.removesuffix('%')}–{high})."


def all_notes(rates: list[Rate]) -> str:
    """What the notes share is said once."""
    sentences = (sentence for rate in rates for sentence in re.split(r"(?<=\.) (?=[A-Z])", rate.note))
    return " ".join(dict.fromkeys(filter(None, sentences)))
