"""The rate of each outcome, corrected for the judge's errors by labels on rows that were drawn at random."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from calibrant.errors import InputError
from calibrant.metrics.corrected import Corrected, corrected_mean, corrected_share, with_unchecked
from calibrant.models import JudgeVersion, Population
from calibrant.monitoring.audits import audit_labels, judged_by, with_parts
from calibrant.monitoring.weighing import Weighed
from calibrant.names import quote
from calibrant.store import Project
from calibrant.tasks import Choice, MultiLabel, Scale, Task, Text

MEAN = "mean"
"""Stands in place of an outcome for a scale."""

WHAT_TO_LABEL = {
    "dataset": "No corrected rate yet: it needs blind labels on rows that were drawn at random, and that this judge "
    "answered and did not learn from. Label some rows on the Annotate page, or import a random sample's labels with "
    "--random-sample.",
    "logs": "No corrected rate yet: it needs labels on a random sample of these logs. Label an audit.",
}
UNSAMPLED = {"dataset": "arrived after the labels were drawn", "logs": "no labelled audit covers"}
UNANSWERED = {
    "dataset": "this version of the judge did not answer, or that taught it",
    "logs": "this version of the judge did not answer",
}
NONE_ANSWERED = {
    "dataset": "The judge has answered none of these rows, other than any that it learned from. Run it first.",
    "logs": "This version of the judge has answered none of these logs.",
}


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
    _check(task, version)
    with project.db.read():
        audits = project.audits
        rows, times = audits.arrivals(), audits.random_label_times(task)
        labels = project.frames.labels(task).filter(pl.col("draw") == "random")
        answers = project.frames.answers(task, version).drop_nulls("value")
    # Rows that arrived between the same two labels had the same chance of being drawn.
    rows = rows.select("row", part=pl.Series(np.searchsorted(times, rows["arrived_at"].to_numpy())))
    answered = rows.join(answers, on="row").sort("row")
    labelled = pl.col("row").is_in(labels["row"].implode())
    judged = answered.with_columns(weight=labelled / labelled.mean().over("part")).filter(pl.col("weight").is_finite())
    notes = _notes("dataset", len(rows), len(answered), len(judged))
    return _Sample(task, answered.with_columns(weight=0.0) if judged.is_empty() else judged, labels, notes).rates()


def estimate_logs(project: Project, task: Task, version: JudgeVersion, logs: pl.DataFrame | None = None) -> list[Rate]:
    """Rates in the judge's logs: all of them, or those in a frame from `Logs.traffic`."""
    _check(task, version)
    with project.db.read():
        logs = project.logs.traffic(version.rater) if logs is None else logs.drop("value", strict=False)
        labels = audit_labels(project, task)
        answered = with_parts(project, version.rater, judged_by(project, task, version, logs), set(labels["row"]))
    weighed = Weighed(task, answered, labels)
    notes = _notes("logs", len(logs), len(answered), len(weighed.logs))
    if not weighed.rows:
        return _Sample(task, answered.with_columns(weight=0.0), labels, notes).rates()

    def rates(reading: pl.DataFrame) -> list[Rate]:
        weights = reading.group_by("row").agg(pl.col("weight").sum())
        judged = weighed.logs.join(weights, on="row", how="left", maintain_order="left")
        judged = judged.with_columns(pl.col("weight").fill_null(0.0))
        given = reading.select("row", value="truth")
        return _Sample(task, judged, given, [weighed.blindness_note, *notes], weighed).rates()

    return [_spanning(*alike) for alike in zip(*map(rates, weighed.readings), strict=True)]


def _spanning(rate: Rate, *others: Rate) -> Rate:
    ends = [end for each in (rate, *others) for end in (each.low, each.high) if end is not None]
    return replace(rate, low=min(ends), high=max(ends))


def _check(task: Task, version: JudgeVersion) -> None:
    if isinstance(task.kind, Text):
        raise InputError(f"{quote(task.name)} is a text task, which has no rates. Choose another task.")
    if task.id not in version.answers_under:
        raise InputError(f"{quote(version.judge)} does not answer {quote(task.name)}. Choose another judge, or run it.")


def _notes(population: Population, rows: int, answered: int, sampled: int) -> list[str]:
    if not answered:
        return [NONE_ANSWERED[population]]
    notes = [] if sampled else [WHAT_TO_LABEL[population]]
    if sampled and answered > sampled:
        notes.append(f"Left out: {answered - sampled:,} that {UNSAMPLED[population]}.")
    if rows > answered:
        notes.append(f"Left out: {rows - answered:,} that {UNANSWERED[population]}.")
    return notes


class _Sample:
    """The judged rows, and the labelled ones among them, whose `weight` is above 0."""

    def __init__(
        self, task: Task, judged: pl.DataFrame, labels: pl.DataFrame, notes: list[str], audit: Weighed | None = None
    ) -> None:
        self.task, self.notes, self.audit = task, notes, audit
        self.judged = judged.with_columns(labelled=pl.col("weight") > 0)
        self.labelled = self.judged.filter("labelled")
        self.labels = labels.join(self.labelled.select("row"), on="row")

    def rates(self) -> list[Rate]:
        kind = self.task.kind
        if isinstance(kind, Scale):
            return [self._mean(kind)]
        assert isinstance(kind, Choice | MultiLabel)
        return [self._share(name) for name in kind.names]

    def _mean(self, scale: Scale) -> Rate:
        score = pl.col("value").cast(pl.Float64)
        judged = _column(self.judged, score)
        if self.labelled.is_empty():
            return self._rate(MEAN, judged, None)
        sample = _column(self.labelled, score), self._truth(score), self.labelled["weight"].to_numpy()
        ends = scale.min, scale.max
        if self.audit is None or self.audit.unchecked.is_empty():
            return self._rate(MEAN, judged, corrected_mean(judged, *sample, ends))
        unchecked = _column(self.judged, pl.col("row").is_in(self.audit.unchecked["row"].implode()))
        corrected = corrected_mean(judged[~unchecked], *sample, ends)
        widened = with_unchecked(corrected, judged[unchecked], float(unchecked.mean()), ends)
        return self._rate(MEAN, judged, widened, self.audit.unchecked_note)

    def _share(self, outcome: str) -> Rate:
        has = has_outcome(self.task, outcome, pl.concat([self.judged["value"], self.labels["value"]]))
        raw = _column(self.judged, has)
        if self.labelled.is_empty():
            return self._rate(outcome, raw, None)
        # Each slot of a multi-label task is a yes-or-no question of its own.
        answer = pl.col("value").rank("dense") if isinstance(self.task.kind, Choice) else has
        _, first, said = np.unique(_column(self.judged, answer), return_index=True, return_inverse=True)
        counts, said = np.bincount(said).astype(float), said[self.judged["labelled"].to_numpy()]
        corrected = corrected_share(counts, said, self._truth(has), self.labelled["weight"].to_numpy(), raw[first])
        return self._rate(outcome, raw, corrected, self._unchecked(np.delete(first, np.unique(said)), outcome))

    def _unchecked(self, positions: np.ndarray, outcome: str) -> str:
        """`positions` has one judged row for each answer that is on no labelled row."""
        if not len(positions):
            return ""
        if isinstance(self.task.kind, MultiLabel):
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

    def _rate(self, outcome: str, judged: np.ndarray, corrected: Corrected | None, note: str = "") -> Rate:
        raw = float(judged.mean()) if len(judged) else None
        value, low, high = corrected or (None, None, None)
        return Rate(
            outcome, raw, value, low, high, len(self.labelled), len(judged), " ".join([*self.notes, note]).strip()
        )


def _column(frame: pl.DataFrame, expression: pl.Expr) -> np.ndarray:
    return frame.select(expression).to_series().to_numpy()


def has_outcome(task: Task, outcome: str, values: pl.Series) -> pl.Expr:
    """Whether `value`, one of these stored answers, is that outcome, or for a multi-label task selects it."""
    answers = {value: task.decode(value) for value in values.drop_nulls().unique()}
    matching = [
        key for key, answer in answers.items() if outcome in (answer if isinstance(answer, tuple) else [answer])
    ]
    return pl.col("value").is_in(matching)


def show_rate(task: Task, number: float) -> str:
    if isinstance(task.kind, Scale):
        return f"{number:.{max(0, 2 - int(np.floor(np.log10(task.kind.max - task.kind.min))))}f}"
    return f"{number:.1%}" if 0 < min(number, 1 - number) < 0.0095 else f"{number:.0%}"


def describe_rate(task: Task, rate: Rate, rows: str = "labelled") -> str:
    """As in: The judge says "bad" for 18% of 900 rows; corrected by 120 audited rows, 12% (9–15%)."""
    if rate.raw is None:
        return f"No rate for {quote(rate.outcome)}."
    raw, count = show_rate(task, rate.raw), f"{rate.judged:,} row{'s' * (rate.judged != 1)}"
    if isinstance(task.kind, Scale):
        said = f"The judge's mean score over {count} is {raw}"
    else:
        said = f"The judge says {quote(rate.outcome)} for {raw} of {count}"
    if rate.value is None or rate.low is None or rate.high is None:
        return f"{said}."
    interval = f"{show_rate(task, rate.low).removesuffix('%')}–{show_rate(task, rate.high)}"
    sample = f"{rate.labelled:,} {rows} row{'s' * (rate.labelled != 1)}"
    return f"{said}; corrected by {sample}, {show_rate(task, rate.value)} ({interval})."


def all_notes(rates: list[Rate]) -> str:
    """What the notes share is said once."""
    sentences = (sentence for rate in rates for sentence in re.split(r"(?<=\.) (?=[A-Z])", rate.note))
    return " ".join(dict.fromkeys(filter(None, sentences)))
