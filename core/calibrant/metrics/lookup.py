"""Finds the answers on given rows."""

import numpy as np
import polars as pl


def values_on(rows: pl.Series, answers: pl.DataFrame) -> pl.Series:
    """Each row's `value` in `answers`, or null.

    Rows come mostly in order, so a binary search stays in the processor's cache. A hash join does not, and its
    time grows faster than the rows.
    """
    known = answers.sort("row")
    keys, wanted = known["row"].to_numpy(), rows.to_numpy()
    if not len(keys):
        return known["value"].clear(len(wanted))
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return known["value"].gather(pl.Series(places).set(pl.Series(keys[places] != wanted), None))
