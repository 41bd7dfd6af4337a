"""Results by the 64-bit hash of what they were worked out from, for millions at a time."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike, NDArray

MOST_KEPT = 4_000_000
AT_ONCE = 50_000


class Memo:
    """Threads may share one: at worst, both work out the same."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._empty = self._known = np.empty(0, np.uint64), np.empty(0, dtype)

    def get(self, keys: NDArray, work_out: Callable[[NDArray], NDArray], keep: bool = True) -> NDArray:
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
        if keep and len(asked):
            self._known = np.insert(known, at[new], wanted[new]), np.insert(results, at[new], found[new])
        return found[places]


def distinct(keys: NDArray) -> tuple[NDArray, NDArray]:
    """A place of each distinct key, smallest first, and which of those each key is.

    `np.unique` gives the first place, for which it needs a stable sort, several times slower.
    """
    order = keys.argsort()
    ordered, starts, places = keys[order], np.ones(len(keys), bool), np.empty(len(keys), np.int64)
    starts[1:] = ordered[1:] != ordered[:-1]
    places[order] = starts.cumsum() - 1
    return order[starts], places
