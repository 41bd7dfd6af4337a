"""Results by the 64-bit hash of what they were worked out from, for millions at a time."""

from collections.abc import Callable
from functools import reduce

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

MOST_KEPT = 8_000_000
"""Enough for each two texts of 200 annotators on 400 rows."""
AT_ONCE = 20_000
MIX = np.uint64(0x9E3779B97F4A7C15)
"""Odd, so that multiplying a hash by it loses nothing."""


class Memo:
    """Threads may share one: at worst, both work out the same."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._empty = self._known = np.empty(0, np.uint64), np.empty(0, dtype)

    def get(self, keys: NDArray, work_out: Callable[[NDArray], NDArray]) -> NDArray:
        """`work_out` is given places in `keys`, in order: one for each key that is new."""
        first, places = distinct(keys)
        wanted = keys[first]
        known, results = self._known if len(self._known[0]) < MOST_KEPT else self._empty
        at = np.searchsorted(known, wanted)
        new = known[at.clip(max=len(known) - 1)] != wanted if len(known) else np.ones(len(wanted), bool)
        found, asked = np.empty(len(wanted), results.dtype), np.flatnonzero(new)
        found[~new] = results[at[~new]]
        asked = asked[first[asked].argsort()]
        for start in range(0, len(asked), AT_ONCE):
            some = asked[start : start + AT_ONCE]
            found[some] = work_out(first[some])
        if len(asked):
            self._known = np.insert(known, at[new], wanted[new]), np.insert(results, at[new], found[new])
        return found[places]


def hashes(*columns: pl.Series) -> NDArray:
    """Of each line. Texts are several times quicker to tell apart by these."""
    return reduce(lambda keys, more: keys * MIX + more, (column.hash().to_numpy() for column in columns))


def distinct(keys: NDArray) -> tuple[NDArray, NDArray]:
    """A place of each distinct key, smallest first, and which of those each key is.

    `np.unique` gives the first place, for which it needs a stable sort, several times slower.
    """
    order = keys.argsort()
    ordered, starts, places = keys[order], np.ones(len(keys), bool), np.empty(len(keys), np.int64)
    starts[1:] = ordered[1:] != ordered[:-1]
    places[order] = starts.cumsum() - 1
    return order[starts], places


def few_distinct(keys: NDArray) -> tuple[NDArray, NDArray]:
    """The same, three times as fast where most keys repeat."""
    # Arrow's own pool would keep what it has freed, 25 MB in a large project.
    coded = pc.dictionary_encode(pl.Series(keys).to_arrow(), memory_pool=pa.system_memory_pool())
    found, which = (pl.Series(part).to_numpy() for part in (coded.dictionary, coded.indices))
    which = found.argsort().argsort()[which]
    places = np.empty(len(found), np.int64)
    places[which] = np.arange(len(which))
    return places, which
