"""Where a judge is weak: its score within each value of a column."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from calibrant.analysis.assessment import Assessment
from calibrant.analysis.results import Score
from calibrant.metrics import Undefined
from calibrant.metrics.lookup import places_among
from calibrant.metrics.sample import lead
from calibrant.metrics.weights import interval

MOST_SLICES = 12
HEAD = 200
"""A cell longer than this is text to be read, not a value to group by."""


@dataclass(frozen=True)
class Slice:
    name: str
    rows: list[int]
    score: Score
    people: Score
    weak: bool
    """Worse than the other rows by more than chance, allowing for the number of slices looked at."""


def slices(assessment: Assessment, column: str, metric: str | None = None) -> list[Slice]:
    reference, answers = assessment.reference, assessment.answers
    chosen = reference.metric(metric or reference.lead)
    cells = assessment.evidence.project.frames.cells(column, reference.rows, HEAD)
    groups = _grouped(cells) if len(cells) else {}
    found, whole = [], reference.sample(answers)
    for name, rows in groups.items():
        part = reference.only(rows)
        others = whole.narrowed(places_among(whole.frame["row"].to_numpy(), rows.to_numpy()) < 0)
        inside, outside = part.sample(answers).measure(chosen), others.measure(chosen)
        gap = lead(inside, outside, paired=False, merit=chosen.merit)
        weak = not isinstance(gap, Undefined) and interval(gap.draws, 1 - 0.05 / len(groups))[2] < 0
        found.append(
            Slice(name, rows.to_list(), part.score(answers, chosen, assessment.name), part.human(chosen), weak)
        )
    return found


def _grouped(cells: pl.DataFrame) -> dict[str, pl.Series]:
    """By value where values repeat, in quarters for numbers, and otherwise in quarters of length."""
    cells = cells.with_columns(pl.col("text").str.strip_chars())
    filled = cells.filter(pl.col("text") != "")
    numbers = filled["text"].cast(pl.Float64, strict=False)
    common = filled["text"].value_counts().sort("count", "text", descending=[True, False])
    numeric = len(filled) > 0 and numbers.is_finite().fill_null(False).all()
    repeats = common["count"].head(MOST_SLICES).sum() > max(len(filled) / 4, min(len(common), MOST_SLICES) * 1.5)
    if numeric and len(common) > MOST_SLICES:
        groups = _quarters(filled["row"], numbers, "")
    elif numeric or filled.is_empty() or (repeats and not (filled["length"] > HEAD).any()):
        groups = _by_value(filled, common["text"].head(MOST_SLICES), numeric)
    else:
        groups = _quarters(filled["row"], filled["length"], " characters")
    empty = cells.filter(pl.col("text") == "")["row"]
    return groups | ({"(empty)": empty} if len(empty) else {})


def _by_value(cells: pl.DataFrame, values: pl.Series, numeric: bool) -> dict[str, pl.Series]:
    groups = {
        value: cells.filter(pl.col("text") == value)["row"] for value in sorted(values, key=float if numeric else str)
    }
    others = cells.filter(~pl.col("text").is_in(values.implode()))["row"]
    return groups | ({"(all others)": others} if len(others) else {})


def _quarters(rows: pl.Series, numbers: pl.Series, unit: str) -> dict[str, pl.Series]:
    values = numbers.to_numpy()
    quarter = np.searchsorted(np.quantile(values, [0.25, 0.5, 0.75]), values)
    groups = {}
    for inside in (quarter == each for each in np.unique(quarter)):
        ends = dict.fromkeys(f"{end:,.10g}" for end in (values[inside].min(), values[inside].max()))
        groups[" to ".join(ends) + unit] = rows.filter(inside)
    return groups
