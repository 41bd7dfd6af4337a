"""Cells in a grid, as plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
import streamlit as st

from calibrant.models import Cell, cell_text

LONGEST = 400
ROW_PIXELS = 35


def text_frame(columns: Mapping[str, Sequence[Cell]]) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(name, map(_short, cells), pl.String) for name, cells in columns.items()])


def grid_height(rows: int, most: int) -> int:
    """In pixels, for a header and up to `most` rows."""
    return (min(rows, most) + 1) * ROW_PIXELS + 3


def _short(cell: Cell) -> str:
    text = cell_text(cell)
    return text if len(text) <= LONGEST else f"{text[:LONGEST]}…"


def grid_widths(frame: pl.DataFrame) -> dict[str, Any]:
    """Left alone, the first column of prose takes the whole width."""
    long = [series.name for series in frame if any(len(text) > 40 for text in series)]
    width = max(200, (950 - 100 * (frame.width - len(long))) // max(len(long), 1))
    return {name: st.column_config.TextColumn(width=width) for name in long}
