"""Settling rows. A decision is stored as the row's adjudicated answer, and the labels stay."""

from collections.abc import Iterable
from dataclasses import dataclass

from calibrant.models import Annotator, Judge, Rating, Row
from calibrant.store import Project
from calibrant.store.handouts import Handouts
from calibrant.store.referrals import Referrals
from calibrant.tasks import Answer, Task


@dataclass(frozen=True)
class Opinion:
    person: Annotator
    label: Rating
    before: Rating | None
    """Their blind label, where they changed it after seeing other answers."""


@dataclass(frozen=True)
class Case:
    """What a reviewer may be shown about one task on one row."""

    row: Row
    opinions: list[Opinion]
    flags: list[tuple[Annotator, str]]
    note: str | None
    """Why the row was sent to Review, if it was."""
    decision: Rating | None
    answers: list[tuple[Judge, Rating]]


def send_to_review(project: Project, task: Task, rows: Iterable[int], note: str = "") -> int:
    return Referrals(project.db).add(task.id, rows, note)


def open_case(project: Project, task: Task, row: int) -> Case:
    with project.db.read():
        people = {person.rater: person for person in project.annotators.all()}
        judges = {judge.version.answers_under.get(task.id): judge for judge in project.judges.all()}
        ratings = project.ratings.of_rows([row], task=task.id)
        flags = [mark for mark in Handouts(project.db).marked() if mark.row == row and mark.flagged_at]
        referral = Referrals(project.db).of(task.id).get(row)
        (cells,) = project.rows.get([row])
    standing = [rating for rating in ratings if rating.current and rating.value is not None]
    blind = {rating.rater: rating for rating in ratings if rating.role == "label" and rating.current_blind}
    return Case(
        row=cells,
        opinions=[
            Opinion(people[label.rater], label, _if_changed(blind.get(label.rater), label))
            for label in standing
            if label.role == "label"
        ],
        flags=[(people[flag.rater], flag.comment) for flag in flags],
        note=referral.note if referral else None,
        decision=next((rating for rating in standing if rating.role == "adjudication"), None),
        answers=[(judges[r.version], r) for r in standing if r.role == "answer" and r.version in judges],
    )


def _if_changed(blind: Rating | None, label: Rating) -> Rating | None:
    return blind if blind and blind.value not in (None, label.value) else None


def settle(project: Project, reviewer: Annotator, task: Task, row: int, answer: Answer | None, why: str = "") -> None:
    """An answer of None takes the decision back. The store knows whether the reviewer saw a judge's answer first."""
    decision = Rating(
        row,
        task.id,
        reviewer.rater,
        None if answer is None else task.encode(answer),
        role="adjudication",
        reason=why.strip() or None,
        draw="targeted",
        guidelines_version=task.guidelines_version,
    )
    project.ratings.add([decision])


def dismiss(project: Project, task: Task, row: int) -> None:
    """Clears a row's flags and its referral, without a decision."""
    handouts = Handouts(project.db)
    with project.db.write():
        handouts.save(mark._replace(flagged_at=None) for mark in handouts.marked() if mark.row == row)
        Referrals(project.db).remove(task.id, [row])
