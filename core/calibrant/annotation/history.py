"""The rows that a person can go back to."""

from typing import Literal

from calibrant.models import Annotator
from calibrant.store import Project

HistoryKind = Literal["labelled", "flagged", "skipped"]


def own_rows(project: Project, person: Annotator, kind: HistoryKind, offset: int, limit: int) -> list[int]:
    """Labelled rows come newest first."""
    if kind == "labelled":
        touches = project.tallies.latest(person.rater, [task.id for task in project.tasks.all()], offset + limit)
        rows = list(dict.fromkeys(touch.row for touch in touches))
    else:
        marks = project.handouts.marked(person.rater)
        rows = [mark.row for mark in marks if (mark.flagged_at if kind == "flagged" else mark.skipped)]
    return rows[offset : offset + limit]
