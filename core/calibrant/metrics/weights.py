"""The Bayesian bootstrap with one pseudo-row.

Every statistic here is made of weighted sums over cells, a cell being one distinct (label, answer) pair. Rows that hold
the same cells are weighted together, so the cost follows the number of such groups and not the number of rows.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

Draws = NDArray[np.float64]
"""A statistic on the data as it is, at index 0, and then under each random reweighting of the rows."""

DRAWS = 2000
MOST_GROUPS = 1000
FEW_GROUPS = 100
"""Past MOST_GROUPS rows, more groups than this are slower to draw for than buckets, whose draws are at hand."""
SPARSE = 0.05
"""With fewer of its entries filled, as where outcomes are many, a matrix is quicker to multiply as it is."""
SEED = 20250
FEWEST_WIDENED = 10
"""Below this, the pseudo-row does the widening."""


@dataclass(frozen=True)
class Weights:
    observed: NDArray[np.float64]
    """How often each cell occurs. The pseudo-row's cells come last, with 0."""
    units: sparse.csr_array
    """Units × the other cells. A unit is a group of like rows, or a bucket of rows."""
    draws: NDArray[np.float64]
    """Draws × units."""
    pseudo: NDArray[np.float64]
    """Draws × the pseudo-row's cells, in rows."""
    one_row: float = 0.0
    """What a row weighs on average."""
    rows: int = 0

    @classmethod
    def of(
        cls, rows: NDArray, cells: NDArray, amounts: NDArray, pseudo: NDArray, widen: bool = True, order: Any = None
    ) -> "Weights":
        """Row `rows[i]` holds cell `cells[i]` `amounts[i]` times. `pseudo` shares one more row among further cells.

        Like rows are weighted together, in an order that follows their content, never their keys. With `order`, none
        are, and they follow the sums of their `order[i]`. Samples whose rows are then in one order share their weights.
        """
        by_row = sparse.csr_array((np.asarray(amounts, float), (rows.astype(np.int32), cells.astype(np.int32))))
        used = np.flatnonzero(np.diff(by_row.indptr))
        random, count = np.random.default_rng(SEED), len(used)
        steadiness = _steadiness(count) if widen else 1.0
        signatures = (by_row @ random.random(by_row.shape[1]) if order is None else np.bincount(rows, order))[used]
        ranked = used[places := signatures.argsort()]
        starts = np.flatnonzero(np.diff(signatures[places], prepend=-1.0))
        if order is None and len(starts) <= (MOST_GROUPS if count <= MOST_GROUPS else FEW_GROUPS):
            units, shapes = by_row[ranked[starts]], np.diff(starts, append=count) * steadiness
            both = random.standard_gamma(np.concatenate([shapes, pseudo]), size=(DRAWS, len(shapes) + len(pseudo)))
            draws, pseudo_draws = np.hsplit(both, [len(shapes)])
        else:
            steadiness, buckets = round(steadiness, 2), min(count, MOST_GROUPS)
            dealt = by_row[ranked[random.permutation(count)]]
            ends = dealt.indptr[np.arange(buckets + 1) * count // buckets]
            units = sparse.csr_array((dealt.data, dealt.indices, ends), (buckets, dealt.shape[1]))
            if order is None:
                units.sum_duplicates()
            draws, pseudo_draws = _bucket_draws(buckets, steadiness), _pseudo_draws(tuple(pseudo))
        observed = np.concatenate([np.bincount(cells, amounts), np.zeros(len(pseudo))], dtype=np.float64)
        return cls(observed, units / steadiness, draws, pseudo_draws, observed.sum() / count, count)

    @classmethod
    def exact(cls, observed: NDArray) -> "Weights":
        """Weights that give a statistic's value and no interval."""
        return cls(observed, sparse.csr_array((0, len(observed))), np.empty((0, 0)), np.empty((0, 0)))

    def sum(self, values: Any, pseudo: bool = True) -> Draws:
        """The weighted sum of one value, or one vector of values, for each cell."""
        real = self.units.shape[1]
        by_unit = self.units @ values[:real]
        is_sparse = sparse.issparse(by_unit) and by_unit.nnz < SPARSE * np.prod(by_unit.shape)
        drawn = self.draws @ (by_unit if is_sparse else _dense(by_unit))
        if pseudo:
            drawn += self.pseudo @ _dense(values[real:]) * self.one_row
        return np.concatenate([[self.observed @ values], drawn])

    def of_cells(self, draw: int) -> NDArray[np.float64]:
        return np.concatenate([self.units.T @ self.draws[draw], self.pseudo[draw] * self.one_row])

    def half_rows(self, second: bool = False) -> NDArray[np.float64]:
        """Two draws of half a row each: the pseudo-row of one proportion, which makes its interval Jeffreys'."""
        return _halves(len(self.draws), second) * self.one_row

    def part(self, cells: NDArray) -> tuple["Weights", NDArray]:
        """The same draws over some of the real cells and their share of the pseudo-row, and the cells so kept."""
        kept = np.concatenate([cells, np.arange(self.units.shape[1], len(self.observed))])
        units, draws = self.units[:, cells], self.draws
        if len(used := np.flatnonzero(np.diff(units.indptr))) < units.shape[0]:
            units, draws = units[used], draws[:, used]
        one_row = self.one_row * self.observed[cells].sum() / self.observed.sum()
        return Weights(self.observed[kept], units, draws, self.pseudo, one_row, self.rows), kept


def _dense(values: Any) -> NDArray:
    return values.toarray() if sparse.issparse(values) else values


@cache
def _halves(draws: int, second: bool) -> NDArray[np.float64]:
    halves = np.random.default_rng(SEED + 1).standard_gamma(0.5, size=(2, draws))
    if second:
        # The second of two judges agrees on a quarter from each half. With the same halves, they would cancel
        # out of a difference, and a single row would tell two judges apart.
        quarters = halves * np.random.default_rng(SEED + 3).beta(0.25, 0.25, size=halves.shape)
        halves = np.array([quarters.sum(axis=0), (halves - quarters).sum(axis=0)])
    return np.hstack([np.zeros((2, 1)), halves])


def _steadiness(rows: int) -> float:
    """A bootstrap of few rows varies too little. Dividing its weights' variance by this gives it Student's width."""
    freedom = max(rows, FEWEST_WIDENED) - 1
    return (special.ndtri(0.975) / special.stdtrit(freedom, 0.975)) ** 2 * freedom / (freedom + 2)


@lru_cache(maxsize=3)
def _bucket_draws(buckets: int, steadiness: float) -> NDArray[np.float64]:
    """All large samples share these 16 MB."""
    return np.random.default_rng(SEED + 4).standard_gamma(steadiness, size=(DRAWS, buckets))


@lru_cache(maxsize=8)
def _pseudo_draws(shares: tuple[float, ...]) -> NDArray[np.float64]:
    return np.random.default_rng(SEED + 5).standard_gamma(shares, size=(DRAWS, len(shares)))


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
