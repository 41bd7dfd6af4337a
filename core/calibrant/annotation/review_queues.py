"""Which rows wait in Review. Disputes are found among blind labels, as scores are."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from calibrant.analysis.settling import tied_rows
from calibrant.models import Judge
from calibrant.store import Project
from calibrant.store.handouts import Handouts
from calibrant.store.referrals import Referrals
from calibrant.tasks import Scale, Task, Text

QueueName = Literal["ties", "people", "flagged", "sent", "judge", "settled"]

SLACK = 0.1
"""On a scale without steps hardly two answers are equal, so those within this share of its range count as agreeing."""


@dataclass(frozen=True)
class Disputes:
    """The part of the queues that takes a pass over all labels, and that no decision changes."""

    ties: list[int]
    people: list[int]
    """The most divided first."""
    judge: list[int]
    """Rows where the judge differs from at least half of the people, the furthest first."""


def find_disputes(project: Project, task: Task, judge: Judge | None) -> Disputes:
    if isinstance(task.kind, Text):
        return Disputes([], [], [])
    with project.db.read():
        labels = project.frames.labels(task)
        answers = project.frames.answers(task, judge.version, with_learned=True) if judge else None
    pairs = labels.join(labels, on="row", suffix="_other").filter(pl.col("rater") < pl.col("rater_other"))
    people = _differing(task, pairs).filter(pl.col("share") > 0)["row"]
    against = []
    if answers is not None:
        judged = labels.join(answers.drop_nulls(), on="row", suffix="_other")
        against = _differing(task, judged).filter(pl.col("share") >= 0.5)["row"].to_list()
    return Disputes(tied_rows(task, labels.filter(pl.col("row").is_in(people.implode()))), people.to_list(), against)


def _differing(task: Task, pairs: pl.DataFrame) -> pl.DataFrame:
    """For each row, the share of its pairs that differ; the rows whose pairs are furthest apart come first."""
    kind, first, second = task.kind, pl.col("value"), pl.col("value_other")
    distance, slack = (first != second).cast(pl.Float64), 0.0
    if isinstance(kind, Scale):
        distance = (first.cast(pl.Float64) - second.cast(pl.Float64)).abs() / (kind.max - kind.min)
        slack = 0.0 if kind.step else SLACK
    rows = pairs.select("row", distance=distance).group_by("row")
    apart = rows.agg(pl.col("distance").mean(), share=(pl.col("distance") > slack).mean())
    return apart.sort("distance", "row", descending=[True, False])


def open_queues(project: Project, task: Task, disputes: Disputes) -> dict[QueueName, list[int]]:
    """A decision takes a row out of every queue. A later flag or referral puts it back."""
    referrals = Referrals(project.db)
    with project.db.read():
        settled, sent, marks = referrals.settled(task.id), referrals.of(task.id), Handouts(project.db).marked()
    flags = sorted((mark.flagged_at, mark.row) for mark in marks if mark.flagged_at)
    return {
        "ties": [row for row in disputes.ties if row not in settled],
        "people": [row for row in disputes.people if row not in settled],
        "flagged": list(dict.fromkeys(row for at, row in flags if at > settled.get(row, 0))),
        "sent": [row for row, referral in sent.items() if referral.created_at > settled.get(row, 0)],
        "judge": [row for row in disputes.judge if row not in settled],
        "settled": sorted(settled, key=settled.__getitem__, reverse=True),
    }
