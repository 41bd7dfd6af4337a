"""Frames of labels and answers, made without a store."""

import csv

import polars as pl
import yaml

from calibrant.analysis.reference import Reference
from calibrant.tasks import Choice, MultiLabel, Scale, Task

LABELS = {"row": pl.Int64, "rater": pl.Int64, "value": pl.String}


def reference(task, *annotators, against="pooled", adjudicated=None):
    """Each annotator is a list with one label for each row, or None where they gave none."""
    records = [
        (row, rater, task.encode(label))
        for rater, labels in enumerate(annotators, 1)
        for row, label in enumerate(labels, 1)
        if label is not None
    ]
    settled = answers(task, adjudicated).drop_nulls() if adjudicated else None
    return Reference(task, pl.DataFrame(records, LABELS, orient="row"), against, settled)


def answers(task, given):
    """One answer for each row, or None where the judge failed."""
    records = [(row, None if answer is None else task.encode(answer)) for row, answer in enumerate(given, 1)]
    return pl.DataFrame(records, {"row": pl.Int64, "value": pl.String}, orient="row")


def by_metric(scores):
    return {score.metric: score for score in scores}


def public_set(folder):
    """The reference of one of the public data sets, and each judge's answers."""
    ((name, schema),) = yaml.safe_load((folder / "task.yaml").read_text())["task_schemas"].items()
    if isinstance(schema, list):
        kind = Choice.of(schema)
    else:
        kind = MultiLabel.of(schema["outcomes"]) if "outcomes" in schema else Scale(**schema)
    task, keys = Task(name=name, kind=kind), {}

    def read(file):
        with file.open(newline="", encoding="utf-8") as lines:
            records = [
                (
                    keys.setdefault(line["original_id"], len(keys)),
                    keys.setdefault(line.get("annotator"), len(keys)),
                    task.encode(task.parse(line[name])),
                )
                for line in csv.DictReader(lines)
            ]
        return pl.DataFrame(records, LABELS, orient="row")

    return Reference(task, read(folder / "humans.csv")), {file.stem: read(file) for file in folder.glob("judges/*.csv")}


RIGHT = ["good", "good", "bad", "bad"] * 25
"""The right answers to the verdict task on 100 rows."""


def wrong_on(rows, right=RIGHT):
    """The right answers, but for the rows with these keys."""
    other = {"good": "bad", "bad": "good"}
    return [other[answer] if row in rows else answer for row, answer in enumerate(right, 1)]
