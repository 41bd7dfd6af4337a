"""A scale and its metrics."""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from calibrant.metrics.choice import alpha_from, constant_is_chance, one_class
from calibrant.metrics.forms import Form, each_against_each, one_hot, spread
from calibrant.metrics.pairs import Pairs
from calibrant.metrics.registry import Undefined, metric
from calibrant.metrics.weights import Draws
from calibrant.tasks import Scale

BANDS = 5
MOST_MATRIX_VALUES = 10
MOST_STEPS = 1001
"""A scale with finer steps than this is scored as continuous."""


class ScaleForm(Form, kind=Scale):
    lead = "mae"
    kappa = "weighted_kappa"
    has_classes = True

    def __init__(self, kind: Scale, labels: pl.Series) -> None:
        super().__init__(kind, labels)
        distinct = labels.unique()
        self.as_matrix = len(distinct) <= MOST_MATRIX_VALUES
        self.has_classes = self.as_matrix or kind.points(MOST_STEPS) is not None
        self.plain = "accuracy" if self.as_matrix else "mae"
        self.decimals = max(map(_decimals, distinct), default=0) if self.as_matrix else 10
        self._matrix_values = sorted(map(float, distinct)) if self.as_matrix else []

    @property
    def outcomes(self) -> list[str]:
        return list(map(self.kind.show, self._matrix_values))

    def decode(self, values: pl.Series) -> NDArray:
        return values.cast(pl.Float64).to_numpy()

    def rounded(self, numbers: NDArray) -> NDArray:
        """On the scale's steps and at the labels' precision, halves upward. A mean of labels needs it as much."""
        if step := self.kind.step:
            numbers = self.kind.min + np.floor((numbers - self.kind.min) / step + 0.5 + 1e-9) * step
        return np.floor(numbers * 10**self.decimals + 0.5 + 1e-9) / 10**self.decimals

    def rounds(self, answers: NDArray) -> bool:
        return not np.allclose(self.rounded(answers), answers, rtol=1e-9, atol=1e-9)

    def finer(self, answers: NDArray) -> bool:
        """Whether these fall between the values that people use, or would make too large a matrix with them."""
        if self.kind.points(MOST_MATRIX_VALUES + 1) or not self._matrix_values:
            return False
        used = np.array(self._matrix_values)
        steps = (answers - used[0]) / np.diff(used).min(initial=self.kind.max - self.kind.min)
        between = ~np.isclose(steps, steps.round()) & ~np.isin(answers, used)
        too_many = len(np.union1d(used, self.rounded(answers))) > MOST_MATRIX_VALUES + 1
        return too_many or (len(used) > 1 and bool(between.any()))

    def nearest_used(self, numbers: NDArray) -> NDArray:
        """Among the labels' values, halves upward."""
        used = np.array(self._matrix_values)
        return used[np.searchsorted((used[1:] + used[:-1]) / 2, numbers, side="right")]

    def agree(self, first: NDArray, second: NDArray) -> NDArray:
        return self.rounded(first) == self.rounded(second)

    def closeness(self, first: pl.Series, second: pl.Series) -> NDArray:
        """The mean of these orders raters as negative RMSE does."""
        return -(((self.decode(first) - self.decode(second)) / (self.kind.max - self.kind.min)) ** 2)

    def rivals(self, values: Sequence[str]) -> list[tuple[str, str]]:
        numbers = sorted(map(float, values))
        if self.agree(np.array(numbers[0]), np.array(numbers[-1])):
            numbers = sorted({self.kind.min, numbers[0], self.kind.max})
        return each_against_each([self.kind.encode(number) for number in spread(numbers, MOST_MATRIX_VALUES)])

    def extremes(self, values: Sequence[str]) -> list[str]:
        """The ends are furthest from any label; a row labelled with both is missed only in between."""
        return [self.kind.encode(self.kind.snap(number)) for number in np.linspace(self.kind.min, self.kind.max, 5)]

    def classes(self, truth: NDArray, answer: NDArray) -> tuple[list[str], sparse.csr_array, sparse.csr_array]:
        used, codes = np.unique(self.rounded(np.concatenate([truth, answer])), return_inverse=True)
        names = [self.kind.show(number) for number in used]
        return names, one_hot(codes[: len(truth)], len(used)), one_hot(codes[len(truth) :], len(used))

    def settle(self, labels: pl.DataFrame) -> pl.DataFrame:
        # Rounding makes equal means equal, whatever order their labels were added in.
        return labels.group_by("row").agg(pl.col("value").cast(pl.Float64).mean().round(12).cast(pl.String))

    def constants(self, labels: pl.Series) -> list[str]:
        """The commonest label is the best for accuracy, the median for MAE, and the mean for the Alt-Test."""
        numbers = self.decode(labels)
        central = [] if labels.is_empty() else [np.quantile(numbers, 0.5, method="lower"), round(numbers.mean(), 10)]
        return list(
            dict.fromkeys([*super().constants(labels), *(self.kind.encode(self.kind.snap(n)) for n in central)])
        )

    @staticmethod
    def answer_groups(kind: Scale, values: pl.Series) -> pl.Series:
        place = (values.cast(pl.Float64) - kind.min) / (kind.max - kind.min)
        return (place * BANDS).floor().clip(0, BANDS - 1).cast(pl.Int64).cast(pl.String)


def _decimals(value: str) -> int:
    return min(max(-int(Decimal(value).normalize().as_tuple().exponent), 0), 10)


def _correlation(pairs: Pairs, truth: NDArray, answer: NDArray) -> Draws | Undefined:
    for side, name in ((pairs.truth, "label"), (pairs.answer, "answer")):
        if np.ptp(side[pairs.seen]) == 0:
            return Undefined(f"Every {name} is {pairs.form.kind.show(side[0])}, and a correlation needs both to vary.")
    x, y = truth - pairs.mean(truth)[0], answer - pairs.mean(answer)[0]
    mean_x, mean_y = pairs.mean(x), pairs.mean(y)
    spreads = (pairs.mean(x * x) - mean_x**2) * (pairs.mean(y * y) - mean_y**2)
    return np.clip((pairs.mean(x * y) - mean_x * mean_y) / np.sqrt(spreads), -1, 1)


def _ranks(pairs: Pairs, numbers: NDArray) -> NDArray:
    """Mid-ranks in the data as it is. Draws keep them, which spares ranking every value again in each."""
    _, codes = np.unique(numbers, return_inverse=True)
    counts = np.bincount(codes, pairs.weights.observed)
    return ((counts.cumsum() - counts / 2) / counts.sum())[codes]


def _without_rank_bias(rho: Draws, rows: int) -> Draws:
    """Without ties, a sample's Spearman falls short by about 3(ρ − τ)/n. Kendall's τ is taken as for normal data."""
    tau = 2 / np.pi * np.arcsin(np.clip(2 * np.sin(np.pi * rho / 6), -1, 1))
    return np.clip(rho + 3 * (rho - tau) / max(rows - 2, 1), -1, 1)


def _beyond_chance(pairs: Pairs, truth: NDArray, answer: NDArray) -> Draws:
    """One minus the squared error, as a share of what it would be if answers were dealt to rows at random."""
    centre = pairs.mean(truth)[0]
    x, y = truth - centre, answer - centre
    return 1 - pairs.mean((x - y) ** 2) / (pairs.mean(x * x + y * y) - 2 * pairs.mean(x) * pairs.mean(y))


@metric(Scale, title="Pearson correlation")
def pearson(pairs: Pairs) -> Draws | Undefined:
    """From −1 to 1, how closely the answers rise and fall with people's labels, even if they are all too high."""
    return _correlation(pairs, pairs.truth, pairs.answer)


@metric(Scale, title="Spearman correlation")
def spearman(pairs: Pairs) -> Draws | Undefined:
    """From −1 to 1, how closely the answers put the rows in the same order as people do."""
    draws = _correlation(pairs, _ranks(pairs, pairs.truth), _ranks(pairs, pairs.answer))
    if not isinstance(draws, Undefined) and not pairs.form.as_matrix:
        draws[1:] = _without_rank_bias(draws[1:], pairs.weights.rows)
    return draws


@metric(Scale, title="Mean absolute error", higher_is_better=False)
def mae(pairs: Pairs) -> Draws:
    """How far an answer lies from the person's label on average, in the scale's points. Lower is better."""
    return pairs.mean(np.abs(pairs.answer - pairs.truth))


@metric(Scale, higher_is_better=False)
def mean_bias(pairs: Pairs) -> Draws:
    """How much higher than people the judge scores on average. Below 0, it scores lower."""
    return pairs.mean(pairs.answer - pairs.truth)


@metric(Scale, needs_classes=True, caveat=constant_is_chance)
def weighted_kappa(pairs: Pairs) -> Draws | Undefined:
    """Agreement beyond chance in which a miss costs the square of its size: 1 is perfect and 0 is chance."""
    if reason := one_class(pairs):
        return Undefined(f"{reason} Agreement cannot be told from chance without labels of a second value.")
    assert isinstance(pairs.form, ScaleForm)
    return _beyond_chance(pairs, pairs.form.rounded(pairs.truth), pairs.form.rounded(pairs.answer))


@metric(Scale, people_only=True)
def krippendorff_alpha(pairs: Pairs) -> Draws | Undefined:
    if np.ptp(pairs.truth[pairs.seen]) == 0:
        return Undefined(f"Every label is {pairs.form.kind.show(pairs.truth[0])}, so there is no chance to beat.")
    return alpha_from(_beyond_chance(pairs, pairs.truth, pairs.answer), pairs)
