"""Where a project stands, in counts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from calibrant.store import Project
from calibrant.store.tallies import JudgeCount
from calibrant.store.together import read_together


@dataclass(frozen=True)
class Status:
    rows: int
    logs: int
    tasks: int
    labelled_rows: int
    annotators: dict[str, int]
    """How many rows each person has labelled."""
    judges: dict[str, JudgeCount]
    rows_read: int = 0
    notes: int = 0
    failure_modes: int = 0

    def to_json(self) -> dict[str, Any]:
        judges = {name: count._asdict() for name, count in self.judges.items()}
        return {"rows": self.rows, "annotators": self.annotators, "judges": judges}


def project_status(project: Project) -> Status:
    works: list[Callable[[], Any]] = [partial(_without_judges, project), partial(_judge_counts, project)]
    status, judges = read_together(project.db, works)
    return replace(status, judges=judges)


def _without_judges(project: Project) -> Status:
    tasks = [task.id for task in project.tasks.all()]
    labels = project.tallies.labellers(tasks).filter(on_log=False)
    labelled = dict(labels.group_by("rater").agg(pl.col("row").n_unique()).iter_rows())
    return Status(
        rows=project.rows.count(),
        logs=project.rows.count("logs"),
        tasks=len(tasks),
        labelled_rows=labels["row"].n_unique(),
        annotators={one.name: labelled[one.rater] for one in project.annotators.all() if one.rater in labelled},
        judges={},
        rows_read=project.readings.count(),
        notes=project.notes.count(),
        failure_modes=len(project.failure_modes.all()),
    )


def _judge_counts(project: Project) -> dict[str, JudgeCount]:
    return {judge.id: project.tallies.rows_of_judge(judge.version) for judge in project.judges.all()}
