"""Each person's progress and pace."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from calibrant.annotation.labels import needed_labels
from calibrant.errors import InputError
from calibrant.exchange.stale_views import remove_stale_views
from calibrant.models import Annotator
from calibrant.names import quote
from calibrant.store import Project
from calibrant.store.effort import Effort, Touch
from calibrant.store.handouts import Handouts

RECENT = 100
"""How many of a person's latest labels tell their pace."""


@dataclass(frozen=True)
class Member:
    annotator: Annotator
    rows: int
    logs: int
    skipped: int
    flagged: int
    seconds_per_row: float | None
    last_active: float | None
    """None where all their recent labels were imported."""


@dataclass(frozen=True)
class Contribution:
    """What goes if a person is deleted."""

    labels: int
    decisions: int
    earlier_revisions: int


def check_name(project: Project, name: str) -> None:
    """A person's labels must not be filed under a name that is shown as a model's."""
    if (known := project.annotators.find(name)) and known.model_labelled:
        raise InputError(f"The labels of {quote(known.name)} came from a model. Use a name of your own.")


def pace(touches: Sequence[Touch]) -> float | None:
    """The median seconds on a row, which a coffee break does not move. None until there are three rows."""
    seconds = {touch.row: touch.seconds for touch in touches if touch.seconds is not None}
    return statistics.median(seconds.values()) if len(seconds) >= 3 else None


def team_progress(project: Project) -> list[Member]:
    effort, members = Effort(project.db), []
    with project.db.read():
        tasks = project.tasks.all()
        marks = Handouts(project.db).marked()
        skipped = Counter(mark.rater for mark in marks if mark.skipped)
        flagged = Counter(mark.rater for mark in marks if mark.flagged_at)
        done = effort.rows_done(needed_labels(tasks))
        for person in project.annotators.all():
            touches = effort.latest(person.rater, [task.id for task in tasks], RECENT)
            member = Member(
                annotator=person,
                rows=done[person.rater, "dataset"],
                logs=done[person.rater, "logs"],
                skipped=skipped[person.rater],
                flagged=flagged[person.rater],
                seconds_per_row=pace(touches),
                last_active=next((touch.created_at for touch in touches if not touch.imported), None),
            )
            members.append(member)
    return members


def contribution(project: Project, person: Annotator) -> Contribution:
    effort, tasks = Effort(project.db), project.tasks.all()
    labels = [effort.count(person.rater, task.id, "label") for task in tasks]
    decisions = [effort.count(person.rater, task.id, "adjudication") for task in tasks]
    return Contribution(
        labels=sum(standing for standing, _ in labels),
        decisions=sum(standing for standing, _ in decisions),
        earlier_revisions=sum(revisions - standing for standing, revisions in labels + decisions),
    )


def delete_member(project: Project, person: Annotator) -> None:
    """Removes the person with all their labels and decisions, their files, and their invite."""
    with project.db.write():
        for invite in project.tokens.active("invite"):
            if project.annotators.find(invite.name) == person:
                project.tokens.revoke(invite)
        project.annotators.delete(person)
    remove_stale_views(project, person)
