"""The Alt-Test of one judge, with what the bare test leaves unsaid."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from calibrant.analysis.reference import Reference
from calibrant.analysis.results import Score, about
from calibrant.errors import InputError
from calibrant.lazy import cached_property
from calibrant.metrics import Undefined
from calibrant.metrics.alt_test import DEFAULT_EPSILON, FEWEST_ROWS, PASS_MARK, Duels
from calibrant.metrics.overlap import IN_PANELS
from calibrant.metrics.sample import Measured
from calibrant.metrics.weights import share_interval
from calibrant.names import counted, quote

WINNING_RATE, ADVANTAGE = "alt_test_winning_rate", "alt_test_advantage"
AUTHORS = "The Alt-Test's authors (Calderon et al., 2025)"
EPSILONS = (0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
GROWTH = (1.25, 1.5, 2, 3, 4, 6)
"""Multiples of the present rows that are tried in telling how many more would decide."""

Outcome = Literal["passes", "fails", "uninformative", "undefined"]


def check_epsilon(epsilon: float) -> float:
    if not 0 <= epsilon < 1:
        raise InputError(f"ε must be at least 0 and below 1, not {epsilon}. Usual values are 0.1, 0.15 and 0.2.")
    return epsilon


@dataclass(frozen=True)
class AnnotatorResult:
    rater: int
    rows: int
    judge_wins: float
    annotator_wins: float
    p_value: float
    beaten: bool


class AltTest:
    def __init__(
        self,
        reference: Reference,
        answers: pl.DataFrame,
        rater: str = "judge",
        epsilon: float = DEFAULT_EPSILON,
        fewest_rows: int = FEWEST_ROWS,
    ) -> None:
        self.reference, self.rater, self.epsilon = reference, rater, check_epsilon(epsilon)
        self.fewest_rows = fewest_rows
        self._answers, overlap = answers, reference.overlap
        margins = overlap.margins(reference.answered(answers))
        self._answered, self._in_panels = ~np.isnan(margins), overlap.in_panels
        self._duels = Duels.of(overlap, margins, fewest_rows)
        self.rows = pl.Series(overlap.rows[self._answered]).set_sorted().n_unique()
        self.skipped = self._duels.skipped
        """The annotators who have too few rows to be tested, and how many they have."""
        self.winning_rate = self._duels.winning_rate(epsilon) if len(self._duels.raters) else None

    @cached_property
    def outcome(self) -> Outcome:
        if self.winning_rate is None:
            return "undefined"
        if self.passing_constant is not None:
            return "uninformative"
        return "passes" if self.winning_rate >= PASS_MARK else "fails"

    @cached_property
    def _constants(self) -> dict[str, Duels]:
        """How judges that never read the row would fare on the same rows."""
        overlap = self.reference.overlap
        return {
            value: Duels.of(
                overlap, np.where(self._answered, overlap.margins_of_constant(value), np.nan), self.fewest_rows
            )
            for value in self.reference.form.constants(overlap.labels["value"].filter(self._answered))
        }

    @property
    def passing_constant(self) -> str | None:
        """A constant answer that passes too, as people read it."""
        passing = (value for value, duels in self._constants.items() if duels.winning_rate(self.epsilon) >= PASS_MARK)
        return next(map(self.reference.task.brief, passing), None)

    def curve(self) -> list[tuple[float, float, float]]:
        """(ε, the judge's winning rate, the best constant answer's) over the range of ε."""
        return [
            (epsilon, self._duels.winning_rate(epsilon), max(d.winning_rate(epsilon) for d in self._constants.values()))
            for epsilon in sorted({*EPSILONS, self.epsilon})
            if self.winning_rate is not None
        ]

    def annotators(self) -> list[AnnotatorResult]:
        duels = self._duels
        columns = (duels.raters, duels.rows, duels.judge_wins / duels.rows, duels.annotator_wins / duels.rows)
        tests = (duels.p_values(self.epsilon), duels.beaten(self.epsilon))
        return [AnnotatorResult(*each) for each in zip(*(column.tolist() for column in columns + tests), strict=True)]

    @property
    def rows_to_pass(self) -> int | None:
        """About how many more rows would turn a failure into a pass, if the judge went on as it has."""
        times = next((times for times in GROWTH if self._duels.winning_rate(self.epsilon, times) >= PASS_MARK), None)
        return about(self.rows * (times - 1) / self.reference.counting) if times else None

    @property
    def missing(self) -> str:
        """Why there is no result."""
        need = f"The Alt-Test needs {self.fewest_rows} rows that the judge and two annotators have all rated"
        if self.reference.labels["rater"].n_unique() < 2:
            return (
                f"{need}. Ask a second annotator to label {self.reference.to_label(self.fewest_rows)} of the same rows."
            )
        most = max(self.skipped.values(), default=0)
        if self.reference.overlap.labels["row"].n_unique() > self.rows:
            return f"{need}; there are {most}. The judge has not answered all the rows on which people overlap."
        more = self.reference.to_label(self.fewest_rows - most)
        return f"{need}; there are {most}. Have two people label {more} more of the same rows."

    @property
    def outcome_words(self) -> str:
        return {"uninformative": "is uninformative", "undefined": "cannot run"}.get(self.outcome, self.outcome)

    @property
    def detail(self) -> str:
        """What follows the outcome in a sentence."""
        if self.outcome == "undefined":
            return f"without {self.fewest_rows} rows that the judge and two annotators have all rated."
        if self.outcome == "uninformative":
            return f"at ε = {self.epsilon:g}: always answering {quote(self.passing_constant, 40)} passes it."
        beaten, tested = int(self._duels.beaten(self.epsilon).sum()), len(self._duels.raters)
        wins = f"the judge wins against {beaten} of {counted(tested, 'annotator')}"
        return f"at ε = {self.epsilon:g}: {wins}; it needs half."

    @property
    def summary(self) -> str:
        return self.missing if self.outcome == "undefined" else f"The Alt-Test {self.outcome_words} {self.detail}"

    @property
    def caveats(self) -> str:
        tested, notes = len(self._duels.raters), [IN_PANELS] * self._in_panels
        if 0 < tested < 3:
            notes.append(f"{AUTHORS} ask for three annotators, and this rests on {tested}.")
        if tested and self._duels.rows.min() < FEWEST_ROWS:
            notes.append(f"{AUTHORS} ask for {FEWEST_ROWS} rows from each annotator; some here have fewer.")
        if tested and self.skipped:
            notes.append(
                f"Not tested, for want of {self.fewest_rows} shared rows: {counted(len(self.skipped), 'annotator')}."
            )
        return " ".join(notes)

    def scores(self) -> list[Score]:
        task = self.reference.task.name
        if self.winning_rate is None:
            reason = Undefined(self.missing)
            return [Score.of(task, self.rater, name, reason, self.rows) for name in (WINNING_RATE, ADVANTAGE)]
        beaten = self._duels.beaten(self.epsilon)
        rate = Score(task, self.rater, WINNING_RATE, *share_interval(int(beaten.sum()), len(beaten)), self.rows)
        advantage = Score.of(task, self.rater, ADVANTAGE, Measured(self._duels.advantage()), self.rows)
        coverage = self.reference.coverage(self._answers)
        short = f"The judge answered {coverage.parts[0]} of the labelled rows." if coverage.note else ""
        return [replace(rate, note=self.caveats).noting(self.summary, short), advantage.noting(short)]
