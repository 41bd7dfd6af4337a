"""The ordinary queue: the data set's rows in their seeded random order, and the SQL for who is done with a row."""

import time
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, and_, case, delete, func, or_, select, text

from calibrant.lazy import cached_property
from calibrant.models.labelling import LabellingPlan
from calibrant.store.database import Database, Part, batches
from calibrant.store.portable import upsert
from calibrant.store.rows import Rows
from calibrant.store.tables.core import ratings, rows
from calibrant.store.tables.labelling import STANDING_LABEL, handouts, holds
from calibrant.store.tables.notes import readings

IN_DATASET = rows.c.population == "dataset"
END = 2**62
"""A place after every row's."""
FEW = 1000
LAPSING = 30
"""Seconds before its end from which a hold may have lapsed by another server's clock."""

Needed = Sequence[Sequence[int]]
"""Groups of task ids. A person is done with a row once they have a label in each group.

An empty group asks only that the row be read.
"""


def standing(tasks: Sequence[int], *columns: Any) -> Select[Any]:
    """A query over the labels that stand now."""
    return select(*columns).select_from(ratings).where(text(STANDING_LABEL), ratings.c.task.in_(tasks))


def labelled_by(rater: Any, row: Any, tasks: Sequence[int]) -> ColumnElement[bool]:
    if not tasks:
        return select(1).where(readings.c.row == row, readings.c.rater == rater).exists()
    return standing(tasks, 1).where(ratings.c.row == row, ratings.c.rater == rater).exists()


def people_on(row: Any, tasks: Sequence[int]) -> ColumnElement[int]:
    if not tasks:
        return select(func.count()).where(readings.c.row == row).scalar_subquery()
    # Within one task no person stands twice, and DISTINCT costs a temporary table for each row.
    count = func.count() if len(tasks) == 1 else func.count(ratings.c.rater.distinct())
    return standing(tasks, count).where(ratings.c.row == row).scalar_subquery()


def held_by_others(rater: int, row: Any) -> ColumnElement[int]:
    live = select(func.count()).where(holds.c.row == row, holds.c.rater != rater, holds.c.until > time.time())
    return live.scalar_subquery()


def skipped_by(rater: int, row: Any) -> ColumnElement[bool]:
    return select(1).where(handouts.c.rater == rater, handouts.c.row == row, handouts.c.skipped).exists()


class Opening(NamedTuple):
    rows: int
    start: int
    """The place of the first of them."""
    few: list[int] | None
    """The rows themselves, in order, where they are so few that to find them again means reading the whole order."""


class Queue(Part):
    """One person's view of the queue. A row is open to them while they lack a label that the plan still wants."""

    def __init__(self, db: Database, rater: int, needed: Needed, plan: LabellingPlan) -> None:
        super().__init__(db)
        self.rater, self.needed, self.plan = rater, needed, plan
        with db.read() as connection:
            newest_row = connection.scalar(select(func.max(rows.c.id)).where(IN_DATASET))
        self.terms = needed, plan, newest_row
        """What was counted under other terms no longer holds."""

    def opening(self, after: int) -> Opening:
        """Counts rows that others hold too, as those may come back. Reads the whole order from that place on."""
        is_open = IN_DATASET, *self._open(counting_holds=False)
        with self.db.read() as connection:
            in_order = (
                select(rows.c.id, rows.c.shuffle).where(rows.c.shuffle >= after, *is_open).order_by(rows.c.shuffle)
            )
            first = connection.execute(in_order.limit(FEW + 1)).all()
            start = first[0].shuffle if first else END
            if len(first) <= FEW:
                return Opening(len(first), start, [row.id for row in first])
            count = connection.scalar(select(func.count()).where(rows.c.shuffle >= start, *is_open))
        return Opening(count or 0, start, None)

    def moved_on(self, opening: Opening) -> Opening:
        """With the start brought up to the first row that is still open. Reads no further than that."""
        query = select(rows.c.shuffle).where(IN_DATASET, rows.c.shuffle >= opening.start, *self._open(False))
        with self.db.read() as connection:
            start = connection.scalar(query.order_by(rows.c.shuffle).limit(1))
        return opening._replace(start=END if start is None else start)

    def still_open(self, keys: Sequence[int], counting_holds: bool) -> list[int]:
        """In the order given. Takes time by the number of keys, not by the size of the project."""
        # Adding "" keeps SQLite off the index by population, which it would walk.
        query = select(rows.c.id).where(rows.c.population + "" == "dataset", *self._open(counting_holds))
        with self.db.read() as connection:
            found = {key for batch in batches(keys) for key in connection.scalars(query.where(rows.c.id.in_(batch)))}
        return [key for key in keys if key in found]

    def next_rows(self, opening: Opening, limit: int) -> list[int]:
        """Those that nobody else holds. May read far along the order, so call it outside the write lock."""
        if opening.few is not None:
            return self.still_open(opening.few, counting_holds=True)[:limit]
        query = select(rows.c.id).where(IN_DATASET, rows.c.shuffle >= opening.start, *self._open(counting_holds=True))
        with self.db.read() as connection:
            return list(connection.scalars(query.order_by(rows.c.shuffle).limit(limit)))

    def is_holding(self, key: int) -> bool:
        """True only until the person is done with the row."""
        done = and_(*(labelled_by(self.rater, holds.c.row, tasks) for tasks in self.needed))
        query = select(holds.c.row).where(holds.c.row == key, holds.c.rater == self.rater)
        with self.db.read() as connection:
            return connection.scalar(query.where(~done, ~skipped_by(self.rater, holds.c.row))) is not None

    def secure(self, keys: Sequence[int], most: int, requested: bool = False) -> list[int]:
        """The first `most` of these rows that nobody else is being dealt at this moment.

        Nobody is until this write ends, so what is read of them after this call stays true. Rows that the person holds,
        or that everyone labels, are not competed for.
        """
        lasting = holds.c.row == rows.c.id, holds.c.rater == self.rater, holds.c.until > time.time() + LAPSING
        query = select(rows.c.id).where(rows.c.id.in_(keys), ~select(1).where(*lasting).exists())
        with self.db.write() as connection:
            rationed = query if requested else query.where(rows.c.shuffle >= self._shared_until)
            contested = set(connection.scalars(rationed))
            if wanted := len(contested.intersection(keys[:most])):
                place = case({key: at for at, key in enumerate(keys) if key in contested}, value=rows.c.id)
                first = select(rows.c.id).where(rows.c.id.in_(contested)).order_by(place).limit(wanted)
                contested -= set(connection.scalars(first.with_for_update(skip_locked=True, key_share=True)))
        return [key for key in keys if key not in contested][:most]

    def hold(self, keys: Collection[int], seconds: float) -> None:
        """Keeps these rows for the person, and frees all their others. A nearly new hold is not written again."""
        until, own = time.time() + seconds, holds.c.rater == self.rater
        with self.db.write() as connection:
            connection.execute(delete(holds).where(own, holds.c.row.not_in(keys)))
            fresh = connection.scalars(
                select(holds.c.row).where(own, holds.c.until.between(until - seconds / 10, until))
            )
            if new := [{"row": key, "rater": self.rater, "until": until} for key in sorted({*keys} - {*fresh})]:
                connection.execute(upsert(holds).on_conflict_do_update(["row", "rater"], set_={"until": until}), new)

    def _open(self, counting_holds: bool) -> list[ColumnElement[bool]]:
        held: Any = held_by_others(self.rater, rows.c.id) if counting_holds else 0
        wanted = []
        for tasks in self.needed:
            lacking = ~labelled_by(self.rater, rows.c.id, tasks)
            if (quota := self.plan.people_per_row) is not None:
                lacking &= (rows.c.shuffle < self._shared_until) | (people_on(rows.c.id, tasks) + held < quota)
            wanted.append(lacking)
        return [or_(*wanted), ~skipped_by(self.rater, rows.c.id)]

    @cached_property
    def _shared_until(self) -> int:
        """The place after the rows that everyone labels. Finding it reads the order."""
        if self.plan.people_per_row is None:
            return END
        order = select(rows.c.shuffle).where(IN_DATASET).order_by(rows.c.shuffle).limit(1)
        with self.db.read() as connection:
            place = connection.scalar(order.offset(self.plan.shared_rows(Rows(self.db).count())))
        return END if place is None else place
