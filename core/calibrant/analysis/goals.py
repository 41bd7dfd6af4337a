"""A judge's figures beside the bars of its task's goals."""

from dataclasses import dataclass, replace
from typing import Literal

import polars as pl

from calibrant.analysis.alt_test import WINNING_RATE
from calibrant.analysis.assessment import Assessment
from calibrant.analysis.reference import COVERAGE
from calibrant.analysis.results import Score
from calibrant.metrics import Metric, metric_named
from calibrant.metrics.alt_test import FEWEST_ROWS
from calibrant.metrics.forms import form_type
from calibrant.metrics.lead import NOT_FROM_PAIRS, figure_of
from calibrant.names import quote
from calibrant.tasks import Task

Status = Literal["met", "open", "missed"]

CAUGHT, FALSE_ALARMS = "Failures caught", "False alarms"
MOST_GROWTH = 3
"""Advice stops at the multiple of the present rows that halves an interval. By then the value will have moved."""


@dataclass(frozen=True)
class Aim:
    """A figure, and its bar if it has one, in the words of someone who hunts the task's failure."""

    task: Task
    key: str

    @property
    def flipped(self) -> bool:
        """Of two outcomes, what the recall of the other one lacks is the false alarms."""
        return self.key == _other_recall(self.task)

    @property
    def title(self) -> str:
        failure = self.task.failure
        if failure and self.key == f"recall:{failure}":
            return CAUGHT
        return FALSE_ALARMS if self.metric.name == f"false_alarms:{failure}" and failure else self.metric.title

    @property
    def metric(self) -> Metric:
        """What is shown."""
        return metric_named(f"false_alarms:{self.task.failure}" if self.flipped else self.key)

    def turned(self, number: float) -> float:
        """From the key's terms to those that are shown, and back."""
        return round(1 - number, 12) if self.flipped else number

    @property
    def bar(self) -> float | None:
        bar = self.task.bars.get(self.key)
        return None if bar is None else self.turned(bar)

    @property
    def bound(self) -> str:
        return "at least" if self.metric.higher_is_better else "at most"

    @property
    def goal(self) -> str:
        """Such as "at least 80%"."""
        if self.bar is None:
            return ""
        return f"{self.bound} {self.bar * 100:.10g}%" if self.metric.percent else f"{self.bound} {self.bar:.10g}"

    def shown(self, score: Score) -> Score:
        if not self.flipped or score.value is None or score.low is None or score.high is None:
            return score
        return replace(score, metric=self.metric.name, value=1 - score.value, low=1 - score.high, high=1 - score.low)


def _other_recall(task: Task) -> str | None:
    others = [name for name in task.outcome_names.values() if name != task.failure]
    return f"recall:{others[0]}" if task.failure and len(others) == 1 and not form_type(task.kind).has_slots else None


def hunting_keys(task: Task) -> list[str]:
    """The keys of failures caught and of false alarms. Empty where the goals name no failure."""
    if task.failure is None:
        return []
    other = _other_recall(task)
    return [f"recall:{task.failure}", other if other and other in task.bars else f"false_alarms:{task.failure}"]


def aims(task: Task) -> list[Aim]:
    return [Aim(task, key) for key in dict.fromkeys([*hunting_keys(task), *task.bars])]


def goals_in_words(task: Task) -> list[str]:
    hunted = [f"Failure: {quote(task.failure)}"] if task.failure else []
    direction = ["Lower is better"] * (task.goals.better == "lower")
    return [*hunted, *direction, *(f"{aim.title}: {aim.goal}" for aim in aims(task) if aim.goal)]


@dataclass(frozen=True)
class Reading:
    aim: Aim
    score: Score
    """As it is shown."""
    status: Status | None
    """None without a bar."""

    @property
    def text(self) -> str:
        return f"{self.aim.title}: {self.score.text}, where the goal is {self.aim.goal}."

    @property
    def rows_needed(self) -> float | None:
        """About how many more rows would take the interval off the bar. None where rows are not what is missing."""
        score, bar = self.score, self.aim.bar
        if score.value is None or score.low is None or score.high is None or bar is None:
            return None
        if not self.aim.metric.higher_is_better and score.value < 0:
            bar = -bar
        reach = score.value - score.low if bar < score.value else score.high - score.value
        growth = (reach / max(abs(score.value - bar), 1e-12)) ** 2 - 1
        return score.rows * min(max(growth, 0.25), MOST_GROWTH)


def readings(assessment: Assessment) -> list[Reading]:
    found = []
    for aim in aims(assessment.reference.task):
        score = aim.shown(assessment.figure(aim.key))
        found.append(Reading(aim, score, None if aim.bar is None else _status(assessment, aim, aim.bar, score)))
    return found


def _status(assessment: Assessment, aim: Aim, bar: float, score: Score) -> Status:
    merit = aim.metric.merit
    if score.value is None or score.low is None or score.high is None:
        return "missed" if _judges_fault(assessment, aim.key) and merit(0) < merit(bar) else "open"
    ends = [merit(score.low), merit(score.high)]
    if aim.key in (COVERAGE, WINNING_RATE):  # a count and a test's result, and no estimates
        ends = [merit(score.value)]
    elif score.low < 0 < score.high:  # where nearer to 0 is better, the best lies between the ends
        ends.append(merit(0))
    if max(ends) < merit(bar) - 1e-12:
        return "missed"
    proves_nothing = aim.key == WINNING_RATE and assessment.alt_test.outcome == "uninformative"
    return "met" if min(ends) >= merit(bar) - 1e-12 and not proves_nothing else "open"


def _judges_fault(assessment: Assessment, key: str) -> bool:
    """Whether enough labels allow the figure and only the answers do not, as when the outcome is never given."""
    sample = assessment.reference.sample(assessment.answers)
    if key in NOT_FROM_PAIRS or sample.rows < FEWEST_ROWS:
        return False
    return sample.defined_by_labels(figure_of(assessment.reference.task, key))


def failing_rows(assessment: Assessment) -> int:
    """The compared rows on which somebody found the failure. These alone stand behind "failures caught"."""
    reference = assessment.reference
    pairs = reference.sample(assessment.answers).frame
    values = pairs["truth"].unique()
    decoded = reference.form.decode(values)
    names, marks, _ = reference.form.classes(decoded, decoded)
    if reference.task.failure not in names:
        return 0
    failing = values.filter(marks[:, [names.index(reference.task.failure)]].toarray().ravel() > 0)
    return pairs.filter(pl.col("truth").is_in(failing.implode()))["row"].n_unique()
