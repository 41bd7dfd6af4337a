"""Scorers: which figures a script asks for."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from calibrant.analysis.alt_test import AltTest, check_epsilon
from calibrant.analysis.reference import Reference
from calibrant.analysis.results import Score
from calibrant.errors import InputError
from calibrant.metrics import Metric, metric_named, metrics_for
from calibrant.metrics.alt_test import DEFAULT_EPSILON, FALSE_DISCOVERY_RATE, FEWEST_ROWS
from calibrant.metrics.forms import form_type
from calibrant.metrics.outcomes import AVERAGES, averaged, mean_kappa, of_outcome
from calibrant.metrics.text import mean_cosine
from calibrant.names import quote, suggest
from calibrant.tasks import Task


class Scorer:
    @property
    def scorer_name(self) -> str:
        raise NotImplementedError

    def metrics(self, task: Task) -> list[Metric]:
        """Raises InputError for a task that this scorer does not fit."""
        raise NotImplementedError

    def of_judge(self, reference: Reference, answers: pl.DataFrame, judge: str) -> list[Score]:
        return reference.scores(answers, judge, self.metrics(reference.task))

    def short_names(self, scores: Sequence[Score], reference: Reference, answers: pl.DataFrame) -> dict[str, Any]:
        """The values under the keys that MetaEvaluator's scripts read."""
        return {}

    def _require(self, task: Task, fits: bool) -> None:
        if not fits:
            raise InputError(f"{type(self).__name__} cannot score {quote(task.name)}, a {task.kind.title} task.")


def _registered(name: str, task: Task) -> Metric:
    fitting = {metric.name: metric for metric in metrics_for(task.kind) if not metric.people_only}
    if name not in fitting:
        raise InputError(
            f"{quote(name)} is no metric of the {task.kind.title} task {quote(task.name)}. {suggest(name, fitting)}"
        )
    return fitting[name]


@dataclass
class MetricScorer(Scorer):
    """Any metric by its name, your own included."""

    metric: str

    @property
    def scorer_name(self) -> str:
        return self.metric

    def metrics(self, task: Task) -> list[Metric]:
        return [_registered(self.metric, task)]


@dataclass
class ClassificationScorer(Scorer):
    """Accuracy, or the F1, precision or recall of `pos_label`, or else their `average` over outcomes (macro)."""

    metric: str = "accuracy"
    pos_label: object = None
    average: str | None = None

    def __post_init__(self) -> None:
        for value, known in (
            (self.metric, ("accuracy", "f1", "precision", "recall")),
            (self.average or "binary", ("binary", *AVERAGES)),
        ):
            if value not in known:
                raise InputError(f"ClassificationScorer does not know {quote(value)}. {suggest(str(value), known)}")

    @property
    def scorer_name(self) -> str:
        return f"classification_{self.metric}"

    def metrics(self, task: Task) -> list[Metric]:
        self._require(task, form_type(task.kind).has_classes)
        if self.metric == "accuracy":
            return [_registered("accuracy", task)]
        if self.average == "samples" and not form_type(task.kind).has_slots:
            raise InputError(f'average="samples" needs a multi-label task, and {quote(task.name)} is not one.')
        if self.average in (None, "binary") and (positive := self._positive(task)):
            return [of_outcome(self.metric, positive)]
        return [averaged(self.metric, self.average or "macro")]

    def _positive(self, task: Task) -> str | None:
        """As in scikit-learn, the outcome 1 of a task with two is positive unless another is named."""
        kind = task.kind
        if self.pos_label is None:
            one = None
            if kind.exclusive and len(kind.names) == 2:
                with suppress(ValueError):
                    one = kind.match(1, task.name)
            if one is None and self.average == "binary":
                raise InputError(f'average="binary" needs a pos_label: the outcome of {quote(task.name)} to score.')
            return one
        try:
            return kind.match(self.pos_label, task.name)
        except ValueError as error:
            raise InputError(f"pos_label: {error}") from error

    def short_names(self, scores: Sequence[Score], reference: Reference, answers: pl.DataFrame) -> dict[str, Any]:
        return {self.metric: scores[0].value}


@dataclass
class CohensKappaScorer(Scorer):
    """Kappa for a choice, quadratically weighted kappa for a scale, and the slots' mean kappa for multi-label."""

    scorer_name = "cohens_kappa"

    def metrics(self, task: Task) -> list[Metric]:
        self._require(task, form_type(task.kind).has_classes)
        if form_type(task.kind).has_slots:
            return [mean_kappa()]
        return [_registered(form_type(task.kind).kappa, task)]

    def short_names(self, scores: Sequence[Score], reference: Reference, answers: pl.DataFrame) -> dict[str, Any]:
        return {"kappa": scores[0].value}


@dataclass
class AltTestScorer(Scorer):
    epsilon: float = DEFAULT_EPSILON
    multiplicative_epsilon: bool = False
    q_fdr: float = FALSE_DISCOVERY_RATE
    min_instances_per_human: int = FEWEST_ROWS

    scorer_name = "alt_test"

    def metrics(self, task: Task) -> list[Metric]:
        check_epsilon(self.epsilon)
        if self.multiplicative_epsilon or self.q_fdr != FALSE_DISCOVERY_RATE:
            raise InputError("The Alt-Test is run as published, with q = 0.05 and an ε that is added. Leave both out.")
        if self.min_instances_per_human < 2:
            raise InputError("A t-test needs two rows at least. Raise min_instances_per_human; 30 is usual.")
        return []

    def _test(self, reference: Reference, answers: pl.DataFrame, judge: str = "") -> AltTest:
        return AltTest(reference, answers, judge, self.epsilon, self.min_instances_per_human)

    def of_judge(self, reference: Reference, answers: pl.DataFrame, judge: str) -> list[Score]:
        return self._test(reference, answers, judge).scores()

    def short_names(self, scores: Sequence[Score], reference: Reference, answers: pl.DataFrame) -> dict[str, Any]:
        rates = {f"{epsilon:.2f}": rate for epsilon, rate, _ in self._test(reference, answers).curve()}
        return {"winning_rate": rates, "advantage_probability": scores[1].value}


@dataclass
class TextSimilarityScorer(Scorer):
    scorer_name = "text_similarity"

    def metrics(self, task: Task) -> list[Metric]:
        self._require(task, task.kind.free_form)
        return [_registered("text_similarity", task)]

    def short_names(self, scores: Sequence[Score], reference: Reference, answers: pl.DataFrame) -> dict[str, Any]:
        return {"similarity": scores[0].value}


@dataclass
class SemanticSimilarityScorer(Scorer):
    """With the local model, or with `model`: any function from a list of texts to their vectors."""

    model: Callable[[list[str]], Any] | None = None
    batch_size: int = 100

    scorer_name = "semantic_similarity"

    def metrics(self, task: Task) -> list[Metric]:
        self._require(task, task.kind.free_form)
        if self.model is None:
            return [_registered("semantic_similarity", task)]
        if not callable(self.model):
            raise InputError(
                f"Calibrant does not send labels to {quote(self.model)}. Leave `model` out to embed on this computer, "
                "or pass a function from a list of texts to their vectors."
            )
        return [replace(metric_named("semantic_similarity"), compute=partial(mean_cosine, self._embed), most_rows=None)]

    def _embed(self, texts: list[str]) -> list[Any]:
        assert self.model
        starts = range(0, len(texts), self.batch_size)
        return [vector for start in starts for vector in self.model(texts[start : start + self.batch_size])]
