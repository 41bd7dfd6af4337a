"""The ordinary queue: the data set's rows in their seeded random order."""

import time
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, delete, func, insert, or_, select

from calibrant.models.labelling import Plan
from calibrant.store.database import Database, Part, batches
from calibrant.store.queue_terms import Needed, held_by_others, labelled_by, people_on, skipped_by
from calibrant.store.rows import Rows
from calibrant.store.tables.core import rows
from calibrant.store.tables.labelling import holds

IN_DATASET = rows.c.population == "dataset"
END = 2**62
"""A place after every row's."""


class Opening(NamedTuple):
    rows: int
    start: int
    """The place of the first of them."""


class Queue(Part):
    """One person's view of the queue. A row is open to them while they lack a label that the plan still wants."""

    def __init__(self, db: Database, rater: int, needed: Needed, plan: Plan) -> None:
        super().__init__(db)
        self.rater, self.needed, self.plan = rater, needed, plan
        self.shared_until = self._place_after_shared_rows()

    def opening(self) -> Opening:
        """Counts rows that others hold too, as those may come back. Reads the whole order."""
        query = select(func.count(), func.min(rows.c.shuffle)).where(IN_DATASET, *self._open(counting_holds=False))
        with self.db.read() as connection:
            count, start = connection.execute(query).one()
        return Opening(count, END if start is None else start)

    def count_open(self, keys: Collection[int]) -> int:
        query = select(func.count()).where(rows.c.population + "" == "dataset", *self._open(counting_holds=False))
        with self.db.read() as connection:
            return sum(connection.scalar(query.where(rows.c.id.in_(batch))) or 0 for batch in batches(keys))

    def next_rows(self, start: int, limit: int) -> list[int]:
        query = select(rows.c.id).where(IN_DATASET, rows.c.shuffle >= start, *self._open(counting_holds=True))
        with self.db.read() as connection:
            return list(connection.scalars(query.order_by(rows.c.shuffle).limit(limit)))

    def is_holding(self, key: int) -> bool:
        """True only until the person is done with the row."""
        done = and_(*(labelled_by(self.rater, holds.c.row, tasks) for tasks in self.needed))
        query = select(holds.c.row).where(holds.c.row == key, holds.c.rater == self.rater)
        with self.db.read() as connection:
            return connection.scalar(query.where(~done, ~skipped_by(self.rater, holds.c.row))) is not None

    def hold(self, keys: Collection[int], seconds: float) -> None:
        """Keeps these rows for the person, and frees all their others."""
        until = time.time() + seconds
        with self.db.write() as connection:
            connection.execute(delete(holds).where(holds.c.rater == self.rater))
            if keys:
                connection.execute(insert(holds), [{"row": key, "rater": self.rater, "until": until} for key in keys])

    def _open(self, counting_holds: bool) -> list[ColumnElement[bool]]:
        held: Any = held_by_others(self.rater, rows.c.id) if counting_holds else 0
        wanted = []
        for tasks in self.needed:
            lacking = ~labelled_by(self.rater, rows.c.id, tasks)
            if (quota := self.plan.people_per_row) is not None:
                lacking &= (rows.c.shuffle < self.shared_until) | (people_on(rows.c.id, tasks) + held < quota)
            wanted.append(lacking)
        return [or_(*wanted), ~skipped_by(self.rater, rows.c.id)]

    def _place_after_shared_rows(self) -> int:
        if self.plan.people_per_row is None:
            return END
        order = select(rows.c.shuffle).where(IN_DATASET).order_by(rows.c.shuffle).limit(1)
        with self.db.read() as connection:
            place = connection.scalar(order.offset(self.plan.shared_rows(Rows(self.db).count())))
        return END if place is None else place
