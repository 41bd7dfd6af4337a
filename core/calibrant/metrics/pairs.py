"""What a metric is given: the (label, answer) pairs, and weighted sums over them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from calibrant.lazy import cached_property
from calibrant.metrics.forms import Form
from calibrant.metrics.weights import Draws, Weights

APPLIED_DRAWS = 500


@dataclass(frozen=True)
class Tally:
    """For each class or slot, how often people used it, the judge used it, and both did. Draws × classes."""

    names: list[str]
    truth: Draws
    answer: Draws
    both: Draws

    @property
    def labelled(self) -> NDArray:
        return self.truth[0] > 0

    @property
    def used(self) -> NDArray:
        return self.labelled | (self.answer[0] > 0)


@dataclass(frozen=True)
class Pairs:
    """`truth[i]` is a person's label and `answer[i]` the judge's.

    They are outcomes' names, numbers or texts; for a multi-label task, a row of booleans with one for each slot.
    """

    form: Form
    stored: tuple[pl.Series, pl.Series]
    weights: Weights
    second: bool = False
    """Whether these are the answers of the second of two judges under the same weights."""
    closeness: NDArray | None = None
    """Of each pair, for a form whose values do not repeat."""

    @cached_property
    def truth(self) -> NDArray:
        return self.form.decode(self.stored[0])

    @cached_property
    def answer(self) -> NDArray:
        return self.form.decode(self.stored[1])

    def part(self, cells: NDArray) -> "Pairs":
        weights, kept = self.weights.part(cells)
        closeness = None if self.closeness is None else self.closeness[kept]
        return Pairs(self.form, (self.stored[0][kept], self.stored[1][kept]), weights, self.second, closeness)

    def sum(self, values: Any) -> Draws:
        return self.weights.sum(np.asarray(values, dtype=float))

    def mean(self, values: Any) -> Draws:
        """The mean over all pairs of one number for each distinct pair."""
        return self.sum(values) / self.total

    def apply(self, function: Callable[..., float]) -> Draws:
        """The draws of any `function(truth, answer, sample_weight=…)`, such as scikit-learn's. Slower than `mean`."""
        weights = self.weights
        value = function(self.truth[self.seen], self.answer[self.seen], sample_weight=weights.observed[self.seen])
        draws = map(weights.of_cells, range(min(APPLIED_DRAWS, len(weights.draws))))
        return np.array([value, *(function(self.truth, self.answer, sample_weight=draw) for draw in draws)])

    @cached_property
    def total(self) -> Draws:
        return self.sum(np.ones(len(self.stored[0])))

    @cached_property
    def seen(self) -> NDArray:
        """Marks the pairs that occur in the data, as against those of the pseudo-row."""
        return self.weights.observed > 0

    @cached_property
    def tally(self) -> Tally:
        return self._tally(pseudo=True)

    @cached_property
    def bare_tally(self) -> Tally:
        """Without the pseudo-row, for the figures of one class, which bring their own."""
        return self._tally(pseudo=False)

    def _tally(self, pseudo: bool) -> Tally:
        names, truth, answer = self.form.classes(self.truth, self.answer)
        marks = sparse.hstack([truth, answer, truth * answer], "csr")
        return Tally(names, *np.hsplit(self.weights.sum(marks, pseudo), 3))
