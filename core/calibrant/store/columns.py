"""What bulk reads and writes can leave out."""

from typing import Any

import polars as pl


def constant_columns(frame: pl.DataFrame) -> dict[str, Any]:
    """Those with one value throughout, and that value. They need not travel to or from a database with each record."""
    alike = frame.select(pl.all().eq_missing(pl.all().first()).all()).row(0, named=True)
    return {name: frame[name][0] for name in frame.columns if alike[name] and frame.height}
