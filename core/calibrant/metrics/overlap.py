"""Where annotators overlap: the ground of agreement among people, and of the Alt-Test."""

from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from calibrant.metrics.forms import Form, codes_of
from calibrant.metrics.lookup import values_on
from calibrant.metrics.registry import Metric, Undefined
from calibrant.metrics.sample import Measured, Sample

NO_LABELS = "No row has a label that counts yet."


class Overlap:
    """The labels of rows that two or more people labelled, each set against the row's other labels.

    Annotators who gave a row the same label face the same others, so they share a seat. The cost then follows the
    number of distinct labels on a row, and not the square of the number of annotators.
    """

    def __init__(self, form: Form, labels: pl.DataFrame) -> None:
        self.form, self._everyone = form, labels
        row = pl.col("row")
        in_order = labels.select("row", "rater", "value").sort("row")
        self.labels = in_order.filter(row.eq_missing(row.shift(1)) | row.eq_missing(row.shift(-1)))
        values = self.labels["value"].unique()
        keys = self.labels["row"].to_numpy() * len(values) + codes_of(self.labels["value"], values)
        seats, self._seat_of_label, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        rows, codes = np.divmod(seats, max(len(values), 1))
        self._seats = pl.DataFrame({"row": rows, "value": values.gather(codes), "size": sizes})

        numbered = self._seats.select("row").with_row_index("seat")
        met = numbered.join(numbered, on="row")
        seat, other = met["seat"].to_numpy(), met["seat_right"].to_numpy()
        faced = sizes[other] - (seat == other)
        self._seat, self._other, self._faced = seat[faced > 0], other[faced > 0], faced[faced > 0]
        self._others = np.bincount(self._seat, self._faced)[self._seat]

    @cached_property
    def pairs(self) -> Sample:
        """All ordered pairs of different annotators on a row."""
        own = self._seats[self._seat]
        answers = self._seats["value"].gather(self._other)
        return Sample(self.form, own.select("row", truth="value", answer=answers, weight=own["size"] * self._faced))

    @cached_property
    def _coincidences(self) -> Sample:
        """The pairs under Krippendorff's weights, where each label counts once."""
        return Sample(self.form, self.pairs.frame.with_columns(pl.col("weight") / self._others))

    def measure(self, metric: Metric) -> Measured | Undefined:
        if not self.labels.is_empty():
            return (self._coincidences if metric.people_only else self.pairs).measure(metric)
        reasons = {0: NO_LABELS, 1: "There is one annotator. Ask a second to label some of the same rows."}
        return Undefined(reasons.get(self._everyone["rater"].n_unique(), "No two annotators labelled the same row."))

    def margins(self, answers: pl.DataFrame) -> pl.DataFrame:
        """row, rater, margin: by how much the row's answer is closer to its other annotators than this one's label."""
        given = values_on(self._seats["row"], answers)
        margin = self._closeness(self.form.decode(given.fill_null(self._seats["value"]))) - self._annotators
        answered = given.is_not_null().to_numpy()[self._seat_of_label]
        return self.labels.select("row", "rater").with_columns(margin=margin).filter(answered)

    @cached_property
    def _values(self) -> NDArray:
        return self.form.decode(self._seats["value"])

    @cached_property
    def _annotators(self) -> NDArray:
        return self._closeness(self._values)

    def _closeness(self, answers: NDArray) -> NDArray:
        """For each label, how close the answer given in its seat is to the row's other annotators."""
        closeness = self.form.closeness(answers[self._seat], self._values[self._other])
        return np.bincount(self._seat, closeness * self._faced / self._others)[self._seat_of_label]
