"""How recipes are ranked by their cross-validation answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from calibrant.alignment.teaching import Case, answer_frame, label_frame
from calibrant.analysis.reference import Reference
from calibrant.metrics import metric_named
from calibrant.models.alignments import Answers, Contender
from calibrant.tasks import Choice, MultiLabel, Scale, Task

DECIDING_METRICS = {Choice: "balanced_accuracy", MultiLabel: "f1_macro", Scale: "mae"}
"""Its keys are the kinds of task that can be aligned."""


@dataclass(frozen=True)
class Trained:
    """What came of learning from a task's open rows."""

    recipe: dict[str, Any]
    train_rows: int
    tested: Sequence[Case]
    entries: Mapping[str, Answers]
    """Each recipe's cross-validation answers, the baseline's first."""
    chosen: Answers
    distilled: tuple[str, ...] = ()
    constant: str | None = None


def deciding_metric(task: Task) -> str:
    return DECIDING_METRICS[type(task.kind)]


def contenders(task: Task, tested: Sequence[Case], entries: Mapping[str, Answers]) -> tuple[Contender, ...]:
    frames = {name: answer_frame(answers) for name, answers in entries.items()}
    return _contenders(Reference(task, label_frame(tested)), frames)


def _contenders(reference: Reference, entries: Mapping[str, pl.DataFrame]) -> tuple[Contender, ...]:
    return tuple(
        Contender(
            name=name,
            score=reference.point(failures_as_worst(reference, answers), deciding_metric(reference.task)),
            failed=answers["value"].null_count(),
        )
        for name, answers in entries.items()
    )


def best(task: Task, field: Sequence[Contender]) -> Contender:
    """The first of equals wins, so the field must be in order of simplicity."""
    sign = 1 if metric_named(deciding_metric(task)).higher_is_better else -1
    return max(field, key=lambda entry: float("-inf") if entry.score is None else sign * round(entry.score, 9))


def best_constant(reference: Reference) -> str:
    """The one answer that scores best on these labels without a look at any row."""
    task = reference.task
    if isinstance(task.kind, MultiLabel):  # F1 pays nothing for leaving an outcome out
        return task.encode(tuple(task.kind.names))
    constants = {value: reference.always(value) for value in reference.form.constants(reference.labels["value"])}
    return best(task, _contenders(reference, constants)).name


def failures_as_worst(reference: Reference, answers: pl.DataFrame) -> pl.DataFrame:
    """Otherwise a recipe could win by failing on the hard rows."""
    failed = reference.labels.join(answers.filter(pl.col("value").is_null()), on="row", how="semi")
    worst = {row: _worst(reference.task, labels) for row, labels in failed.group_by("row").agg("value").iter_rows()}
    return pl.concat([answers.drop_nulls("value"), answer_frame(worst)])


def _worst(task: Task, labels: list[str]) -> str:
    kind = task.kind
    if isinstance(kind, Scale):
        return kind.encode(max(kind.min, kind.max, key=lambda end: sum(abs(end - float(label)) for label in labels)))
    assert isinstance(kind, Choice | MultiLabel)
    if isinstance(kind, Choice):
        return min(map(kind.encode, kind.names), key=labels.count)
    chosen = [name for label in labels for name in kind.decode(label)]
    return kind.encode([name for name in kind.names if chosen.count(name) < len(labels) / 2])
