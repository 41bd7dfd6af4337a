"""Where a judge is weak: its score within each value of a column."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from calibrant.analysis.assessment import Assessment
from calibrant.analysis.results import Score
from calibrant.cores import on_cores
from calibrant.metrics import Metric, Undefined
from calibrant.metrics.sample import Sample, lead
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
    """Below the score on all rows, and worse than the other rows by more than chance, among so many slices."""


def slices(assessment: Assessment, column: str, metric: str | None = None) -> list[Slice]:
    reference, answers = assessment.reference, assessment.answers
    chosen = reference.metric(metric or reference.lead)
    cells = assessment.evidence.project.frames.cells(column, reference.rows, HEAD)
    groups = _grouped(cells) if len(cells) else {}
    whole = reference.sample(answers)
    whole.measure(chosen)  # once, and not on each core

    def scored(name: str) -> Slice:
        part = reference.part(rows := groups[name], answers)
        weak = _is_weak(part.sample(answers), whole, ~whole.is_on(rows), chosen, 1 - 0.05 / len(groups))
        return Slice(name, rows.to_list(), part.score(answers, chosen, assessment.name), part.human(chosen), weak)

    return list(on_cores(scored, groups, chosen.cores))


def _is_weak(inside: Sample, whole: Sample, outside: NDArray, metric: Metric, level: float) -> bool:
    """The other rows are many, so they get an interval only where the slice is clearly below their bare score."""
    own, overall = inside.measure(metric), whole.measure(metric)
    if isinstance(own, Undefined) or isinstance(overall, Undefined):
        return False
    value, _, highest = interval(metric.merit(own.draws), level)
    if value >= metric.merit(overall.draws[0]):
        return False
    bare = whole.narrowed(outside, intervals=False).measure(metric)
    if isinstance(bare, Undefined) or highest >= metric.merit(bare.draws[0]):
        return False
    gap = lead(own, whole.narrowed(outside).measure(metric), paired=False, merit=metric.merit)
    return not isinstance(gap, Undefined) and interval(gap.draws, level)[2] < 0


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
