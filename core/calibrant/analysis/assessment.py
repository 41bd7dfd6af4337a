"""Everything about one judge on one task. Each part is worked out when it is first asked for."""

from dataclasses import replace

import polars as pl

from calibrant.analysis.alt_test import ADVANTAGE, WINNING_RATE, AltTest
from calibrant.analysis.evidence import Evidence, tuned_by_hand
from calibrant.analysis.people import crowd
from calibrant.analysis.pictures import Picture
from calibrant.analysis.reference import COVERAGE, Reference
from calibrant.analysis.results import Score
from calibrant.lazy import cached_property
from calibrant.metrics import Metric, metrics_for
from calibrant.metrics.alt_test import DEFAULT_EPSILON
from calibrant.metrics.lead import figure_of
from calibrant.metrics.outcomes import of_outcome
from calibrant.models import JudgeVersion
from calibrant.names import counted

AFTER_REVIEW, TARGETED = "_after_review", "_targeted"
APART = {
    AFTER_REVIEW: "Scored after review: it counts labels given after seeing other answers, which drift toward them.",
    TARGETED: "Scored on rows that were picked for being hard, which the main figure leaves out.",
}


class Assessment:
    def __init__(self, evidence: Evidence, version: JudgeVersion, epsilon: float = DEFAULT_EPSILON) -> None:
        self.evidence, self.version, self.epsilon = evidence, version, epsilon
        self.name = version.judge
        self.reference = evidence.reference_for(version)

    @property
    def answers(self) -> pl.DataFrame:
        return self.evidence.answers(self.version)

    @cached_property
    def who(self) -> str:
        return crowd(self.evidence.project, self.reference)

    @cached_property
    def alt_test(self) -> AltTest:
        return AltTest(self.reference, self.answers, self.name, self.epsilon)

    @cached_property
    def picture(self) -> Picture | None:
        return self.reference.picture(self.answers)

    @property
    def learned_note(self) -> str:
        learned = self.evidence.blind.row_count - self.reference.row_count
        how = "was tuned on" if tuned_by_hand(self.version) else "learned from"
        return f"Left out: {counted(learned, 'labelled row')} that the judge {how}." if learned else ""

    @cached_property
    def scores(self) -> list[Score]:
        return [score.noting(self.learned_note) for score in self.reference.scores(self.answers, self.name)]

    @cached_property
    def outcome_scores(self) -> list[Score]:
        """Precision and recall for each class or slot, and kappa for each slot."""
        form = self.reference.form
        figures = ["precision", "recall", "kappa"] if form.has_slots else ["precision", "recall"]
        metrics = [of_outcome(figure, outcome) for outcome in form.outcomes for figure in figures]
        return self.reference.scores(self.answers, self.name, metrics)

    @cached_property
    def recalls(self) -> list[Score]:
        """The judge's recall of each outcome, and people's."""
        if not self.has_outcomes:
            return []
        metrics = [of_outcome("recall", outcome) for outcome in self.reference.form.outcomes]
        return [*self.reference.scores(self.answers, self.name, metrics), *self.reference.humans(metrics)]

    @property
    def has_outcomes(self) -> bool:
        """Whether figures for each outcome are worth showing. Answers finer than the labels seldom equal one."""
        return bool(self.picture and self.picture.matrices and not self.picture.plot)

    def figure(self, key: str, answers: pl.DataFrame | None = None) -> Score:
        """Any figure that may have a bar, for the judge's answers or for others in their place."""
        if key in (WINNING_RATE, ADVANTAGE):
            test = self.alt_test if answers is None else AltTest(self.reference, answers, self.name, self.epsilon)
            return next(score for score in test.scores() if score.metric == key)
        metric = key if key == COVERAGE else figure_of(self.reference.task, key)
        return self.reference.score(self.answers if answers is None else answers, metric, self.name)

    def second_reference(self, ending: str) -> Reference | None:
        """The labels after review, or those on targeted rows, that count for this judge. None if there are none."""
        reference = second_reference(self.evidence, ending)
        reference = reference and self.evidence.reference_for(self.version, reference)
        return reference if reference and reference.row_count else None

    def apart(self, ending: str, metrics: list[str] | None = None) -> list[Score]:
        if (reference := self.second_reference(ending)) is None:
            return []
        wanted = metrics and [name for name in metrics if name in (*reference.metric_names, COVERAGE)]
        return mark_apart(reference.scores(self.answers, self.name, wanted), ending)

    @cached_property
    def second_figures(self) -> list[Score]:
        return [score for ending in APART for score in self.apart(ending)]

    @cached_property
    def alt_test_scores(self) -> list[Score]:
        return self.alt_test.scores()

    @cached_property
    def summary(self) -> list[Score]:
        """The judge's main figures, and people's on the same labels."""
        return [*self.scores, *self.alt_test_scores, *self.reference.humans()]

    @property
    def passed_over(self) -> list[Metric]:
        """The slow metrics for which `summary` lacks a figure, since nobody asked for them."""
        lacking = {score.metric for score in self.summary if score.value is None and score.rows}
        return [each for each in metrics_for(self.reference.task.kind) if each.unasked and each.name in lacking]

    def summary_with(self, metrics: list[Metric]) -> list[Score]:
        own = (score.noting(self.learned_note) for score in self.reference.scores(self.answers, self.name, metrics))
        asked = {(score.rater, score.metric): score for score in (*own, *self.reference.humans(metrics))}
        return [asked.get((score.rater, score.metric), score) for score in self.summary]

    def records(self) -> list[Score]:
        usual, task = [*self.scores, *self.alt_test_scores, *self.outcome_scores], self.reference.task
        keys = dict.fromkeys([*task.bars, *[f"false_alarms:{task.failure}"] * bool(task.failure)])
        for_goals = [self.figure(key) for key in keys if all(score.metric != key for score in usual)]
        return [*usual, *for_goals, *self.second_figures]


def second_reference(evidence: Evidence, ending: str) -> Reference | None:
    return evidence.after_review if ending == AFTER_REVIEW else evidence.targeted


def mark_apart(scores: list[Score], ending: str) -> list[Score]:
    return [replace(score, metric=score.metric + ending).noting(APART[ending]) for score in scores]
