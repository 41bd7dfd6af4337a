"""The Alternative Annotator Test of Calderon, Reichart and Dror (ACL 2025): may a judge replace the annotators?"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from calibrant.metrics.overlap import Overlap
from calibrant.metrics.registry import describe
from calibrant.metrics.weights import Draws, Weights

FEWEST_ROWS = 30
FALSE_DISCOVERY_RATE = 0.05
PASS_MARK = 0.5
DEFAULT_EPSILON = 0.2
TIE = 1e-12
"""Two scores nearer than this differ only by rounding."""

describe(
    "alt_test_winning_rate",
    "Alt-Test winning rate",
    "The share of annotators whom the judge is shown to match, given the allowance ε. Half or more passes.",
    percent=True,
)
describe(
    "alt_test_advantage",
    "Alt-Test advantage",
    "How often the judge is at least as close to a row's other annotators as the one it would replace.",
    percent=True,
)


@dataclass(frozen=True)
class Duels:
    """A judge against each annotator who has enough rows. Each array has one entry for each of them."""

    raters: NDArray
    rows: NDArray
    judge_wins: NDArray
    annotator_wins: NDArray
    skipped: dict[int, int]
    """The other annotators, and how many rows they have."""
    labels: tuple[NDArray, NDArray]
    """The row and the annotator of each of the overlap's labels."""
    counts: NDArray
    """Marks those that were in a duel, as `won` does those where the judge won."""
    won: NDArray

    @classmethod
    def of(cls, overlap: Overlap, margins: NDArray, fewest_rows: int) -> "Duels":
        """From the overlap's margins. A tie is a win for both."""
        marks = answered, won, _ = ~np.isnan(margins), margins > -TIE, margins < TIE
        rows, wins, losses = (np.bincount(overlap.raters, mark).astype(np.int64) for mark in marks)
        tested = rows >= fewest_rows
        skipped = {int(rater): int(rows[rater]) for rater in np.flatnonzero(~tested & (rows > 0))}
        totals = np.flatnonzero(tested), rows[tested], wins[tested], losses[tested]
        return cls(*totals, skipped, (overlap.rows, overlap.raters), answered & tested[overlap.raters], won)

    @property
    def lead(self) -> NDArray:
        """By how much each annotator's share of wins is above the judge's."""
        return (self.annotator_wins - self.judge_wins) / self.rows

    def p_values(self, epsilon: float, times: float = 1) -> NDArray:
        """One-sided t-tests of lead < ε. With `times`, as if these shares came from so many times the rows."""
        decided = (2 * self.rows - self.judge_wins - self.annotator_wins) / self.rows
        variance = decided - self.lead**2  # each difference is −1, 0 or 1
        freedom = self.rows * times - 1
        t = (self.lead - epsilon) / np.sqrt(np.maximum(variance, TIE) / freedom)
        return np.where(variance > TIE, special.stdtr(freedom, t), np.where(self.lead < epsilon, 0.0, 1.0))

    def beaten(self, epsilon: float, times: float = 1) -> NDArray:
        return benjamini_yekutieli(self.p_values(epsilon, times))

    def winning_rate(self, epsilon: float, times: float = 1) -> float:
        return float(self.beaten(epsilon, times).mean())

    def advantage(self) -> Draws:
        # Annotators are numbered by their results, so that the draws do not depend on who joined first.
        place = np.lexsort((self.annotator_wins, self.judge_wins, self.rows)).argsort()
        rows, raters = (side[self.counts] for side in self.labels)
        cells = place[np.searchsorted(self.raters, raters)] * 2 + self.won[self.counts]
        seen, count = cells.max() + 1, len(self.raters)
        weights = Weights.of(rows, cells, np.ones(len(cells)), np.array([0.5, 0.5]))
        owner = np.zeros((seen + 2, count))
        owner[np.arange(seen), np.arange(seen) // 2] = 1
        owner[seen:, place] = self.rows / self.rows.sum()
        won = np.concatenate([np.arange(seen) % 2, [0, 1]])
        return (weights.sum(owner * won[:, None]) / weights.sum(owner)).mean(axis=1)


def benjamini_yekutieli(p_values: NDArray) -> NDArray:
    """Marks the hypotheses that are rejected."""
    ranks = np.arange(1, len(p_values) + 1)
    ordered = np.sort(p_values)
    passing = ordered[ordered <= ranks / len(ranks) * FALSE_DISCOVERY_RATE / (1 / ranks).sum()]
    return p_values <= (passing[-1] if len(passing) else -1)
