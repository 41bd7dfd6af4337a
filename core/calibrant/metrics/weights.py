"""The Bayesian bootstrap with one pseudo-row.

Every statistic here is made of weighted sums over cells, a cell being one distinct (label, answer) pair. Rows that hold
the same cells are weighted together, so the cost follows the number of such groups and not the number of rows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

Draws = NDArray[np.float64]
"""A statistic on the data as it is, at index 0, and then under each random reweighting of the rows."""

DRAWS = 2000
MOST_GROUPS = 1000
SEED = 20250
FEWEST_WIDENED = 10
"""Below this, the pseudo-row does the widening."""


@dataclass(frozen=True)
class Weights:
    observed: NDArray[np.float64]
    """How often each cell occurs. The pseudo-row's cells come last, with 0."""
    units: sparse.csr_array
    """Units × cells. A unit is a group of like rows, a bucket of rows, or one cell of the pseudo-row."""
    draws: NDArray[np.float64]
    """Draws × units."""
    pseudo_cells: int
    rows: int = 0

    @classmethod
    def of(cls, rows: NDArray, cells: NDArray, amounts: NDArray, pseudo: NDArray, widen: bool = True) -> "Weights":
        """Row `rows[i]` holds cell `cells[i]` `amounts[i]` times. `pseudo` shares one more row among further cells."""
        by_row = sparse.csr_array((amounts.astype(float), (rows, cells)))
        by_row = by_row[np.flatnonzero(np.diff(by_row.indptr))]
        random, count = np.random.default_rng(SEED), by_row.shape[0]
        units, sizes = _units(by_row, random)
        observed = by_row.sum(axis=0)
        steadiness = _steadiness(count) if widen else 1.0
        return cls(
            np.concatenate([observed, np.zeros(len(pseudo))]),
            sparse.block_diag([units / steadiness, sparse.eye_array(len(pseudo)) * observed.sum() / count], "csr"),
            random.standard_gamma(np.concatenate([sizes * steadiness, pseudo]), size=(DRAWS, len(sizes) + len(pseudo))),
            len(pseudo),
            count,
        )

    @classmethod
    def exact(cls, observed: NDArray) -> "Weights":
        """Weights that give a statistic's value and no interval."""
        return cls(observed, sparse.csr_array((0, len(observed))), np.empty((0, 0)), 0)

    def sum(self, values: Any, pseudo: bool = True) -> Draws:
        """The weighted sum of one value, or one vector of values, for each cell."""
        by_unit = self.units @ values
        by_unit = by_unit.toarray() if sparse.issparse(by_unit) else by_unit
        used = len(by_unit) - (0 if pseudo else self.pseudo_cells)
        return np.concatenate([[self.observed @ values], self.draws[:, :used] @ by_unit[:used]])

    def half_rows(self, second: bool = False) -> NDArray[np.float64]:
        """Two draws of half a row each: the pseudo-row of one proportion, which makes its interval Jeffreys'."""
        one_row = self.units.data[-1] if self.pseudo_cells else 0.0
        halves = np.random.default_rng(SEED + 1).standard_gamma(0.5, size=(2, len(self.draws)))
        if second:
            # The second of two judges agrees on a quarter from each half. With the same halves, they would cancel
            # out of a difference, and a single row would tell two judges apart.
            quarters = halves * np.random.default_rng(SEED + 3).beta(0.25, 0.25, size=halves.shape)
            halves = np.array([quarters.sum(axis=0), (halves - quarters).sum(axis=0)])
        return np.hstack([np.zeros((2, 1)), halves * one_row])

    def part(self, cells: NDArray) -> tuple["Weights", NDArray]:
        """The same draws over some of the real cells and their share of the pseudo-row, and the cells so kept."""
        count = len(self.observed)
        kept = np.concatenate([cells, np.arange(count - self.pseudo_cells, count)])
        scale = np.where(self.observed[kept] > 0, 1.0, self.observed[cells].sum() / self.observed.sum())
        units = (self.units[:, kept] @ sparse.diags_array(scale)).tocsr()
        used = np.flatnonzero(np.diff(units.indptr))
        return Weights(self.observed[kept], units[used], self.draws[:, used], self.pseudo_cells, self.rows), kept


def _steadiness(rows: int) -> float:
    """A bootstrap of few rows varies too little. Dividing its weights' variance by this gives it Student's width."""
    freedom = max(rows, FEWEST_WIDENED) - 1
    return (special.ndtri(0.975) / special.stdtrit(freedom, 0.975)) ** 2 * freedom / (freedom + 2)


def _units(by_row: sparse.csr_array, random: np.random.Generator) -> tuple[sparse.csr_array, NDArray]:
    """What is weighted as one, and the shape of its Gamma weight. The order follows content, never the rows' keys."""
    signatures = by_row @ random.random(by_row.shape[1])
    order = np.argsort(signatures)
    starts = np.flatnonzero(np.diff(signatures[order], prepend=-1.0))
    if len(starts) <= MOST_GROUPS:
        return by_row[order[starts]], np.diff(starts, append=len(order))
    buckets = random.permutation(len(order)) % MOST_GROUPS
    return sparse.csr_array((np.ones(len(order)), (buckets, order))) @ by_row, np.ones(MOST_GROUPS)


def interval(draws: Draws, level: float = 0.95) -> tuple[float, float, float]:
    """The value and the ends of its interval, which always contains it."""
    value = float(draws[0])
    finite = draws[1:][np.isfinite(draws[1:])]
    low, high = np.quantile(finite, [(1 - level) / 2, (1 + level) / 2]) if len(finite) else (value, value)
    return value, min(float(low), value), max(float(high), value)


def share_interval(count: int, total: int) -> tuple[float, float, float]:
    """`interval` for a plain proportion, where the pseudo-row's result is known in closed form."""
    low, high = jeffreys_interval(np.array(count / total), np.array(total))
    return count / total, float(low), float(high)


def jeffreys_interval(share: NDArray, rows: NDArray) -> tuple[NDArray, NDArray]:
    low, high = (special.betaincinv(rows * share + 0.5, rows * (1 - share) + 0.5, end) for end in (0.025, 0.975))
    return np.minimum(low, share), np.maximum(high, share)


def independent(draws: Draws) -> Draws:
    """The draws in another order. Every sample starts from one seed, so two that share no rows would move together."""
    return np.concatenate([draws[:1], np.random.default_rng(SEED + 2).permutation(draws[1:])])
