"""The annotators: what to call them, and how each two agree."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from calibrant.analysis.evidence import Evidence
from calibrant.analysis.reference import Reference
from calibrant.analysis.results import Score
from calibrant.cores import on_cores
from calibrant.metrics import metric_named
from calibrant.store import Project
from calibrant.tasks import Task

MOST_PAIRS = 45
"""Those of ten people."""


def crowd(project: Project, reference: Reference) -> str:
    """What a sentence calls those who gave these labels. They are "people" only if none is a model."""
    raters = set(reference.labels["rater"].unique())
    by_model = {person.model_labelled for person in project.annotators.all() if person.rater in raters}
    return "labellers" if True in by_model else "people"


def annotator_names(project: Project) -> dict[int, str]:
    return {person.rater: person.name for person in project.annotators.all()}


@dataclass(frozen=True)
class PairAgreement:
    first: str
    second: str
    score: Score


class Pairwise(NamedTuple):
    scored: list[PairAgreement]
    pairs: int
    """How many there are. Past MOST_PAIRS, only those that look furthest apart are scored."""


def pairwise_agreement(project: Project, task: Task, metric: str | None = None) -> Pairwise:
    """On blind labels, for each two people who have labelled the same rows. By default the kind's lead measure."""
    everyone, names = Evidence(project, task).blind, annotator_names(project)
    overlap, pairs = everyone.overlap, everyone.overlap.pairs_of_people
    measure = everyone.metric(metric or everyone.form.lead)

    def agreement(pair: tuple[int, int]) -> PairAgreement:
        first, second = pair
        both = Reference(task, overlap.labels.filter(pl.col("rater").is_in([first, second])), form=everyone.form)
        return PairAgreement(names[first], names[second], both.human(measure))

    chosen = pairs if len(pairs) <= MOST_PAIRS else overlap.least_alike(MOST_PAIRS)
    return Pairwise(list(on_cores(agreement, chosen, measure.cores)), len(pairs))


def most_different_first(pairs: Iterable[PairAgreement]) -> list[PairAgreement]:
    """Those with a score, by its interval's better end, so that a pair with one unlucky row in common does not lead."""

    def at_best(pair: PairAgreement) -> float:
        score = pair.score
        return (score.high or 0) if metric_named(score.metric).higher_is_better else -(score.low or 0)

    return sorted((pair for pair in pairs if pair.score.value is not None), key=at_best)
