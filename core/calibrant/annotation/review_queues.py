"""Which rows wait in Review. Disputes are found among blind labels, as scores are."""

from dataclasses import dataclass
from typing import Literal, get_args

import polars as pl

from calibrant.metrics.forms import tied_rows
from calibrant.models import Judge
from calibrant.store import Project
from calibrant.tasks import Task

QueueName = Literal["ties", "people", "flagged", "sent", "judge", "settled"]


@dataclass(frozen=True)
class Disputes:
    """The part of the queues that takes a pass over all labels, and that no decision changes."""

    ties: list[int]
    people: list[int]
    """The most divided first."""
    judge: list[int]
    """Rows where the judge differs from at least half of the people, the furthest first."""


def find_disputes(project: Project, task: Task, judge: Judge | None) -> Disputes:
    if task.kind.free_form:
        return Disputes([], [], [])
    with project.db.read():
        labels = project.frames.labels(task)
        answers = project.frames.answers(task, judge.version, with_learned=True) if judge else None
    votes, slack = _votes(labels), task.kind.slack
    pairs = _pairs(task, votes, votes)
    people = _differing(pairs).filter(pl.col("differ") > 0)["row"]
    against = []
    if answers is not None:
        judged = _differing(_pairs(task, votes, _votes(answers.drop_nulls())))
        against = judged.filter(pl.col("differ") * 2 >= pl.col("pairs"))["row"].to_list()
    divided = labels.filter(pl.col("row").is_in(people.implode()))
    tied = tied_rows(task, divided) if slack is None else _without_leader(pairs)
    return Disputes(people.filter(people.is_in(tied)).to_list(), people.to_list(), against)


def _votes(ratings: pl.DataFrame) -> pl.DataFrame:
    """Equal answers on a row are counted, so that the pairs do not grow with the square of the people."""
    return ratings.group_by("row", "value").agg(votes=pl.len().cast(pl.Int64))


def _pairs(task: Task, votes: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    first, second, slack = pl.col("value"), pl.col("value_other"), task.kind.slack
    distance = (first != second).cast(pl.Float64)
    if slack is not None:
        distance = (first.cast(pl.Float64) - second.cast(pl.Float64)).abs().round(9)
    pairs = pl.col("votes") * pl.col("votes_other")
    if others is votes:  # nobody is paired with themselves
        pairs -= pl.col("votes") * (first == second)
    joined = votes.join(others, on="row", suffix="_other")
    return joined.with_columns(distance=distance, apart=distance > round(slack or 0, 9), pairs=pairs)


def _differing(pairs: pl.DataFrame) -> pl.DataFrame:
    """For each row, its pairs and how many of them differ. The rows whose pairs are furthest apart come first."""
    count = pl.col("pairs")
    distance = ((count * pl.col("distance")).sum() / count.sum()).round(9)
    rows = pairs.group_by("row").agg(count.sum(), differ=(count * pl.col("apart")).sum(), distance=distance)
    return rows.sort("distance", "row", descending=[True, False])


def _without_leader(pairs: pl.DataFrame) -> list[int]:
    """Rows on which two numbers that disagree have the most support. Scores take their mean, which nobody said."""
    support = pl.col("votes_other").filter(~pl.col("apart")).sum().over("row", "value")
    leads = pairs.with_columns(support=support).filter(pl.col("support") == pl.col("support").max().over("row"))
    rivals = leads.filter("apart").join(leads, left_on=["row", "value_other"], right_on=["row", "value"], how="semi")
    return rivals["row"].unique().to_list()


def open_queues(project: Project, task: Task, disputes: Disputes) -> dict[QueueName, list[int]]:
    """A decision takes a row out of every queue. A later flag or referral puts it back.

    A flag is on the row, and not on a task, so a decision on any task answers it.
    """
    referrals = project.referrals
    with project.db.read():
        settled, sent, marks = referrals.settled(task.id), referrals.of(task.id), project.handouts.marked()
        answered = referrals.settled()
    flags = sorted((mark.flagged_at, mark.row) for mark in marks if mark.flagged_at)
    return {
        "ties": [row for row in disputes.ties if row not in settled],
        "people": [row for row in disputes.people if row not in settled],
        "flagged": list(dict.fromkeys(row for at, row in flags if at > answered.get(row, 0))),
        "sent": [row for row, referral in sent.items() if referral.created_at > settled.get(row, 0)],
        "judge": [row for row in disputes.judge if row not in settled],
        "settled": sorted(settled),  # an order that changing a decision does not change
    }


def queues_for(task: Task, has_judge: bool) -> list[QueueName]:
    if task.kind.free_form:
        return ["flagged", "sent", "settled"]
    return [name for name in get_args(QueueName) if has_judge or name != "judge"]


def first_queue(names: list[QueueName], queues: dict[QueueName, list[int]]) -> QueueName:
    """The one to open unasked. Never the judge's: a glance at it would end a row's blindness."""
    return next((name for name in names if queues[name] and name not in ("judge", "settled")), names[0])
