"""Where annotators overlap: the ground of agreement among people, and of the Alt-Test."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from calibrant.lazy import cached_property
from calibrant.lookup import values_on
from calibrant.metrics.forms import Form
from calibrant.metrics.memo import distinct
from calibrant.metrics.registry import Metric, Undefined
from calibrant.metrics.sample import Measured, Sample

NO_LABELS = "No row has a label that counts yet."
MOST_GLANCED = 400_000
"""Pairs of labels that are enough for a first look at who differs from whom."""
PANEL, MOST_COMPARED = 10, 1_000_000
"""Texts share no seats. Where crowded rows hold more pairs of them than this, those rows are dealt into panels."""
IN_PANELS = f"With so many people on a row, each text is compared with up to {PANEL - 1} others, drawn at random."


class _Meetings(NamedTuple):
    """Someone in `seat[i]` faces `faced[i]` people in the seat `other[i]`, and `others[seat[i]]` in all."""

    seat: NDArray
    other: NDArray
    faced: NDArray
    others: NDArray


class Overlap:
    """The labels of rows that two or more people labelled, each set against the row's other labels.

    Annotators who gave a row the same label face the same others, so they share a seat. The cost then follows the
    number of distinct labels on a row, and not the square of the number of annotators.
    """

    def __init__(self, form: Form, labels: pl.DataFrame, in_panels: bool | None = None) -> None:
        self.form, self._everyone = form, labels
        row = pl.col("row")
        in_order = labels.select("row", "rater", "value")
        in_order = in_order if in_order["row"].is_sorted() else in_order.sort("row")  # sorting would copy them
        self.labels = in_order.filter(row.eq_missing(row.shift(1)) | row.eq_missing(row.shift(-1)))
        self.rows, values = self.labels["row"].to_numpy(), self.labels["value"]
        self.raters = self.labels["rater"].to_numpy()
        used, codes = form.cells(values)
        self.in_panels = (not form.repeats and _are_crowded(self.rows)) if in_panels is None else in_panels
        panels = _panels(self.labels) if self.in_panels else self.rows
        first, self._seat_of_label = distinct(panels * len(used) + codes)
        self._seats = self.labels.select("row", "value")[first].with_columns(size=np.bincount(self._seat_of_label))
        self._panels = panels[first]
        self._constants: dict[str, NDArray] = {}

    def only(self, rows: pl.Series) -> "Overlap":
        """With the pairs that have been compared here."""
        part = Overlap(self.form, self._everyone.filter(pl.col("row").is_in(rows.implode())), self.in_panels)
        part.pairs = self.pairs.narrowed(self.pairs.is_on(rows))
        return part

    @cached_property
    def _meetings(self) -> _Meetings:
        sizes, panels = self._seats["size"].to_numpy().astype(np.int32), self._panels
        by_panel = np.bincount(panels).astype(np.int32)
        count, end = by_panel[panels], by_panel.cumsum(dtype=np.int32)[panels]
        seat = np.repeat(np.arange(len(panels), dtype=np.int32), count)
        other = np.arange(len(seat), dtype=np.int32) - (count.cumsum(dtype=np.int32) - end)[seat]
        faced = sizes[other] - (seat == other)
        seat, other, faced = seat[faced > 0], other[faced > 0], faced[faced > 0]
        if self.in_panels:  # those in the panel stand for all of the row's others
            on_row = np.bincount(self.rows)[self._seats["row"].to_numpy()]
            faced = faced * ((on_row - 1) / np.bincount(seat, faced))[seat]
        return _Meetings(seat, other, faced, np.bincount(seat, faced))

    @cached_property
    def pairs(self) -> Sample:
        """All ordered pairs of different annotators on a row."""
        met = self._meetings
        own, answers = self._seats[met.seat], self._seats["value"].gather(met.other)
        return Sample(self.form, own.select("row", truth="value", answer=answers, weight=own["size"] * met.faced))

    @cached_property
    def _coincidences(self) -> Sample:
        """The pairs under Krippendorff's weights, where each label counts once."""
        met = self._meetings
        return Sample(self.form, self.pairs.frame.with_columns(pl.col("weight") / met.others[met.seat]))

    def measure(self, metric: Metric) -> Measured | Undefined:
        if not self.labels.is_empty():
            result = (self._coincidences if metric.people_only else self.pairs).measure(metric)
            if self.in_panels and isinstance(result, Measured):
                return replace(result, note=f"{result.note} {IN_PANELS}".strip())
            return result
        reasons = {0: NO_LABELS, 1: "There is one annotator. Ask a second to label some of the same rows."}
        return Undefined(reasons.get(self._everyone["rater"].n_unique(), "No two annotators labelled the same row."))

    def margins(self, answers: pl.DataFrame) -> NDArray:
        """For each label, by how much the row's answer is closer to its other annotators. NaN without an answer."""
        given = values_on(self._seats["row"], answers)
        margins = self._closeness(given.fill_null(self._seats["value"])) - self._annotators
        return np.where(given.is_null().to_numpy(), np.nan, margins)[self._seat_of_label]

    def margins_of_constant(self, value: str) -> NDArray:
        if value not in self._constants:
            always = pl.repeat(value, len(self._seats), eager=True)
            self._constants[value] = (self._closeness(always) - self._annotators)[self._seat_of_label]
        return self._constants[value]

    @cached_property
    def _annotators(self) -> NDArray:
        return self._mean_over_others(self.pairs.closeness())

    def _closeness(self, answers: pl.Series) -> NDArray:
        """For each seat, how close its row's answer is to the row's other annotators."""
        return self._mean_over_others(self.form.closeness(self._seats["value"], answers)[self._meetings.other])

    def _mean_over_others(self, closeness: NDArray) -> NDArray:
        met = self._meetings
        return np.bincount(met.seat, closeness * met.faced, len(self._seats)) / met.others

    def least_alike(self, most: int) -> list[tuple[int, int]]:
        """The pairs of annotators whose mean closeness is lowest even at its best, by a glance at enough rows."""
        seats = self._seats.group_by("row").len().sort(pl.col("row").hash(seed=0))
        pairs = pl.col("len").cast(pl.Int64) ** 2
        enough = seats.filter(pairs.cum_sum() - pairs < MOST_GLANCED)
        some = Overlap(self.form, self.labels.join(enough, on="row", how="semi"), in_panels=False)
        met, closeness = some._meetings, some.pairs.closeness()
        raters, places = np.unique(some.raters, return_inverse=True)
        sits = sparse.csr_array((np.ones(len(places)), (places, some._seat_of_label)))

        def by_pair(amounts: NDArray) -> sparse.csr_array:
            return sits @ sparse.csr_array((amounts, (met.seat, met.other))) @ sits.T

        rows = sparse.triu(by_pair(np.ones(len(closeness))), 1).tocoo()
        spread = np.sqrt(np.cov(closeness, aweights=met.faced * some._seats["size"].to_numpy()[met.seat], ddof=0))
        at_best = by_pair(closeness)[rows.row, rows.col] / rows.data + 2 * spread / np.sqrt(rows.data)
        worst = np.lexsort((rows.col, rows.row, at_best.round(9)))[:most]
        return list(zip(raters[rows.row[worst]].tolist(), raters[rows.col[worst]].tolist(), strict=True))

    @cached_property
    def pairs_of_people(self) -> list[tuple[int, int]]:
        """Each two annotators who have a row in common."""
        if not len(self.rows):
            return []
        labelled = sparse.csr_array((np.ones(len(self.rows)), (self.raters, self.rows)))
        met = sparse.triu(labelled @ labelled.T, 1).tocoo()
        return sorted(zip(met.row.tolist(), met.col.tolist(), strict=True))


def _are_crowded(rows: NDArray) -> bool:
    people = np.bincount(rows)
    return bool((people[people > PANEL] ** 2).sum() > MOST_COMPARED)


def _panels(labels: pl.DataFrame) -> NDArray:
    """Each label's, numbered in the order of the rows. A row's panels are as equal in size as can be."""
    place = pl.struct("row", "rater").hash(seed=0).rank("ordinal").over("row")
    panel = place % (pl.len().over("row") / PANEL).ceil().cast(pl.UInt32)
    return labels.select(pl.struct("row", panel=panel).rank("dense").cast(pl.Int64)).to_series().to_numpy()
