"""Where annotators overlap: the ground of agreement among people, and of the Alt-Test."""

from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from calibrant.metrics.forms import Form


class Overlap:
    """The labels of rows that two or more people labelled, each set against the row's other labels.

    Annotators who gave a row the same label face the same others, so they share a seat.
    """

    def __init__(self, form: Form, labels: pl.DataFrame) -> None:
        self.form = form
        self.labels = labels.filter(pl.len().over("row") > 1).select("row", "rater", "value")
        self._seats = self.labels.group_by("row", "value").agg(pl.len().cast(pl.Int64)).with_row_index("seat")
        self._seat_of_label = self.labels.join(self._seats, on=["row", "value"], maintain_order="left")[
            "seat"
        ].to_numpy()
        met = self._seats.select("row", "seat").join(self._seats.select("row", "len", other="seat"), on="row")
        met = met.with_columns(pl.col("len") - (pl.col("seat") == pl.col("other"))).filter(pl.col("len") > 0)
        self._seat, self._other, self._count = (met[name].to_numpy() for name in ("seat", "other", "len"))
        self._others_of_seat = np.bincount(self._seat, self._count)[self._seat]

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """row, truth, answer, weight, others: all ordered pairs of annotators on a row, and how many each one faces."""
        return self._seats[self._seat].select(
            "row",
            truth="value",
            answer=self._seats["value"].gather(self._other),
            weight=pl.col("len") * pl.Series(self._count),
            others=pl.Series(self._others_of_seat),
        )

    @cached_property
    def _values(self) -> NDArray:
        return self.form.decode(self._seats["value"])

    @cached_property
    def _annotators(self) -> NDArray:
        return self._closeness(self._values)

    def _closeness(self, answers: NDArray) -> NDArray:
        """For each label, how close the answer given in its seat is to the row's other annotators."""
        closeness = self.form.closeness(answers[self._seat], self._values[self._other])
        return np.bincount(self._seat, closeness * self._count / self._others_of_seat)[self._seat_of_label]

    def margins(self, answers: pl.DataFrame) -> pl.DataFrame:
        """row, rater, margin: by how much the row's answer is closer to its other annotators than this one's label."""
        given = self._seats.select("row").join(answers, on="row", how="left", maintain_order="left")["value"]
        margin = self._closeness(self.form.decode(given.fill_null(self._seats["value"]))) - self._annotators
        answered = given.is_not_null().to_numpy()[self._seat_of_label]
        return self.labels.select("row", "rater").with_columns(margin=margin).filter(answered)
