"""Storing what an annotator did at the screen. An entry may arrive late, or twice, and after its tasks changed."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field, FiniteFloat, ValidationError

from calibrant.annotation.labels import handouts_of, is_done, needed_labels, own_labels
from calibrant.errors import explain
from calibrant.models import Annotator, Frozen, Rating
from calibrant.models.labelling import Handout
from calibrant.models.notes import Note, Reading
from calibrant.names import quote
from calibrant.store import Project
from calibrant.tasks import Task
from calibrant.tasks.base import BaseKind

LONGEST_TEXT = 100_000

Key = Annotated[int, Field(ge=0, lt=2**63)]
Words = Annotated[str, Field(max_length=LONGEST_TEXT)]


class Given(Frozen):
    """An answer, and its task as the screen showed it."""

    task: Key
    kind: str
    guidelines_version: Key
    value: int | FiniteFloat | list[int] | Words | None
    """The stored form, read as JSON: outcomes go by id, so that a rename does no harm. None takes a label back."""
    said: str = ""
    """The question and the answer in words, to tell the annotator if it no longer fits."""


class Written(Frozen):
    """A note, as its latest edit left it. An empty text removes it."""

    key: str = Field(max_length=100)
    text: Words
    cell: Words | None = None
    turn: Key | None = None
    stamp: FiniteFloat


class Entry(Frozen):
    """A field that is None stays as it was."""

    key: str = Field(max_length=100)
    row: Key
    at: FiniteFloat
    """By the browser's clock, which only orders the browser's own entries."""
    answers: tuple[Given, ...] = ()
    comment: Words | None = None
    note: Written | None = None
    read: bool = False
    skipped: bool | None = None
    flagged: bool | None = None
    seconds: FiniteFloat | None = Field(default=None, ge=0)


@dataclass
class Receipt:
    refusals: dict[str, str] = field(default_factory=dict)
    """By entry: what could not be stored as given, and why."""
    rows_done: int = 0
    """The change in the number of rows that the person has labelled."""
    rows_closed: int = 0
    """The same, with skipped rows."""
    closed: list[int] = field(default_factory=list)
    """Those of the entries' rows that are out of the person's queue."""
    reopened: bool = False
    """A row went back into the queue."""


def record_entries(project: Project, person: Annotator, entries: Sequence[Entry], reading: bool = False) -> Receipt:
    """All or nothing. Nothing is stored twice. For someone who is only `reading`, a row is done once it is read."""
    if not entries:
        return Receipt()
    with project.db.write():
        ledger = _Ledger(project, person, {entry.row for entry in entries}, reading)
        for entry in entries:
            ledger.enter(entry)
        return ledger.close()


class _Ledger:
    def __init__(self, project: Project, person: Annotator, rows: set[int], reading: bool) -> None:
        self.project, self.person, self.reading = project, person, reading
        self.tasks = {task.id: task for task in project.tasks.all()}
        self.needed = needed_labels(list(self.tasks.values()))
        self.labels = own_labels(project, person, rows)
        self.handouts = handouts_of(project, person, rows)
        self.before = self._states()
        self.new: list[Rating] = []
        self.notes: list[Note] = []
        self.read: list[Reading] = []
        self.receipt = Receipt()

    def enter(self, entry: Entry) -> None:
        if entry.row not in self.handouts:
            self._refuse(entry, entry.answers, "the row is not among yours any more")
            return
        self.handouts[entry.row] = handout = _updated(self.handouts[entry.row], entry)
        rater, now = self.person.rater, time.time()
        if note := entry.note:
            said = Note(f"{rater}:{note.key}", entry.row, rater, note.text.strip(), note.cell, note.turn)
            self.notes.append(said._replace(draw=handout.draw, written_at=now, stamp=note.stamp))
        if entry.read:
            self.read.append(Reading(entry.row, rater, handout.draw, now))
        for given in entry.answers:
            if given.task in self.tasks:
                self.new.append(self._label(entry, given))
            else:
                self._refuse(entry, [given], "the task was deleted")

    def close(self) -> Receipt:
        self.project.ratings.add(self.new)
        self.project.notes.write(self.notes)
        self.project.readings.add(self.read)
        self.project.handouts.save(self.handouts.values())
        self.labels = own_labels(self.project, self.person, self.handouts)
        states = self._states()
        # At once: a label beside its own hold counts as two, and would push the row out of someone else's hand.
        self.receipt.closed = [row for row, (_, closed) in states.items() if closed]
        self.project.handouts.release(self.person.rater, self.receipt.closed)
        for row, (done, closed) in states.items():
            was_done, was_closed = self.before[row]
            self.receipt.rows_done += done - was_done
            self.receipt.rows_closed += closed - was_closed
            self.receipt.reopened |= was_closed and not closed
        return self.receipt

    def _label(self, entry: Entry, given: Given) -> Rating:
        """An answer that no longer fits is kept in the history as a failure, which supersedes no label."""
        handout, earlier = self.handouts[entry.row], self.labels[entry.row].get(given.task)
        label = Rating(
            entry.row,
            given.task,
            self.person.rater,
            None,
            reason=handout.comment or None,
            draw=earlier.draw if earlier else handout.draw,
            seconds=entry.seconds,
            key=f"{self.person.rater}:{entry.key}:{given.task}",
            guidelines_version=given.guidelines_version,
        )
        if given.value is not None:
            label.value = _stored_form(self.tasks[given.task], given)
            if label.value is None:
                label.error = self._refuse(entry, [given], "the task has changed, and this answer no longer fits it")
        return label

    def _refuse(self, entry: Entry, answers: Sequence[Given], cause: str) -> str:
        said = ", ".join(quote(given.said, limit=LONGEST_TEXT) for given in answers) or "A skip, flag or comment"
        message = f"{said} was not stored as a label: {cause}."
        if entry.note and not answers:
            message = f"The note {quote(entry.note.text, limit=LONGEST_TEXT)} was not stored: {cause}."
        self.receipt.refusals[entry.key] = f"{self.receipt.refusals.get(entry.key, '')} {message}".strip()
        return message

    def _states(self) -> dict[int, tuple[bool, bool]]:
        """For each row: whether it is labelled, and whether it is out of the person's queue."""
        states = {}
        read = self.project.readings.among(self.person.rater, self.handouts) if self.reading else ()
        for row, handout in self.handouts.items():
            done = is_done([task for task, label in self.labels[row].items() if label.value], self.needed)
            done = row in read if self.reading else done
            states[row] = done, done or handout.skipped
        return states


def _updated(handout: Handout, entry: Entry) -> Handout:
    if entry.comment is not None:
        handout = handout._replace(comment=entry.comment.strip())
    if entry.skipped is not None:
        handout = handout._replace(skipped=entry.skipped)
    if entry.flagged is not None:
        handout = handout._replace(flagged_at=(handout.flagged_at or time.time()) if entry.flagged else None)
    return handout


def _stored_form(task: Task, given: Given) -> str | None:
    """None unless the answer comes back the same through the task's own parser."""
    if given.kind != task.kind.type:
        return None
    kind: BaseKind = task.kind
    try:
        answer = task.parse(kind.to_cell(kind.decode(json.dumps(given.value))))
    except (ValueError, TypeError, OverflowError, StopIteration):
        return None
    value = None if answer is None else task.encode(answer)
    return value if value and json.loads(value) == given.value else None


def read_entries(outbox: Sequence[dict[str, Any]]) -> tuple[list[Entry], dict[str, str]]:
    """With a refusal by key for each damaged one, which must not block those behind it."""
    entries, refusals = [], {}
    for sent in outbox:
        try:
            entries.append(Entry.model_validate(sent))
        except ValidationError as error:
            refusals[str(sent.get("key"))] = (
                f"An entry in this browser is damaged, and was not stored. {explain(error)}"
            )
    return entries, refusals
