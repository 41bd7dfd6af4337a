"""What it costs to have a row judged, for every kind of judge."""

import math

import polars as pl

from calibrant.judging.members import version_of
from calibrant.judging.results import usage
from calibrant.models import JudgeVersion
from calibrant.store import Depends, Project
from calibrant.store.kept import keep


def cost_per_row(project: Project, version: JudgeVersion) -> float | None:
    """In US dollars, for all of its tasks. None where that is unknown, which is never taken for free."""
    if members := [version_of(project, member) for member in version.spec.members]:
        costs = [cost_per_row(project, member) if member else None for member in members]
        return None if None in costs else sum(filter(None, costs), 0.0)
    if not version.spec.runnable:
        return keep(project.db, ("cost", version.id), lambda: _imported(project, version), Depends("answers"))
    return usage(project, version).cost_per_row


def _imported(project: Project, version: JudgeVersion) -> float | None:
    """Over the rows whose file gave a cost. A line's cost is stored with each of its answers, and counts once."""
    tasks = [task for task in project.tasks.all() if task.id in version.answers_under]
    frames = [project.frames.answers(task, version, with_learned=True, extras=["cost"]) for task in tasks]
    priced = (
        pl.concat([frame.select("row", "cost") for frame in frames]).drop_nulls().unique() if frames else pl.DataFrame()
    )
    return math.fsum(priced["cost"]) / priced["row"].n_unique() if len(priced) else None
