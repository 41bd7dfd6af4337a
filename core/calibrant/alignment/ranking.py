"""How recipes are ranked by their cross-validation answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from calibrant.alignment.teaching import Case, answer_frame, label_frame
from calibrant.analysis.reference import Reference
from calibrant.analysis.results import Score, in_points
from calibrant.metrics import lead_of, metric_named
from calibrant.metrics.learning import learner_of
from calibrant.models import LlmSpec
from calibrant.models.alignments import Answers, Contender
from calibrant.models.recipes import Recipe
from calibrant.tasks import Task


@dataclass(frozen=True)
class Trained:
    """What came of learning from a task's open rows."""

    recipe: Recipe
    train_rows: int
    tested: Sequence[Case]
    entries: Mapping[str, Answers]
    """Each recipe's cross-validation answers, the baseline's first."""
    chosen: Answers
    distilled: tuple[str, ...] = ()
    constant: str | None = None
    spec: LlmSpec | None = None
    """For an LLM, the prompt and the form that go with the recipe."""
    ranked: tuple[Contender, ...] = ()
    """Where the recipes were raced, and so did not all answer every tested row."""
    confidence: dict[int, float] = field(default_factory=dict)


def contenders(task: Task, tested: Sequence[Case], entries: Mapping[str, Answers]) -> tuple[Contender, ...]:
    reference = Reference(task, label_frame(tested))
    frames = {name: answer_frame(answers) for name, answers in entries.items()}
    return tuple(
        Contender(
            name=name,
            score=reference.point(failures_as_worst(reference, answers), reference.lead),
            failed=answers["value"].null_count(),
        )
        for name, answers in frames.items()
    )


def best(task: Task, among: Sequence[Contender]) -> Contender:
    """The first of equals wins, so they must be in order of simplicity."""
    merit = lead_of(task).merit
    return max(among, key=lambda entry: float("-inf") if entry.score is None else round(merit(entry.score), 9))


def gain_parts(gain: Score) -> tuple[str, str]:
    """The value and its interval. A difference between two percentages is in points."""
    is_slight = gain.value is not None and 0 < abs(gain.value) < 0.005 and metric_named(gain.metric).percent
    value, ends = gain.shown(decimals=int(is_slight))
    return in_points(value) if value.endswith("%") else value, ends.replace("%", "")


def gain_text(gain: Score) -> str:
    value, ends = gain_parts(gain)
    return f"{value} ({ends})" if ends else value


def failures_as_worst(reference: Reference, answers: pl.DataFrame) -> pl.DataFrame:
    """Otherwise a recipe could win by failing on the hard rows."""
    if not answers["value"].has_nulls():
        return answers
    failed = reference.labels.join(answers.filter(pl.col("value").is_null()), on="row", how="semi")
    learner = learner_of(reference.task.kind)
    worst = {row: learner.worst(labels) for row, labels in failed.group_by("row").agg("value").iter_rows()}
    return pl.concat([answers.drop_nulls("value"), answer_frame(worst)])
