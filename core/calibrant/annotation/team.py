"""The people who label: their names, plan, progress and pace."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

from calibrant.annotation.labels import needed_labels
from calibrant.errors import InputError
from calibrant.models import Annotator
from calibrant.models.labelling import LabellingPlan
from calibrant.names import fold, quote
from calibrant.projects.stale_views import remove_stale_views
from calibrant.store import Project
from calibrant.store.changes import EDITS, Only
from calibrant.store.deleting import deleting
from calibrant.store.kept import keep
from calibrant.store.tallies import Touch

RECENT = 100
"""How many of a person's latest labels tell their pace."""

Part = Literal["labeller", "revoked", "imported", "reviewer"]
"""Only labellers take a share of the plan. A reviewer is anyone else with a name: they settle, correct or audit."""


@dataclass(frozen=True)
class Member:
    annotator: Annotator
    part: Part
    rows: int
    logs: int
    skipped: int
    flagged: int
    seconds_per_row: float | None
    last_active: float | None
    """None where all their recent labels were imported."""


@dataclass(frozen=True)
class Progress:
    """Of the plan. A label here is one person's answers to all that a row requires."""

    done: int
    wanted: int
    labellers: int
    rows_each: int
    """An equal part of what the labellers have to do, given what others have done."""


@dataclass(frozen=True)
class Contribution:
    """What goes if a person is deleted."""

    labels: int
    decisions: int
    earlier_revisions: int


def annotator_named(project: Project, name: str) -> Annotator:
    """Added if new. A person's labels must not be filed under a name that is shown as a model's."""
    if (known := project.annotators.find(name)) and known.model_labelled:
        raise InputError(f"The labels of {quote(known.name)} came from a model. Use a name of your own.")
    return project.annotators.ensure(name)


def use_plan(project: Project, plan: LabellingPlan) -> None:
    """Labels given so far count towards it."""
    project.settings.save(plan)


def revoke_invite(project: Project, name: str) -> None:
    """The person's labels stay."""
    for invite in project.tokens.active("invite"):
        if fold(invite.name) == fold(name):
            project.tokens.revoke(invite)


def pace(touches: Sequence[Touch]) -> float | None:
    """The median seconds on a row, which a coffee break does not move. None until there are three rows."""
    seconds = {touch.row: touch.seconds for touch in touches if touch.seconds is not None}
    return statistics.median(seconds.values()) if len(seconds) >= 3 else None


def team_progress(project: Project) -> list[Member]:
    effort, members = project.tallies, []
    with project.db.read():
        tasks = project.tasks.all()
        marks = project.handouts.marked()
        skipped = Counter(mark.rater for mark in marks if mark.skipped)
        flagged = Counter(mark.rater for mark in marks if mark.flagged_at)
        done = effort.rows_done(needed_labels(tasks))
        invited = {fold(invite.name) for invite in project.tokens.active("invite")}
        revoked = {fold(name): at for name, at in project.tokens.revoked("invite").items()}
        people = project.annotators.all()
        for person, recent in zip(people, _recent_work(project, people, [task.id for task in tasks]), strict=True):
            name = fold(person.name)
            member = Member(
                annotator=person,
                part=_part(name in invited, revoked.get(name), recent),
                rows=done[person.rater, "dataset"],
                logs=done[person.rater, "logs"],
                skipped=skipped[person.rater],
                flagged=flagged[person.rater],
                seconds_per_row=recent.seconds_per_row,
                last_active=recent.last_active,
            )
            members.append(member)
    return members


class _Recent(NamedTuple):
    labelled_at: float | None
    last_active: float | None
    seconds_per_row: float | None
    any_imported: bool


def _recent_work(project: Project, people: Sequence[Annotator], tasks: Sequence[int]) -> Iterator[_Recent]:
    """It takes several queries for each person, so it is read again only for those whose labels have changed."""
    tallies = project.tallies
    standing = tallies.labellers(tasks).group_by("rater").agg(pl.col("id").max(), pl.len())
    stamps = {rater: stamp for rater, *stamp in standing.iter_rows()}
    known: dict[int, tuple[object, _Recent]] = keep(project.db, "recent work", dict, Only(*EDITS.topics, "tasks"))
    for rater in (person.rater for person in people):
        if (found := known.get(rater)) is None or not found[0] or found[0] != stamps.get(rater):
            touches = tallies.latest(rater, tasks, RECENT)
            active = next((touch.created_at for touch in touches if not touch.imported), None)
            imported = any(touch.imported for touch in touches)
            recent = _Recent(tallies.last_own_label(rater, tasks), active, pace(touches), imported)
            found = known[rater] = stamps.get(rater), recent
        yield found[1]


def _part(invited: bool, revoked_at: float | None, recent: _Recent) -> Part:
    if invited or (recent.labelled_at or 0) > (revoked_at or 0):
        return "labeller"
    if revoked_at:
        return "revoked"
    return "imported" if recent.any_imported else "reviewer"


def plan_progress(project: Project, members: Sequence[Member]) -> Progress:
    """Labels beyond a row's quota are no progress. Anyone's count towards a quota, as they do in the queue."""
    team = [member.annotator.rater for member in members if member.part == "labeller"]
    with project.db.read():
        plan, rows = project.settings.get(LabellingPlan), project.rows.count()
        shared, quota = plan.shared_rows(rows), plan.people_per_row or 0
        coverage = project.tallies.coverage(needed_labels(project.tasks.all()), team, shared)
    done = sum(c.rows * (c.by_team if c.shared else min(c.by_team + c.by_others, quota)) for c in coverage)
    most = min(quota, len(team))
    spared = sum(c.rows * (most - min(max(quota - c.by_others, 0), most)) for c in coverage if not c.shared)
    split = math.ceil(((rows - shared) * most - spared) / len(team)) if team else 0
    return Progress(done, shared * len(team) + (rows - shared) * quota, len(team), shared + split)


def contribution(project: Project, person: Annotator) -> Contribution:
    effort, tasks = project.tallies, project.tasks.all()
    labels = [effort.count(person.rater, task.id, "label") for task in tasks]
    decisions = [effort.count(person.rater, task.id, "adjudication") for task in tasks]
    return Contribution(
        labels=sum(standing for standing, _ in labels),
        decisions=sum(standing for standing, _ in decisions),
        earlier_revisions=sum(revisions - standing for standing, revisions in labels + decisions),
    )


def delete_member(project: Project, person: Annotator) -> None:
    """Removes the person with all their labels and decisions, their files, and their invite."""
    with deleting(project.db):
        revoke_invite(project, person.name)
        project.annotators.delete(person)
    remove_stale_views(project, person)
