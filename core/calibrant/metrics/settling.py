"""Each row's settled answer."""

import polars as pl

from calibrant.metrics import Form, form_of
from calibrant.tasks import Task


def settled(form: Form, labels: pl.DataFrame, adjudicated: pl.DataFrame) -> pl.DataFrame:
    """row, value: the adjudicated answer, else the majority's, else null for a tie."""
    by_majority = form.settle(labels.join(adjudicated, on="row", how="anti"))
    return pl.concat([adjudicated.select("row", "value"), by_majority], how="vertical_relaxed")


def tied_rows(task: Task, labels: pl.DataFrame) -> list[int]:
    majority = form_of(task.kind, labels["value"]).settle(labels)
    return majority.filter(pl.col("value").is_null())["row"].sort().to_list()
