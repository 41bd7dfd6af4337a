"""One annotator at work: which rows come next, and how far along they are."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from threading import Lock
from weakref import WeakKeyDictionary

from calibrant.annotation.entries import Entry, Receipt, record_entries
from calibrant.annotation.labels import needed_labels
from calibrant.annotation.requests import waiting_rows
from calibrant.annotation.team import RECENT, pace
from calibrant.models import Annotator, Draw
from calibrant.store import Project
from calibrant.store.changes import Depends
from calibrant.store.queue import END, Opening, Queue
from calibrant.tasks import Task

AHEAD = 100
"""Rows dealt in advance. They hide the server's delay, and last a while if it is away."""
NEARLY_FULL = 0.9
"""The share of those down to which someone who keeps labelling is dealt no more: a deal costs more than a save."""
REQUESTS_HELD = 10
HOLD_SECONDS = 300
"""How long rows are kept for someone whose screen has gone quiet."""
RECOUNT_SECONDS = 30
"""A count reads the whole order, so between counts the progress is kept up by arithmetic."""
BUSY_RECOUNT_SECONDS = 600
"""The same while labels keep coming, whose acknowledgement would wait for the count."""

_in_line: WeakKeyDictionary[Project, Lock] = WeakKeyDictionary()
"""People who arrive together find the same rows. Those who lose take turns, or each round would serve only one."""


@dataclass
class Progress:
    done: int = 0
    left: int = 0
    skipped: int = 0
    shared: bool = False
    """Others draw on the same rows, so `left` is an upper bound."""
    seconds_per_row: float | None = None


@dataclass
class Hand:
    """The rows that were last dealt."""

    draws: dict[int, Draw] = field(default_factory=dict)
    """In the order of labelling."""
    spare: set[int] = field(default_factory=set)
    """Those that are not held, so that others may take them. They are for when the server is away."""
    requested: list[int] = field(default_factory=list)
    requested_elsewhere: int = 0
    """Requested rows that still lack a label, and are not in this hand."""
    dealt_at: float = field(default_factory=time.monotonic)
    revision: dict[str, str] = field(default_factory=dict)
    """Of the rows, tasks, requests and plan by which it was dealt."""


class LabellingSession:
    """Holds only what saves time. The store has the truth, so a new desk resumes where an old one stopped."""

    def __init__(self, project: Project, person: Annotator, only_reading: bool = False) -> None:
        self.project, self.person, self.only_reading = project, person, only_reading
        self.progress = Progress()
        self.hand = Hand()
        self._opening = Opening(0, END, [])
        self._requested: set[int] = set()
        self._counted_at: float | None = None
        self._moved_at = 0.0
        self._busy = False
        self._queue: Queue | None = None

    @property
    def tasks(self) -> list[Task]:
        """Those that are asked. With none, rows are read, and notes written."""
        return [] if self.only_reading else self.project.tasks.all()

    def record(self, entries: Sequence[Entry]) -> Receipt:
        counted_at, self._counted_at = self._counted_at, None  # a write that fails at its end may have been stored
        receipt = record_entries(self.project, self.person, entries, reading=not self.tasks)
        self._busy = bool(entries)
        for row in receipt.closed:
            self.hand.draws.pop(row, None)
        self.progress.done += receipt.rows_done
        self.progress.left -= receipt.rows_closed
        self.progress.skipped += receipt.rows_closed - receipt.rows_done
        self._counted_at = None if receipt.reopened else counted_at
        return receipt

    def return_skipped(self) -> None:
        self.project.handouts.unskip(self.person.rater)
        self._counted_at = None

    def deal(self, on_screen: int | None = None) -> list[int]:
        """The person's next rows, requested ones first. They are held, so that nobody labels them needlessly."""
        with self.project.db.read():
            revision = self.project.settings.revision(Depends())
            if revision == self.hand.revision and self._hand_lasts(on_screen):
                return list(self.hand.draws)
            queue = self.project.queue(self.person.rater, needed_labels(self.tasks))
        if self._queue is None or self._queue.terms != queue.terms:
            self._queue, self._counted_at = queue, None
        queue = self._queue
        self._count(queue)
        hand = self._try_to_deal(queue, on_screen)
        while hand is None:
            with _in_line.setdefault(self.project, Lock()):
                hand = self._try_to_deal(queue, on_screen)
        with self.project.db.read():
            waiting = {*waiting_rows(self.project, "dataset"), *waiting_rows(self.project, "logs")}
        hand.requested_elsewhere = 0 if self.only_reading else len(waiting.difference(hand.requested))
        self.hand, hand.revision = hand, revision
        return [row for row in hand.draws if row not in hand.spare]

    def _hand_lasts(self, on_screen: int | None) -> bool:
        """It is nearly full, and nothing that others label can take a row out of it, or put one ahead of it."""
        hand = self.hand
        return (
            self._busy
            and self._counted_at is not None
            and self._opening.few is None
            and not (hand.spare or hand.requested or hand.requested_elsewhere)
            and (on_screen is None or on_screen in hand.draws)
            and len(hand.draws) > NEARLY_FULL * AHEAD
            and time.monotonic() - hand.dealt_at < RECOUNT_SECONDS
        )

    def _try_to_deal(self, queue: Queue, on_screen: int | None) -> Hand | None:
        """On SQLite everyone's saves wait for a write, so rows are looked for before it, and only checked inside it."""
        found = queue.next_rows(self._opening, AHEAD)
        if len(found) < AHEAD and self._opening.few is None:  # the end has come into sight since the last count
            self._recount(queue, self._requested)
        with self.project.db.write(unseen=True, in_turn=False):
            return self._take(queue, found, on_screen)

    def _take(self, queue: Queue, found: list[int], on_screen: int | None) -> Hand | None:
        """None where others have taken too many of the rows since they were found."""
        requested, held = self._requests(queue)
        own = free = ordinary = [row for row in found if row not in requested]
        if self.progress.shared:
            secured = queue.secure(ordinary, self._share())
            free = queue.still_open(ordinary, counting_holds=True)
            own = [row for row in secured if row in free]
            if 2 * len(own) < min(self._share(), len(ordinary)):
                return None
            held |= set(own)
        spare = [row for row in free if row not in own]
        # Each person has the spare rows in an order of their own, so that few are labelled twice while all are cut off.
        random.Random(queue.rater).shuffle(spare)
        draws: dict[int, Draw] = requested | dict.fromkeys(own + spare, "random")
        new = {row: draw for row, draw in draws.items() if self.hand.draws.get(row) != draw}
        self.project.handouts.give(queue.rater, new)
        hand = Hand(draws, {*requested, *spare} - held, list(requested))
        if on_screen is not None and (on_screen in draws or queue.is_holding(on_screen)):
            held.add(on_screen)
        queue.hold(held, HOLD_SECONDS)
        return hand

    def _requests(self, queue: Queue) -> tuple[dict[int, Draw], set[int]]:
        """The requested rows that are open to the person, and those of them to hold."""
        look = partial(self.project.label_requests.next_rows, queue.rater, queue.needed, AHEAD)
        if self.only_reading or not (found := look()):
            return {}, set()
        secured = queue.secure(list(found), REQUESTS_HELD, requested=True)
        requested = look()
        return requested, requested.keys() & secured

    def _share(self) -> int:
        """Where people share the rows, each holds a small part of what is left, so that all have work to the end."""
        return min(AHEAD, max(2, self.progress.left // 20)) if self.progress.shared else AHEAD

    def _count(self, queue: Queue) -> None:
        """Brings the progress up to date, and reads the whole order only if it must."""
        requested = set(() if self.only_reading else self.project.label_requests.open_to(queue.rater, queue.needed))
        few, now = self._opening.few, time.monotonic()
        if (
            self._counted_at is None
            or now - self._counted_at > (BUSY_RECOUNT_SECONDS if self._busy else RECOUNT_SECONDS)
            or (few is None and not requested <= self._requested)
        ):
            self._recount(queue, requested)
        elif few is not None:
            self.progress.left = len(requested.union(queue.still_open(few, counting_holds=False)))
        if now - self._moved_at > RECOUNT_SECONDS:
            self._start_at(queue.moved_on(self._opening))
        self._requested = requested

    def _recount(self, queue: Queue, requested: set[int]) -> None:
        rater, counts = self.person.rater, self.project.tallies
        with self.project.db.read():
            opening = queue.opening(counts.first_undone(queue.needed, rater) if self.tasks else 0)
            also_ordinary = queue.still_open(list(requested), counting_holds=False)
            self.progress = Progress(
                done=counts.rows_done(queue.needed, rater).total()
                if self.tasks
                else self.project.readings.count(rater),
                left=opening.rows + len(requested) - len(also_ordinary),
                skipped=sum(mark.skipped for mark in self.project.handouts.marked(rater)),
                shared=queue.plan.people_per_row is not None,
                seconds_per_row=pace(counts.latest(rater, queue.needed[0], RECENT)),
            )
        self._start_at(opening)
        self._counted_at = time.monotonic()

    def _start_at(self, opening: Opening) -> None:
        self._opening, self._moved_at = opening, time.monotonic()
        if self.tasks:
            self.project.label_requests.absorb(before=opening.start)
