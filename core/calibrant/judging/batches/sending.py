"""Hands batches to the provider, and never one twice. The intent is stored first, and a doubt is waited out."""

import time
from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from calibrant.llm.batches.desk import Desk, DeskError, Standing, Undecided
from calibrant.models.batches import Batch, Order
from calibrant.store import Project

SETTLING = 120.0
"""Seconds for a request whose sender has gone to show in the provider's list."""
LONGEST_SENDING = 3600.0
UNDECIDED = (
    "Sending it was cut short, and the provider has a batch of the same size. Only its results can tell whether that "
    "is this one, so nothing is sent again until it has ended."
)
UNLISTED = "Sending it was cut short. If the provider still does not list it in two minutes, it is sent again."
OTHER_KEY = (
    "It was sent with another key or address, and this one does not find it. Use that one again, or cancel the batch "
    "to ask about its rows anew."
)


@dataclass
class Parcel:
    """The requests that go as one batch."""

    batch: Batch
    lines: list[bytes] = field(default_factory=list)
    size: int = 0
    """In bytes."""
    worst: dict[int, float] = field(default_factory=dict)
    """The most that each request can cost."""
    betas: set[str] = field(default_factory=set)
    turned_away: float | None = None
    """The worst case of the request that the budget had no room for."""

    def add(self, request: int, line: bytes, worst: float, betas: Collection[str], form: dict[str, Any]) -> None:
        self.lines.append(line)
        self.betas.update(betas)
        self.size, self.worst[request] = self.size + len(line), worst
        self.batch.cost, self.batch.form = self.batch.cost + worst, form


def part_of(planned: Batch, **changes: object) -> Batch:
    kept = {name: getattr(planned, name) for name in ("version", "order", "account", "second_try", "form")}
    return Batch.model_validate(kept | changes)


def of_order(project: Project, order: Order) -> Sequence[Batch]:
    return [batch for batch in project.batches.all() if batch.order.name == order.name]


def budget_left(project: Project, order: Order) -> float:
    spent = sum(batch.cost for batch in of_order(project, order))
    return float("inf") if order.budget is None else order.budget - spent


def send(project: Project, desk: Desk, planned: Batch, parcel: Parcel) -> None:
    """Nothing goes if any of its requests no longer waits, as when another server has taken over during the upload."""
    batch, store = parcel.batch, project.batches
    with desk.speaking():
        batch.trace = desk.prepare(batch, parcel.lines)
    batch.stage, batch.size, batch.key_mark = "sending", len(parcel.lines), desk.key_mark
    batch.sent_at, batch.lost_at = time.time(), time.time() + LONGEST_SENDING
    if not _store_intent(project, planned, parcel):
        tidy(desk, batch)
        return
    try:
        with desk.speaking():
            batch.remote, batch.stage = desk.create(batch, parcel.lines, parcel.betas), "sent"
    except DeskError as error:
        if error.refused:
            take_back(project, desk, batch)
        raise
    store.save(batch)


def _store_intent(project: Project, planned: Batch, parcel: Parcel) -> bool:
    batch, store = parcel.batch, project.batches
    with project.db.write():
        if not (waiting := set(store.requests(planned))).issuperset(parcel.worst):
            return False
        now = next(one for one in store.all() if one.id == planned.id)
        batch.version, batch.stop_asked = now.version, now.stop_asked
        store.add(batch)
        store.move(planned, batch, parcel.worst)
        if waiting.issubset(parcel.worst):
            store.end(planned)
        elif planned.note:
            store.save(planned.model_copy(update={"note": None}))
    return True


def find(project: Project, desk: Desk, batch: Batch) -> None:
    """For a batch whose sender did not live to record how it went."""
    others: Collection[str | None] = {one.remote for one in project.batches.all()}
    try:
        with desk.speaking():
            batch.remote, batch.note = desk.find(batch, others), None
    except Undecided:
        batch.note = UNDECIDED
    if batch.remote:
        batch.stage = "sent"
    elif batch.note is None and batch.key_mark != desk.key_mark and not batch.stop_asked:
        batch.note = OTHER_KEY
    elif batch.note is None:
        batch.lost_at, batch.note = min(batch.lost_at, time.time() + SETTLING), UNLISTED
        if time.time() >= batch.lost_at:
            take_back(project, desk, batch)
    project.batches.save(batch)


def take_back(project: Project, desk: Desk, batch: Batch) -> None:
    """The provider has run none of it, so it is as if it had never been sent."""
    sent = batch.model_copy()
    batch.stage, batch.cost, batch.remote, batch.trace, batch.note = "planned", 0.0, None, None, None
    project.batches.save(batch)
    tidy(desk, sent)


def tidy(desk: Desk, batch: Batch) -> None:
    with suppress(DeskError), desk.speaking():  # the provider lets them expire in any case
        desk.tidy(batch)


def look(project: Project, desk: Desk, batch: Batch) -> Standing:
    """Cancels it, if that has been asked for."""
    with desk.speaking():
        standing = desk.standing(batch.remote or "")
    if batch.stop_asked and not (standing.ended or standing.stopping):
        with suppress(DeskError), desk.speaking():  # it may have just ended; if not, the next look asks again
            desk.cancel(batch.remote or "")
            standing = desk.standing(batch.remote or "")
    if (batch.done, batch.note) != (standing.done, None):
        batch.done, batch.note = standing.done, None
        project.batches.save(batch)
    return standing


def note_refusal(project: Project, versions: Collection[int], note: str) -> None:
    for batch in project.batches.open(versions):
        if batch.stage == "planned":
            batch.note, batch.sent_at = note, time.time()
            project.batches.save(batch)


def abandon(project: Project, desk: Desk, batch: Batch) -> None:
    with closing(desk):
        if batch.stage == "sending":
            find(project, desk, batch)
        if batch.stage == "sent" and look(project, desk, batch).ended:
            tidy(desk, batch)
            project.batches.end(batch)


def forget_if_stale(project: Project, batch: Batch) -> None:
    """For an abandoned one. After a day the provider has ended it, even if there was no key to tell it to."""
    if batch.stage == "planned" or (batch.stage != "ended" and time.time() > batch.sent_at + 2 * 86_400):
        project.batches.end(batch)
