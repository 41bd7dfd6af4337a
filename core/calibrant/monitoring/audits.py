"""Audits: random samples of the logs, which people label blind."""

import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable

import polars as pl

from calibrant.alignment.sealing import mark_relatives
from calibrant.annotation.requests import request_labels, waiting_rows, withdraw_requests
from calibrant.errors import InputError
from calibrant.models import Judge
from calibrant.models.logs import Audit
from calibrant.store import Project
from calibrant.store.audits import Audits
from calibrant.store.logs import Logs
from calibrant.tasks import Scale, Task, Text


def auditable(project: Project, judge: Judge, since: float = 0.0) -> pl.DataFrame:
    """The judge's logs from `since` on that no audit has drawn yet."""
    drawn = [row for audit in Audits(project.db).all() for row in audit.rows]
    return Logs(project.db).traffic(judge.rater, since).filter(~pl.col("row").is_in(drawn))


def start_audit(project: Project, judge: Judge, size: int, since: float = 0.0, seed: int | None = None) -> Audit:
    """Draws up to `size` logs at random, and puts them first in the annotators' queue."""
    with project.db.write():
        logs = auditable(project, judge, since)
        if logs.is_empty() or size < 1:
            raise InputError("There are no logs to audit here. Choose a longer period, or wait for more calls.")
        drawn = random.Random(seed).sample(range(len(logs)), min(size, len(logs)))
        keys = logs["row"].gather(_unseen_stand_ins(project, judge, logs, drawn)).to_list()
        request_labels(project, keys, "random")
        audit = Audits(project.db).add(judge.rater, since, keys)
    mark_relatives(project, keys)
    return audit


def _unseen_stand_ins(project: Project, judge: Judge, logs: pl.DataFrame, drawn: list[int]) -> list[int]:
    """Positions in `logs`, with each drawn log whose scores were already shown traded for one like it that was not.

    Whoever saw a score cannot label that log blind. But people look at the newest logs and the flagged ones, so simply
    passing over shown logs would tilt the sample. Time and the judge's answers are all that the list selects by, so the
    stand-in has the same answers and is the nearest in time. Where there is none the log stays, for someone else.
    """
    shown = logs["shown"].to_list()
    if not any(shown[position] for position in drawn):
        return drawn
    likeness = _likeness(project, judge, logs["row"].to_list())
    taken, unseen = set(drawn), defaultdict(list)
    for position, like in enumerate(likeness):
        if not shown[position] and position not in taken:
            unseen[like].append(position)
    sample = []
    for position in drawn:
        if shown[position] and (others := unseen[likeness[position]]):
            after = bisect_left(others, position)
            near = (index for index in (after - 1, after) if 0 <= index < len(others))
            sample.append(others.pop(min(near, key=lambda index: abs(others[index] - position))))
        else:
            sample.append(position)
    return sample


def _likeness(project: Project, judge: Judge, rows: list[int]) -> list[Hashable]:
    """Equal for logs with the same answers from the same version; a scale counts in tenths of its range."""
    answers = defaultdict(list)
    tasks = [task for task in project.tasks.all() if not isinstance(task.kind, Text)]
    for version in project.judges.versions(judge.id):
        for task in tasks:
            for row, value in project.frames.answers(task, version, population="logs", with_learned=True).iter_rows():
                if value is not None and isinstance(task.kind, Scale):
                    value = round(10 * (float(value) - task.kind.min) / (task.kind.max - task.kind.min))
                answers[row].append((version.id, task.id, value))
    return [tuple(answers[row]) for row in rows]


def awaiting_labels(project: Project) -> set[int]:
    """Audited logs that still lack a blind label. Their scores are shown to nobody."""
    return set(waiting_rows(project, "logs", "random"))


def close_audits(project: Project) -> None:
    """Stops asking for labels. Logs are handed out in random order, so those labelled so far are a random sample."""
    with project.db.write():
        waiting = awaiting_labels(project)
        withdraw_requests(project, waiting)
        Audits(project.db).put_back(waiting - blindly_labelled(project, waiting))


def blindly_labelled(project: Project, rows: Collection[int]) -> set[int]:
    ratings = project.ratings.of_rows(rows)
    return {r.row for r in ratings if r.role == "label" and r.current_blind and r.value is not None}


def audit_labels(project: Project, task: Task) -> pl.DataFrame:
    """The blind labels that audits asked for. A correction is on a log that somebody chose, and is not among them."""
    drawn = [row for audit in Audits(project.db).all() for row in audit.rows]
    labels = project.frames.labels(task, population="logs")
    return labels.filter(pl.col("row").is_in(drawn), pl.col("draw") == "random")


def audited_parts(project: Project, rater: int, logs: pl.DataFrame, labelled: Collection[int]) -> pl.DataFrame:
    """row, part: a judge's logs share a part if the same audits could have drawn them, and so had the same chance."""
    could_draw = [pl.lit(False)]
    naming = {rater: logs["row"].implode()}
    for audit in Audits(project.db).all():
        if any(row in labelled for row in audit.rows):
            if audit.rater not in naming:
                naming[audit.rater] = Logs(project.db).traffic(audit.rater)["row"].implode()
            in_time = (pl.col("logged_at") >= audit.since) & (pl.col("arrived_at") <= audit.created_at)
            could_draw.append(in_time & pl.col("row").is_in(naming[audit.rater]))
    return logs.select("row", part=pl.concat_str([flag.cast(pl.UInt8) for flag in could_draw]))
