"""One annotator at work: which rows come next, and how far along they are."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from calibrant.annotation.entries import Entry, Receipt, record_entries
from calibrant.annotation.labels import needed_labels
from calibrant.annotation.team import RECENT, pace
from calibrant.models import Annotator, Draw
from calibrant.models.labelling import Plan
from calibrant.store import Project
from calibrant.store.effort import Effort
from calibrant.store.handouts import Handouts
from calibrant.store.label_requests import LabelRequests
from calibrant.store.queue import Queue

AHEAD = 100
"""Rows dealt in advance. They hide the server's delay, and last a while if it is away."""
REQUESTS_AHEAD = 10
HOLD_SECONDS = 300
"""How long rows are kept for someone whose screen has gone quiet."""
RECOUNT_SECONDS = 30
"""A count reads the whole order, so between counts the progress is kept up by arithmetic."""


@dataclass
class Progress:
    done: int = 0
    left: int = 0
    skipped: int = 0
    shared: bool = False
    """Others draw on the same rows, so `left` is an upper bound."""
    seconds_per_row: float | None = None


class Desk:
    """Holds only what saves time. The store has the truth, so a new desk resumes where an old one stopped."""

    def __init__(self, project: Project, person: Annotator) -> None:
        self.project, self.person = project, person
        self.progress = Progress()
        self._start = 0
        self._counted_at: float | None = None
        self._rules: object = None
        self._dealt: dict[int, Draw] = {}

    def record(self, entries: Sequence[Entry]) -> Receipt:
        receipt = record_entries(self.project, self.person, entries)
        self.progress.done += receipt.rows_done
        self.progress.left -= receipt.rows_closed
        self.progress.skipped += receipt.rows_closed - receipt.rows_done
        if receipt.reopened:
            self._counted_at = None
        return receipt

    def return_skipped(self) -> None:
        Handouts(self.project.db).unskip(self.person.rater)
        self._counted_at = None

    def deal(self, on_screen: int | None = None) -> list[int]:
        """The person's next rows, requested ones first. They are held, so that nobody labels them needlessly."""
        tasks = self.project.tasks.all()
        if not tasks:
            return []
        queue = Queue(self.project.db, self.person.rater, needed_labels(tasks), self.project.settings.get(Plan))
        if self._count_is_stale(queue):
            self._recount(queue)
        with self.project.db.write():
            requested = LabelRequests(self.project.db).next_rows(queue.rater, queue.needed, REQUESTS_AHEAD)
            ordinary = queue.next_rows(self._start, self._ahead())
            dealt: dict[int, Draw] = requested | {row: "random" for row in ordinary if row not in requested}
            new = {row: draw for row, draw in dealt.items() if self._dealt.get(row) != draw}
            Handouts(self.project.db).give(queue.rater, new)
            held = set(dealt if self.progress.shared else requested)
            if on_screen is not None and queue.is_holding(on_screen):
                held.add(on_screen)
            queue.hold(held, HOLD_SECONDS)
        self._dealt = dealt
        return list(dealt)

    def _ahead(self) -> int:
        """Where people share the rows, each holds a small part of what is left, so that all have work to the end."""
        return min(AHEAD, max(2, self.progress.left // 20)) if self.progress.shared else AHEAD

    def _count_is_stale(self, queue: Queue) -> bool:
        return (
            self._counted_at is None
            or time.monotonic() - self._counted_at > RECOUNT_SECONDS
            or self._rules != (queue.needed, queue.plan)
            or self.progress.left <= 0
            or len(self._dealt) < min(self._ahead(), self.progress.left)
        )

    def _recount(self, queue: Queue) -> None:
        db, rater = self.project.db, self.person.rater
        requests, effort = LabelRequests(db), Effort(db)
        with db.read():
            opening = queue.opening()
            requested = requests.open_to(rater, queue.needed)
            self.progress = Progress(
                done=effort.rows_done(queue.needed, rater).total(),
                left=opening.rows + len(requested) - queue.count_open(requested),
                skipped=sum(mark.skipped for mark in Handouts(db).marked(rater)),
                shared=queue.plan.people_per_row is not None,
                seconds_per_row=pace(effort.latest(rater, queue.needed[0], RECENT)),
            )
        requests.absorb(before=opening.start)
        self._start, self._counted_at, self._rules = opening.start, time.monotonic(), (queue.needed, queue.plan)
