"""Weighs an audit's labels so that they speak for all of the traffic that it drew from."""

import polars as pl

from calibrant.metrics.forms import form_type
from calibrant.names import counted, listed, quote
from calibrant.tasks import Task

_CELL = ["part", "group"]


class Weighed:
    """`logs` has `row`, the judge's `value`, and `part`, within which all had the same chance of being drawn.

    `labels` is from `audit_labels`. Each frame of weighed labels has `row`, `truth`, `answer` and `weight`: the
    number of logs that the label stands for.
    """

    def __init__(self, task: Task, logs: pl.DataFrame, labels: pl.DataFrame) -> None:
        self.task = task
        logs = logs.select("row", "value", "part", labelled=pl.col("row").is_in(labels["row"].implode()))
        logs = logs.filter(pl.col("labelled").any().over("part")).sort("row")
        self.logs = logs.with_columns(group=form_type(task.kind).answer_groups(task.kind, logs["value"]))
        """Those of the parts that have a label."""
        self.unchecked = self.logs.filter(~pl.col("labelled").any().over("group"))
        """Those with an answer that no labelled log has."""

        given = labels.select("row", "blind", truth="value").join(self.logs, on="row").sort("row", "truth")
        given = given.filter(pl.col("blind") | ~pl.col("blind").any().over("row"))
        preferred = given.filter(pl.col("blind") | ~pl.col("blind").any().over(_CELL))
        self.rows = given["row"].n_unique()
        self.seen = preferred.filter(~pl.col("blind"))["row"].n_unique()
        self.set_aside = self.rows - preferred["row"].n_unique()
        # A label that follows a look at the score may lean toward it. But what people read is no random part of the
        # traffic either. So the figure prefers blind labels, and its interval holds whichever of the two is at fault.
        self.readings = [self._weighed(kept) for kept in ([preferred, given] if self.set_aside else [preferred])]
        """The labels that give the figure; then, if any were set aside, all of them."""

    def _weighed(self, labels: pl.DataFrame) -> pl.DataFrame:
        chance = pl.col("labelled").mean().over("part")
        cells = self.logs.with_columns(stands_for=pl.col("labelled") / chance, traffic=pl.len().over("group"))
        cells = cells.group_by(_CELL).agg(pl.col("stands_for").sum(), pl.col("traffic").first())
        weight = pl.col("stands_for") / pl.col("row").n_unique().over(_CELL) / pl.len().over("row")
        labels = labels.join(cells, on=_CELL, maintain_order="left").with_columns(weight=weight)
        to_traffic = pl.col("traffic") / pl.col("weight").sum().over("group")
        return labels.select("row", "truth", answer="value", weight=(pl.col("weight") * to_traffic).round(9))

    @property
    def blindness_note(self) -> str:
        notes = []
        if self.seen:
            notes.append(
                f"It rests in part on {counted(self.seen, 'log')} labelled after the score was seen, since none with "
                "the same answer has a blind label. Such labels may lean toward the judge."
            )
        if self.set_aside:
            notes.append(
                f"Blind labels are preferred, so {counted(self.set_aside, 'log')} labelled after the score was seen "
                "can only widen the interval."
            )
        return " ".join(notes)

    @property
    def unchecked_note(self) -> str:
        if self.unchecked.is_empty():
            return ""
        answers = listed((quote(self.task.show(value), 30) for value in self.unchecked["value"].unique().sort()), 3)
        return (
            f"No log on which the judge says {answers} has a label, so the interval allows for all that those "
            f"{len(self.unchecked):,} could hide."
        )
