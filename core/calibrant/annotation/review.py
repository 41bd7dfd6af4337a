"""Settling rows. A decision is stored as the row's adjudicated answer, and the labels stay."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from calibrant.errors import InputError
from calibrant.models import Annotator, Judge, Rating, Row
from calibrant.models.labelling import Handout
from calibrant.store import Project
from calibrant.store.referrals import Referral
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
    judged: bool
    """`judges_answers` has something to show."""


@dataclass(frozen=True)
class Deed:
    """What one click did to a row, with all that it takes to undo it."""

    row: int
    decision: Rating | None = None
    """None for a dismissal. Without a value, it took a decision back."""
    before: Sequence[Rating] = ()
    flags: Sequence[Handout] = ()
    referral: Referral | None = None


def send_to_review(project: Project, task: Task, rows: Iterable[int], note: str = "") -> int:
    return project.referrals.add(task.id, rows, note)


def open_case(project: Project, reviewer: Annotator, task: Task, row: int) -> Case:
    """Records that the reviewer saw what other people said. The judges' answers are left out."""
    with project.db.read():
        people = {person.rater: person for person in project.annotators.all()}
        judged = bool(_answers(project, task, row))
        ratings = project.ratings.of_rows([row], task=task.id)
        flags = project.handouts.flagged(row)
        referral = project.referrals.of(task.id).get(row)
        (cells,) = project.rows.get([row])
    standing = [rating for rating in ratings if rating.current and rating.value is not None]
    blind = {rating.rater: rating for rating in ratings if rating.role == "label" and rating.current_blind}
    case = Case(
        row=cells,
        opinions=[
            Opinion(people[label.rater], label, _if_changed(blind.get(label.rater), label))
            for label in standing
            if label.role == "label"
        ],
        flags=[(people[flag.rater], flag.comment) for flag in flags],
        note=referral.note if referral else None,
        decision=next((rating for rating in standing if rating.role == "adjudication"), None),
        judged=judged,
    )
    if case.decision or any(opinion.person != reviewer for opinion in case.opinions):
        project.ratings.expose(reviewer.rater, [row], task.id, to_judge=False)
    return case


def judges_answers(project: Project, reviewer: Annotator, task: Task, row: int) -> list[tuple[Judge, Rating]]:
    """Records that the reviewer saw them, after which their decision on the row is not blind."""
    if answers := _answers(project, task, row):
        project.ratings.expose(reviewer.rater, [row], task.id, to_judge=True)
    return answers


def _answers(project: Project, task: Task, row: int) -> list[tuple[Judge, Rating]]:
    judges = {judge.version.answers_under.get(task.id): judge for judge in project.judges.all()}
    standing = (r for r in project.ratings.of_rows([row], task=task.id) if r.current and r.value is not None)
    return [(judges[r.version], r) for r in standing if r.role == "answer" and r.version in judges]


def _if_changed(blind: Rating | None, label: Rating) -> Rating | None:
    return blind if blind and blind.value not in (None, label.value) else None


def settle(project: Project, reviewer: Annotator, task: Task, row: int, answer: Answer | None, why: str = "") -> Deed:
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
    with project.db.write():
        before = _decisions(project, task, row)
        project.ratings.add([decision])
        return Deed(row, _decisions(project, task, row)[-1], before)


def dismiss(project: Project, task: Task, row: int) -> Deed:
    """Clears a row's flags, which belong to no one task, and its referral, without a decision."""
    handouts, referrals = project.handouts, project.referrals
    with project.db.write():
        flags = handouts.flagged(row)
        deed = Deed(row, flags=flags, referral=referrals.of(task.id).get(row))
        handouts.save(mark._replace(flagged_at=None) for mark in flags)
        referrals.remove(task.id, [row])
    return deed


def undo(project: Project, task: Task, deed: Deed) -> None:
    """Puts the row back as it was. An earlier decision returns with its own author, reason and blindness."""
    handouts = project.handouts
    with project.db.write():
        if deed.decision:
            _undo_decision(project, task, deed.decision, deed.before)
        for flag in deed.flags:  # its comment may have changed since
            marks = handouts.of(flag.rater, [deed.row]).values()
            handouts.save([mark._replace(flagged_at=mark.flagged_at or flag.flagged_at) for mark in marks])
        if deed.referral:
            project.referrals.restore(task.id, deed.row, deed.referral)


def _undo_decision(project: Project, task: Task, decision: Rating, before: Sequence[Rating]) -> None:
    def content(rating: Rating) -> tuple[object, ...]:
        return rating.rater, rating.value, rating.created_at  # not its id: an undo stores it again

    if [content(now) for now in _decisions(project, task, decision.row)[-1:]] != [content(decision)]:
        raise InputError("That row has been settled again since, so nothing was undone. It is under Settled.")
    people = {person.rater for person in project.annotators.all()}
    restored = [replace(rating, key=None) for rating in before if rating.rater in people]
    project.ratings.add([replace(decision, value=None, reason=None), *restored])


def _decisions(project: Project, task: Task, row: int) -> list[Rating]:
    """The one that stands, after the last blind one if that is another."""
    found = (rating for rating in project.ratings.of_rows([row], task=task.id) if rating.role == "adjudication")
    return sorted(found, key=lambda rating: rating.current)
