"""Finds the answers on given rows."""

import numpy as np
import polars as pl
from numpy.typing import NDArray


def values_on(rows: pl.Series, answers: pl.DataFrame) -> pl.Series:
    """Each row's `value` in `answers`, or null."""
    places = pl.Series(places_among(rows.to_numpy(), answers["row"].to_numpy()))
    return answers["value"].gather(places.set(places < 0, None))


def places_among(rows: NDArray, known: NDArray) -> NDArray:
    """Each row's last place in `known`, or -1. Keys count up from 1, so a table of all is small, and beats any join."""
    table = np.full(max(rows.max(initial=0), known.max(initial=0)) + 1, -1, np.int32)
    table[known] = np.arange(len(known))
    return table[rows]
