"""Rows that people are asked to label ahead of the ordinary queue."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, case, delete, func, or_, select, update

from calibrant.models import Draw, Population
from calibrant.store.changes import REDRAWN, WITHDRAWN
from calibrant.store.database import Part, batches, insert_many
from calibrant.store.queue import Needed, held_by_others, labelled_by, people_on, skipped_by
from calibrant.store.tables.core import exposures, ratings, rows
from calibrant.store.tables.labelling import label_requests as asked
from calibrant.store.tables.notes import notes_seen


class LabelRequests(Part):
    def add(self, keys: Sequence[int], draw: Draw, people: int) -> int:
        """Rows that were asked for before keep their place and their draw. Targeted ones may now want more people."""
        with self.db.write() as connection:
            known = set(connection.scalars(select(asked.c.row)))
            new = [key for key in dict.fromkeys(keys) if key not in known]
            insert_many(connection, asked, ["row", "draw", "people"], ((key, draw, people) for key in new))
            for batch in batches(known.intersection(keys) if draw == "targeted" and people > 1 else ()):
                fewer = update(asked).where(asked.c.row.in_(batch), asked.c.draw == draw, asked.c.people < people)
                connection.execute(fewer.values(people=people))
        return len(new)

    def put_first(self, keys: Sequence[int]) -> None:
        """In this order, and ahead of all else that was asked for: someone waits for a small sample to be done."""
        places = {key: place for place, key in enumerate(keys)}
        columns = ["row", "draw", "people"]
        with self.db.write() as connection:
            now = connection.execute(select(*(asked.c[name] for name in columns)).order_by(asked.c.id)).all()
            wanted = sorted(now, key=lambda request: places.get(request.row, len(places)))
            if wanted != now:
                connection.execute(delete(asked))
                insert_many(connection, asked, columns, map(tuple, wanted))

    def withdraw(self, keys: Iterable[int]) -> None:
        topics = asked.name, WITHDRAWN
        with self.db.write() as connection:
            for batch in batches(keys):
                connection.execute(delete(asked).where(asked.c.row.in_(batch)).execution_options(topics=topics))

    def rows(self, population: Population, draw: Draw | None, short_of: Needed | None = None) -> list[int]:
        """In the order of asking; with `short_of`, only those that still lack labels."""
        query = _asked_rows(rows.c.population == population).order_by(asked.c.id)
        if draw is not None:
            query = query.where(asked.c.draw == draw)
        if short_of is not None:
            query = query.where(or_(*(_labels_that_do(tasks) < asked.c.people for tasks in short_of)))
        with self.db.read() as connection:
            return list(connection.scalars(query))

    def next_rows(self, rater: int, needed: Needed, limit: int) -> dict[int, Draw]:
        query = _open_to(rater, needed, held_by_others(rater, asked.c.row)).order_by(asked.c.id).limit(limit)
        with self.db.read() as connection:
            return {record.row: record.draw for record in connection.execute(query)}

    def open_to(self, rater: int, needed: Needed) -> list[int]:
        with self.db.read() as connection:
            return list(connection.scalars(_open_to(rater, needed, 0).order_by(asked.c.id)))

    def absorb(self, before: int) -> None:
        """Counts as random the blind labels on targeted rows that the random order has reached by now.

        The order would have drawn these rows anyway, and without them the random sample would lack just the hard ones.
        """
        reached = _asked_rows(rows.c.population == "dataset", rows.c.shuffle < before)
        early = [ratings.c.row.in_(reached), ratings.c.draw == "targeted", ratings.c.role == "label", ratings.c.blind]
        with self.db.read() as connection:
            if not connection.scalar(select(select(1).where(*early).exists())):
                return
        with self.db.write() as connection:
            connection.execute(update(ratings).where(*early).values(draw="random").execution_options(topics=[REDRAWN]))


def _asked_rows(*conditions: ColumnElement[bool]) -> Select[Any]:
    """Not a join, which SQLite would start from the far larger table."""
    return select(asked.c.row).where(select(1).where(rows.c.id == asked.c.row, *conditions).exists())


def _labels(tasks: Sequence[int], counts: ColumnElement[bool]) -> ColumnElement[int]:
    if not tasks:
        return people_on(asked.c.row, tasks)
    given = [ratings.c.role + "" == "label", counts, ratings.c.value.is_not(None)]
    people = select(func.count(ratings.c.rater.distinct())).correlate(asked)
    return people.where(ratings.c.row == asked.c.row, ratings.c.task.in_(tasks), *given).scalar_subquery()


def _labels_that_do(tasks: Sequence[int]) -> ColumnElement[int]:
    """A random sample must lose no row, so there a label that is not blind is better than none."""
    return _labels(tasks, ratings.c.current_blind | (ratings.c.current & (asked.c.draw == "random")))


def _open_to(rater: int, needed: Needed, held: Any) -> Select[Any]:
    """A row that has its labels, but not blind ones, stays open to those who have seen no answer on it."""
    exposed: ColumnElement[bool] = select(1).where(exposures.c.row == asked.c.row, exposures.c.rater == rater).exists()
    exposed |= select(1).where(notes_seen.c.row == asked.c.row, notes_seen.c.rater == rater).exists()
    wanted = []
    for tasks in needed:
        has = case((exposed, _labels_that_do(tasks)), else_=_labels(tasks, ratings.c.current_blind))
        wanted.append((has + held < asked.c.people) & ~labelled_by(rater, asked.c.row, tasks))
    return select(asked.c.row, asked.c.draw).where(or_(*wanted), ~skipped_by(rater, asked.c.row))
