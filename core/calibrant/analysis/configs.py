"""A script's list of comparisons, and their results."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Literal, NamedTuple, get_args

import polars as pl

from calibrant.analysis.assessment import APART, Assessment, mark_apart
from calibrant.analysis.joining import joined, joined_task
from calibrant.analysis.reference import Against, Reference
from calibrant.analysis.results import Score
from calibrant.analysis.scorers import Scorer
from calibrant.analysis.study import Study
from calibrant.errors import InputError
from calibrant.names import quote, suggest
from calibrant.store import Project

Strategy = Literal["single", "multitask", "multilabel"]


@dataclass
class MetricConfig:
    """`multitask` averages the tasks' scores. `multilabel` scores several choices together, as one vector."""

    scorer: Scorer
    task_names: list[str]
    task_strategy: Strategy = "single"
    annotator_aggregation: Against = "pooled"
    display_name: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.scorer, Scorer):
            raise InputError("`scorer` takes a scorer, such as CohensKappaScorer(), with its brackets.")
        self.task_names = [self.task_names] if isinstance(self.task_names, str) else list(self.task_names)
        for name, known in (("task_strategy", get_args(Strategy)), ("annotator_aggregation", get_args(Against))):
            if (value := getattr(self, name)) not in known:
                raise InputError(f"{quote(value)} is no {name}. {suggest(str(value), known)}")
        if not self.task_names or (self.task_strategy == "single" and len(self.task_names) > 1):
            raise InputError('Name one task for task_strategy="single", or several for "multitask".')

    @property
    def name(self) -> str:
        against = "" if self.annotator_aggregation == "pooled" else f" {self.annotator_aggregation}"
        return self.display_name or f"{self.scorer.scorer_name} {' + '.join(self.task_names)}{against}"

    def check(self, project: Project) -> None:
        tasks = [project.tasks.get(name) for name in self.task_names]
        for task in [joined_task(tasks)] if self.task_strategy == "multilabel" else tasks:
            self.scorer.metrics(task)


@dataclass
class MetricsConfig:
    metrics: list[MetricConfig] = field(default_factory=list)

    def add_metric(self, *arguments: Any, **options: Any) -> None:
        """Takes what MetricConfig takes."""
        self.metrics.append(MetricConfig(*arguments, **options))

    def check(self, project: Project) -> None:
        for config in self.metrics:
            config.check(project)


@dataclass(frozen=True)
class JudgeScores:
    """One judge in one comparison. `records` have the intervals and notes; `scores` holds their bare values."""

    judge_id: str
    task_name: str
    scorer_name: str
    scores: dict[str, Any]
    records: list[Score]
    people: list[Score]

    @property
    def num_comparisons(self) -> int:
        return self.records[0].rows


class Comparison(NamedTuple):
    config: MetricConfig | None
    results: list[JudgeScores]


def everything(study: Study) -> Comparison:
    """All that fits the task."""
    results = []
    for judge in study.judges:
        records = [score for score in study.records if score.rater == judge.judge]
        results.append(JudgeScores(judge.judge, study.task.name, "all", _values(records), records, study.people))
    return Comparison(None, results)


def configured(config: MetricConfig, studies: Sequence[Study]) -> Comparison:
    """`studies` has one for each of the config's tasks. A judge is scored if it answers them all."""
    shared = [version for version in studies[0].judges if all(version in study.judges for study in studies)]
    return Comparison(
        config, [_judge_scores(config, [study.assess(version) for study in studies]) for version in shared]
    )


def _judge_scores(config: MetricConfig, assessments: Sequence[Assessment]) -> JudgeScores:
    scorer, judge = config.scorer, assessments[0].name

    def sides_of(references: Sequence[Reference]) -> list[tuple[Reference, pl.DataFrame]]:
        sides = [(reference, each.answers) for reference, each in zip(references, assessments, strict=True)]
        return joined(sides) if config.task_strategy == "multilabel" else sides

    sides = sides_of([each.reference for each in assessments])
    own = [scorer.of_judge(reference, answers, judge) for reference, answers in sides]
    records = [score.noting(assessments[0].learned_note) for score in _averaged(own)]
    records += _averaged([[reference.coverage(answers, judge)] for reference, answers in sides])
    for ending in APART:
        seconds = [reference for each in assessments if (reference := each.second_reference(ending))]
        if len(seconds) == len(assessments):
            apart = [scorer.of_judge(reference, answers, judge) for reference, answers in sides_of(seconds)]
            records += mark_apart(_averaged(apart), ending)
    people = _averaged([reference.humans(scorer.metrics(reference.task)) for reference, _ in sides])
    short = _mean_values([scorer.short_names(scores, *side) for scores, side in zip(own, sides, strict=True)])
    return JudgeScores(judge, records[0].task, scorer.scorer_name, _values(records) | short, records, people)


def _values(records: Sequence[Score]) -> dict[str, Any]:
    return {score.metric: score.value for score in records}


def _mean_values(values: Sequence[Any]) -> Any:
    """The mean of numbers, or of dicts of them key by key. None if any is missing."""
    if isinstance(values[0], dict):
        return {key: _mean_values([each.get(key) for each in values]) for key in values[0]}
    return None if None in values else fmean(values)


def _averaged(by_task: Sequence[list[Score]]) -> list[Score]:
    """Tasks share their rows, so their errors may move together. The mean of the intervals' ends allows for that."""
    if len(by_task) == 1:
        return by_task[0]
    averaged = []
    for scores in zip(*by_task, strict=True):
        ends = {end: _mean_values([getattr(score, end) for score in scores]) for end in ("value", "low", "high")}
        note = " ".join(f"{score.task}: {score.text}. {score.note}".strip() for score in scores)
        task, rows = " + ".join(score.task for score in scores), min(score.rows for score in scores)
        averaged.append(replace(scores[0], task=task, rows=rows, note=f"The mean over tasks. {note}", **ends))
    return averaged
