"""From a frame of pairs to a metric's draws."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from calibrant.errors import InputError
from calibrant.lazy import cached_property
from calibrant.lookup import places_among
from calibrant.metrics.forms import Form
from calibrant.metrics.memo import distinct
from calibrant.metrics.pairs import Pairs
from calibrant.metrics.registry import Metric, Undefined
from calibrant.metrics.weights import Draws, Weights, independent
from calibrant.names import quote

FEW_LABELS = 10


@dataclass(frozen=True)
class Measured:
    draws: Draws
    note: str = ""
    rows: int | None = None
    """Where fewer than all were used."""


def lead(
    first: Measured | Undefined, second: Measured | Undefined, paired: bool, merit: Callable = np.asarray
) -> Measured | Undefined:
    """By how much the first is above the second. Paired results were measured under the same weights."""
    if isinstance(first, Undefined):
        return first
    if isinstance(second, Undefined):
        return second
    return Measured(merit(first.draws) - merit(second.draws if paired else independent(second.draws)), rows=first.rows)


class Sample:
    """Pairs under one set of weights.

    The frame has `row`, `truth`, `answer` and `weight`. A column `other` holds a second judge's answers, to be measured
    under the same weights. With a column `rater`, each annotator is measured in turn and the results are averaged.
    With `by_key`, all samples of the same rows are under the same weights.
    """

    def __init__(self, form: Form, frame: pl.DataFrame, intervals: bool = True, by_key: bool = False) -> None:
        self.form = form
        self.frame = frame
        self.intervals, self.by_key = intervals, by_key
        self.sides = [name for name in ("truth", "answer", "other") if name in frame.columns]
        self._pairs: dict[str, list[Pairs]] = {}
        self._closeness: dict[str, NDArray] = {}
        self._measured: dict[tuple[Metric, str], Measured | Undefined] = {}

    @cached_property
    def rows(self) -> int:
        return int(np.count_nonzero(np.bincount(self.frame["row"].to_numpy())))

    def measure(self, metric: Metric, side: str = "answer") -> Measured | Undefined:
        if (metric, side) in self._measured:
            return self._measured[metric, side]
        result = self._measure(metric, side)
        if isinstance(result, Measured):  # what is undefined for want of a model may not stay so
            self._measured[metric, side] = result
        return result

    def _measure(self, metric: Metric, side: str) -> Measured | Undefined:
        if self.frame.is_empty():
            return Undefined("No row has both a label and an answer.")
        if metric.bars:
            return self._smallest_margin(metric, side)
        if metric.needs_classes and not self.form.has_classes:
            return Undefined("The labels take too many values to be counted in classes. Give the scale a step.")
        if metric.most_rows and self.rows > metric.most_rows:
            return self._on_some_rows(metric, side, metric.most_rows)
        parts = self.pairs(side)
        results = [_compute(metric, pairs) for pairs in parts]
        defined = [result for result in results if not isinstance(result, Undefined)]
        reasons = Counter(result.reason for result in results if isinstance(result, Undefined))
        if not defined:
            return Undefined(reasons.most_common(1)[0][0])
        notes = [next(filter(None, map(metric.caveat, parts)), "") if metric.caveat else ""]
        if reasons:
            notes.append(f"It is undefined for {reasons.total()} of {len(parts)} annotators, who are left out.")
        if len(parts) > 1 and (few := sum(pairs.total[0] < FEW_LABELS for pairs in parts)):
            notes.append(
                f"{few} of {len(parts)} annotators gave fewer than {FEW_LABELS} labels, yet count as much as the rest, "
                "and the interval may be too narrow. Pooled labels avoid this."
            )
        return Measured(np.mean(defined, axis=0), " ".join(filter(None, notes)))

    def _smallest_margin(self, metric: Metric, side: str) -> Measured | Undefined:
        margins, notes = [], []
        for figure, bar in metric.bars:
            result = self.measure(figure, side)
            if isinstance(result, Undefined):
                # What the labels allow and only these answers prevent, such as the precision of an outcome that is
                # never given, counts as 0. Otherwise a constant answer could not be ranked.
                if not self.defined_by_labels(figure):
                    return result
                result = Measured(np.zeros_like(self.pairs(side)[0].total), f"{result.reason} That counts as 0.")
            margins.append(figure.merit(result.draws) - figure.merit(bar))
            notes.append(result.note)
        draws = min(map(len, margins))  # a metric made with `Pairs.apply` has fewer
        smallest = np.min([margin[:draws] for margin in margins], axis=0)
        return Measured(smallest, " ".join(dict.fromkeys(filter(None, notes))))

    def defined_by_labels(self, metric: Metric) -> bool:
        """Whether a judge that gave every label would have a score."""
        return not isinstance(self.measure(metric, "truth"), Undefined)

    def _on_some_rows(self, metric: Metric, side: str, most: int) -> Measured | Undefined:
        last = self.frame["row"].unique().hash(seed=0).bottom_k(most).max()
        some = self.frame.filter(pl.col("row").hash(seed=0) <= last)
        result = Sample(self.form, some, self.intervals, self.by_key).measure(metric, side)
        if isinstance(result, Undefined):
            return result
        return Measured(
            result.draws, f"Measured on a random {most:,} of {self.rows:,} rows. {result.note}".strip(), most
        )

    def closeness(self, side: str = "answer") -> NDArray:
        """For each line of the frame."""
        if side not in self._closeness:
            self._closeness[side] = self.form.closeness(self.frame["truth"], self.frame[side])
        return self._closeness[side]

    def is_on(self, rows: pl.Series) -> NDArray:
        """Marks the lines of these rows."""
        return places_among(self.frame["row"].to_numpy(), rows.to_numpy()) >= 0

    def narrowed(self, lines: NDArray | None = None, intervals: bool = True) -> "Sample":
        """The marked lines, or all. What is slow to compare or to tell apart is so here, once for all such samples."""
        sample = Sample(self.form, self.frame if lines is None else self.frame.filter(lines), intervals)
        kept = slice(None) if lines is None else lines
        if not self.form.repeats:
            sample._closeness["answer"] = self.closeness()[kept]
        elif len(which := self._which[kept]):
            sample._which = (np.cumsum(np.bincount(which) > 0, dtype=np.int32) - 1)[which]
        return sample

    @cached_property
    def _which(self) -> NDArray:
        """Each line's cell, where answers repeat."""
        return self.form.cells(*(self.frame[side] for side in self.sides))[1].astype(np.int32)

    def pairs(self, side: str = "answer") -> list[Pairs]:
        """One `Pairs`, or one for each annotator."""
        if side not in self._pairs:
            cells, weights = self._weighted
            stored, second, near = (cells["truth"], cells[side]), side == "other", None
            if not self.form.repeats:
                pseudo = self.form.closeness(*(values[len(self.frame) :] for values in stored))
                near = np.concatenate([self.closeness(side), pseudo])
                self._closeness[side] = near[: len(self.frame)]  # in place of a second copy
            parts = [Pairs(self.form, stored, weights, second, near)]
            if "rater" in cells:
                owned = cells["rater"].to_frame().with_row_index("cell").partition_by("rater")
                parts = [parts[0].part(own["cell"].to_numpy().astype(int)) for own in owned]
            self._pairs[side] = parts
        return self._pairs[side]

    @cached_property
    def _weighted(self) -> tuple[dict[str, pl.Series], Weights]:
        """Each side's cells, with the pseudo-row's last, and their weights."""
        frame, amounts, by_rater = self.frame, self.frame["weight"].to_numpy(), "rater" in self.frame.columns
        if self.form.repeats:
            which = self._which
            places = np.empty(which.max() + 1, np.int64)
            places[which] = np.arange(len(which))
            if by_rater:
                places, which = distinct(_number_by_content(frame["rater"], which) * len(places) + which)
            cells = {name: frame[name][places] for name in [*self.sides, *["rater"] * by_rater]}
        else:
            cells, which = frame.to_dict(), np.arange(len(frame))
        if not self.intervals:
            return cells, Weights.exact(np.bincount(which, amounts))
        pseudo = self._pseudo_row(pl.concat([cells[side] for side in self.sides]))
        # A difference needs no widening: its pseudo-row already makes it cautious on few rows.
        widen, shares = "other" not in self.sides, pseudo["share"].to_numpy()
        weights = Weights.of(frame["row"].to_numpy(), which, amounts, shares, widen, self._order())
        return cells | {side: pl.concat([cells[side], pseudo[side]]) for side in self.sides}, weights

    def _order(self) -> NDArray | None:
        """What puts the rows in order, where they are not grouped by their cells. See `Weights.of`."""
        if self.by_key:
            return self.frame["row"].to_numpy().astype(float)
        if self.form.repeats:
            return None
        content = sum(place * self.closeness(side) for place, side in enumerate(self.sides[1:], 1))
        raters = _number_by_content(self.frame["rater"], content) if "rater" in self.frame.columns else 0
        return np.sqrt(2 + content + 5 * raters)  # the root keeps unlike rows from having the same sum

    def _pseudo_row(self, values: pl.Series) -> pl.DataFrame:
        """Half agrees and half does not. With two judges, each of the four combinations has a quarter."""
        rivals = self.form.rivals(self.form.typical(values))
        made = [(truth, answer) for truth, rival in rivals for answer in (truth, rival)]
        shares: Counter[tuple[str, ...]] = Counter(made)
        if "other" in self.sides:
            shares = Counter((t, answer, other) for t, rival in rivals for answer in (t, rival) for other in (t, rival))
        total = shares.total()
        return pl.DataFrame([(*cell, n / total) for cell, n in shares.items()], [*self.sides, "share"], orient="row")


def _compute(metric: Metric, pairs: Pairs) -> Draws | Undefined:
    with np.errstate(divide="ignore", invalid="ignore"):
        result = metric.compute(pairs)
    if isinstance(result, Undefined):
        return result
    if np.ndim(result) != 1:
        raise InputError(f"The metric {quote(metric.name)} must return pairs.mean(…), pairs.apply(…) or a sum of such.")
    return result if np.isfinite(result[0]) else Undefined("It divides by zero on these rows.")


def _number_by_content(raters: pl.Series, cells: Any) -> NDArray:
    """Renumbers the annotators by what they labelled, so that the draws do not depend on who joined first."""
    said = pl.DataFrame({"rater": raters, "said": cells})
    prints = said.group_by("rater").agg(pl.len(), "said").with_columns(pl.col("said").list.sort())
    order = prints.sort("len", "said", "rater")["rater"]
    return raters.replace_strict(order, pl.int_range(len(order), eager=True)).to_numpy()
