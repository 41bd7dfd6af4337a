"""Ratings of people and judges alike. A change adds a revision, and history stays."""

import json
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import fields
from itertools import count, product
from operator import attrgetter
from typing import Any, NamedTuple

import polars as pl
from sqlalchemy import Connection, TableClause, func, select, update

from calibrant.models import JudgeVersion, Rating, Role
from calibrant.store.changes import topic_of
from calibrant.store.database import Part, batches, insert_many
from calibrant.store.portable import among
from calibrant.store.tables.core import exposures, next_key, ratings, rows, tasks
from calibrant.store.tables.notes import notes_seen
from calibrant.store.transaction import transaction_of

_FIELDS = [field.name for field in fields(Rating)]
_SELECT = select(*(ratings.c[name] for name in _FIELDS)).order_by(ratings.c.id)
RATING_COLUMNS = ["id", "probabilities", *(name for name in _FIELDS if name not in ("id", "probabilities"))]
_values = attrgetter(*RATING_COLUMNS[2:])

ANY_TASK = ratings.c.task.in_(select(tasks.c.id))
"""Always true, but it lets SQLite use the index that starts with the task."""
BY_PEOPLE = ratings.c.role.in_(("label", "adjudication"))


class Standing(NamedTuple):
    """A `Rating`, as far as a judge can learn from it."""

    id: int
    row: int
    rater: int
    role: Role
    value: str
    reason: str | None
    run: str | None
    blind: bool
    created_at: float


class Ratings(Part):
    def add(self, new: Iterable[Rating]) -> int:
        """Stores revisions in order, marks which are now current and blind, and returns how many were new."""
        with self.db.write() as connection:
            return sum(_add(connection, batch) for batch in batches(new))

    def last_key(self) -> int:
        """The newest rating's, or 0. It also tells at once about how many have ever been given."""
        with self.db.read() as connection:
            return connection.scalar(select(func.max(ratings.c.id))) or 0

    def of_rows(self, keys: Iterable[int], *, task: int | None = None, rater: int | None = None) -> list[Rating]:
        """The current and the current blind revisions on these rows, for every judge version, oldest first."""
        query = _narrow(_SELECT.where(ratings.c.current | ratings.c.current_blind), task, rater)
        with self.db.read() as connection:
            return [
                Rating(*record)
                for batch in batches(keys)
                for record in connection.execute(query.where(ratings.c.row.in_(batch)))
            ]

    def revisions_by(self, raters: Collection[int], keys: Collection[int]) -> list[Rating]:
        """All that these raters ever gave on these rows, oldest first."""
        query = _SELECT.where(among(ratings.c.row, keys), (ratings.c.rater + 0).in_(raters))
        with self.db.read() as connection:
            return [Rating(*record) for record in connection.execute(query)]

    def standing(self, task: int) -> list[Standing]:
        """People's latest labels and adjudications, newest first."""
        query = select(*ratings.c[Standing._fields]).where(ratings.c.task == task, ratings.c.current)
        query = query.where(BY_PEOPLE, ratings.c.value.is_not(None))
        kinds = [pl.Int64] * 3 + [pl.String] * 4 + [pl.Boolean, pl.Float64]
        found = self.db.frame(query, dict(zip(Standing._fields, kinds, strict=True)))
        return list(map(Standing._make, found.sort("id", descending=True).iter_rows()))

    def answers_on(self, keys: Iterable[int], version: JudgeVersion, task: int) -> dict[int, str | None]:
        """By row, the stored form of what it now says. None is a failure."""
        # As in `_narrow`; and no rating has the version 0.
        under = ratings.c.version + 0 == version.answers_under.get(task, 0)
        query = select(ratings.c.row, ratings.c.value).where(among(ratings.c.row, keys), under, ratings.c.current)
        found = self.db.frame(_narrow(query, task, version.rater), {"row": pl.Int64, "value": pl.String})
        return dict(found.iter_rows())

    def history(self, *, task: int | None = None, rater: int | None = None, after: int = 0) -> Iterator[Rating]:
        """Every revision, oldest first, with few in memory at a time."""
        query = _narrow(_SELECT, task, rater).limit(5000)
        while True:
            with self.db.read() as connection:
                parts = (connection.execute(query.where(later)).all() for later in ratings_after(connection, after))
                batch = next(filter(None, parts), None)
            if not batch:
                return
            yield from (Rating(*record) for record in batch)
            after = batch[-1].id

    def exposed_before(self, task: int, moment: float) -> set[int]:
        """The rows on which anyone had been shown a judge's answer by then."""
        seen = select(exposures.c.row).filter_by(task=task, to_judge=True).where(exposures.c.created_at < moment)
        with self.db.read() as connection:
            return set(connection.scalars(seen))

    def expose(self, rater: int, keys: Collection[int], task: int, *, to_judge: bool) -> None:
        """Records that a person is being shown others' answers, so that their later labels there are not blind."""
        same = {"rater": rater, "task": task, "to_judge": to_judge}

        def unseen(connection: Connection) -> set[int]:
            seen = select(exposures.c.row).filter_by(**same)
            return set(keys).difference(
                *(connection.scalars(seen.where(exposures.c.row.in_(batch))).all() for batch in batches(keys))
            )

        # Pages call this each time they are drawn, and should not wait behind a writer for nothing.
        with self.db.read() as connection:
            if not unseen(connection):
                return
        with self.db.write() as connection:
            if new := unseen(connection):
                records = ((key, time.time(), *same.values()) for key in new)
                insert_many(connection, exposures, ["row", "created_at", *same], records)


def given_by(rater: int, task: int | None = None, role: Role = "label") -> list[Any]:
    """A person's ratings. It names every column of the index by task, which then also gives their order."""
    of_task = ANY_TASK if task is None else ratings.c.task == task
    return [of_task, ratings.c.role == role, ratings.c.version.is_(None), ratings.c.rater == rater]


def ratings_after(connection: Connection, key: int) -> list[Any]:
    """Conditions that together give the later ratings, in order. A single one would walk through all staged ones."""
    first, last = transaction_of(connection).half_done(connection).unseen.get(ratings.name, (0, 0))
    return [ratings.c.id.between(key + 1, first - 1), ratings.c.id > max(key, last)]


def _narrow(query: Any, task: int | None, rater: int | None) -> Any:
    # Adding 0 keeps SQLite off the index by task, through which it would read all of a task's ratings for each batch.
    return query.where(*(ratings.c[name] + 0 == key for name, key in (("task", task), ("rater", rater)) if key))


def slot_of(rating: Rating) -> tuple:
    """Ratings with equal slots are revisions of one another. A row has one adjudication, whoever made it."""
    return rating.row, rating.task, rating.role, None if rating.role == "adjudication" else rating.rater, rating.version


def _add(connection: Connection, batch: list[Rating]) -> int:
    batch = _without_repeats(connection, batch)
    if not batch:
        return 0
    supersede(connection, work_out(connection, batch, ratings))
    records = map(rating_record, batch, count(next_key(connection, ratings)))
    insert_many(connection, ratings, RATING_COLUMNS, records, set(map(topic_of, batch)))
    return len(batch)


def rating_record(rating: Rating, key: int) -> tuple:
    return key, json.dumps(rating.probabilities, allow_nan=False) if rating.probabilities else None, *_values(rating)


def work_out(connection: Connection, batch: list[Rating], stored: TableClause) -> dict[int, bool]:
    """Completes the ratings, and returns the revisions that they supersede, with whether each stays the blind one."""
    _complete(connection, batch)
    live = _live(connection, batch, stored)
    superseded: dict[int, bool] = {}
    for rating in batch:
        earlier = live[slot_of(rating)]
        overruled = rating.error is not None and any(old.current and old.value is not None for old in earlier)
        rating.current = not overruled
        rating.current_blind = rating.current and rating.blind
        for old in earlier if rating.current else ():
            old.current = False
            old.current_blind &= not rating.blind
            if old.id is not None:
                superseded[old.id] = old.current_blind
        earlier.append(rating)
    return superseded


def supersede(connection: Connection, stays_blind: Mapping[int, bool]) -> None:
    """Marks nothing: the revisions that take their place do."""
    for blind in set(stays_blind.values()):
        outdated = update(ratings).where(among(ratings.c.id, (k for k, stays in stays_blind.items() if stays == blind)))
        marks = {"current": False} if blind else {"current": False, "current_blind": False}
        connection.execute(outdated.values(marks).execution_options(topics=()))


def _live(connection: Connection, batch: list[Rating], stored: TableClause) -> dict[tuple, list[Rating]]:
    """The revisions that the batch may supersede, by slot. No other rater's are read, however many share the rows."""
    # As in `_narrow`, expressions in place of the other columns keep the database on the index by row.
    whose = among(stored.c.rater + 0, {rating.rater for rating in batch})
    if any(rating.role == "adjudication" for rating in batch):
        whose |= stored.c.role + "" == "adjudication"
    query = select(*(stored.c[name] for name in _FIELDS)).where(
        among(stored.c.row, {rating.row for rating in batch}),
        among(stored.c.task + 0, {rating.task for rating in batch}),
        whose,
        stored.c.current | stored.c.current_blind,
    )
    live: dict[tuple, list[Rating]] = defaultdict(list)
    for record in connection.execute(query):
        rating = Rating(*record)
        live[slot_of(rating)].append(rating)
    return live


def _without_repeats(connection: Connection, batch: list[Rating]) -> list[Rating]:
    sent = [rating.key for rating in batch if rating.key is not None]
    if not sent:
        return batch
    seen = set(connection.scalars(select(ratings.c.key).where(ratings.c.key.is_not(None), ratings.c.key.in_(sent))))
    new = []
    for rating in batch:
        if rating.key is None or rating.key not in seen:
            seen.add(rating.key)
            new.append(rating)
    return new


def _complete(connection: Connection, batch: list[Rating]) -> None:
    """Fills in what only the store knows, blindness above all.

    A label is blind unless its annotator was first shown any other answer or note; an adjudication, unless they were
    shown a judge's. Imported labels count as blind.
    """
    now, keys = time.time(), {rating.row for rating in batch}
    given_here = {rating.row for rating in batch if rating.role != "answer" and not rating.imported}
    populations = dict(connection.execute(select(rows.c.id, rows.c.population).where(rows.c.id.in_(keys))).all())
    guidelines = dict(connection.execute(select(tasks.c.id, tasks.c.guidelines_version)).all())
    shown = {
        (seen.row, seen.task, seen.rater, seen.to_judge): seen.created_at
        for seen in connection.execute(select(exposures).where(exposures.c.row.in_(given_here)))
    }
    read = connection.execute(select(notes_seen).where(notes_seen.c.row.in_(given_here)))
    for seen, task in product(read, guidelines):
        slot = seen.row, task, seen.rater, False
        shown[slot] = min(seen.created_at, shown.get(slot, seen.created_at))
    for rating in batch:
        rating.id = None
        rating.population = populations.get(rating.row, "dataset")  # a staged row, or task, cannot be read yet
        rating.created_at = rating.created_at or now
        if rating.role == "answer":
            continue
        rating.guidelines_version = rating.guidelines_version or guidelines.get(rating.task, 1)
        if shown and not rating.imported:
            spoilers = (True,) if rating.role == "adjudication" else (True, False)
            times = (shown.get((rating.row, rating.task, rating.rater, to_judge)) for to_judge in spoilers)
            rating.blind = rating.blind and not any(at is not None and at <= rating.created_at for at in times)
