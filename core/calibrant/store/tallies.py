"""Counts of ratings: how far people and judges have come, and what a change to a task would touch."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Subquery, case, func, literal_column, or_, select

from calibrant.models import Annotator, JudgeVersion, Population, Role
from calibrant.store.database import Part
from calibrant.store.queue import Needed, labelled_by, standing
from calibrant.store.ratings import ANY_TASK, given_by
from calibrant.store.tables.core import ratings, rows
from calibrant.tasks import Task

_STANDS = ratings.c.current & ratings.c.value.is_not(None)
_NOW = (ratings.c.current, ratings.c.population == "dataset")
_LABELS = (ANY_TASK, *_NOW, ratings.c.role == "label", ratings.c.value.is_not(None))


class Touch(NamedTuple):
    """A label, as far as it tells of the work."""

    created_at: float
    row: int
    seconds: float | None
    imported: bool


class Coverage(NamedTuple):
    """So many rows are alike in who has done them."""

    rows: int
    shared: bool
    by_team: int
    by_others: int


class JudgeCount(NamedTuple):
    answered: int
    failed: int


class Tally(NamedTuple):
    rater: int
    by_judge: bool
    value: str
    ratings: int


class Tallies(Part):
    def labelled_rows(self) -> int:
        with self.db.read() as connection:
            return connection.scalar(select(func.count(ratings.c.row.distinct())).where(*_LABELS)) or 0

    def rows_by_annotator(self) -> dict[int, int]:
        query = select(ratings.c.rater, func.count(ratings.c.row.distinct())).where(*_LABELS)
        with self.db.read() as connection:
            return dict(connection.execute(query.group_by(ratings.c.rater)).all())

    def rows_of_judge(self, version: JudgeVersion) -> JudgeCount:
        """A row on which the judge failed at any task counts as failed."""
        own = [
            (ratings.c.task == task) & (ratings.c.role == "answer") & (ratings.c.version == under)
            for task, under in version.answers_under.items()
        ]
        if not own:
            return JudgeCount(0, 0)
        failures = case((ratings.c.value.is_(None), ratings.c.row))
        query = select(func.count(ratings.c.row.distinct()), func.count(failures.distinct())).where(*_NOW, or_(*own))
        with self.db.read() as connection:
            tried, failed = connection.execute(query).one()
        return JudgeCount(tried - failed, failed)

    def of_task(self, task: Task) -> list[Tally]:
        """How often each rater gave each value, among the revisions that scores use."""
        groups = (ratings.c.rater, ratings.c.role == "answer", ratings.c.value)
        live = (ratings.c.task == task.id, ratings.c.current | ratings.c.current_blind, ratings.c.value.is_not(None))
        with self.db.read() as connection:
            records = connection.execute(select(*groups, func.count()).where(*live).group_by(*groups).order_by(*groups))
            return [Tally(*record) for record in records]

    def rows_done(self, needed: Needed, rater: int | None = None) -> Counter[tuple[int, Population]]:
        """By rater and population; for one rater, or else for all."""
        done = _done(needed, rater)
        groups = done.c.rater + literal_column("0"), done.c.population  # adding 0 keeps SQLite on the small index
        with self.db.read() as connection:
            records = connection.execute(select(*groups, func.count()).group_by(*groups))
            return Counter({(who, population): count for who, population, count in records})

    def coverage(self, needed: Needed, team: Collection[int], shared_rows: int) -> list[Coverage]:
        """Of the rows that anyone has done. The first `shared_rows` of the random order are the shared ones."""
        done, in_order = _done(needed), select(rows.c.shuffle).where(rows.c.population == "dataset")
        own = func.count().filter(done.c.rater.in_(team))
        each = select(done.c.row, own.label("team"), (func.count() - own).label("others"))
        per_row = each.where(done.c.population == "dataset").group_by(done.c.row).subquery()
        with self.db.read() as connection:
            end = connection.scalar(in_order.order_by(rows.c.shuffle).offset(shared_rows).limit(1))
            groups = (rows.c.id > 0 if end is None else rows.c.shuffle < end), per_row.c.team, per_row.c.others
            query = select(func.count(), *groups).join_from(per_row, rows, rows.c.id == per_row.c.row)
            return [Coverage(*record) for record in connection.execute(query.group_by(*groups).order_by(*groups))]

    def last_own_label(self, rater: int, tasks: Sequence[int]) -> float | None:
        """When they last labelled a row of the data set at the screen. An import or a correction is not that."""
        own = ~ratings.c.imported, ratings.c.blind | (ratings.c.draw == "random"), ratings.c.population == "dataset"
        query = select(ratings.c.created_at).where(*own).order_by(ratings.c.id.desc()).limit(1)
        with self.db.read() as connection:
            times = [connection.scalar(query.where(*given_by(rater, task))) for task in tasks]
        return max(filter(None, times), default=None)

    def latest(self, rater: int, tasks: Sequence[int], limit: int) -> list[Touch]:
        """Of the labels that stand, up to `limit` for each task, newest first."""
        query = (
            select(*(ratings.c[name] for name in Touch._fields))
            .where(_STANDS)
            .order_by(ratings.c.id.desc())
            .limit(limit)
        )
        with self.db.read() as connection:
            records = [
                Touch(*record) for task in tasks for record in connection.execute(query.where(*given_by(rater, task)))
            ]
        return sorted(records, key=lambda touch: touch.created_at, reverse=True)

    def count(self, rater: int, task: int, role: Role) -> tuple[int, int]:
        """The person's answers that stand, and all their revisions."""
        query = select(func.count().filter(_STANDS), func.count()).where(*given_by(rater, task, role))
        with self.db.read() as connection:
            standing_now, revisions = connection.execute(query).one()
        return standing_now, revisions

    def first_label(self, person: Annotator) -> tuple[str | None, float] | None:
        """Its run and its time."""
        return self._run_and_time(select(func.min(ratings.c.id + 0)).where(*given_by(person.rater)))

    def last_answer(self, version: JudgeVersion) -> tuple[str | None, float] | None:
        """Its run and its time."""
        answers = ANY_TASK, ratings.c.role == "answer", ratings.c.version.in_(version.answers_under.values())
        return self._run_and_time(select(func.max(ratings.c.id + 0)).where(*answers, ratings.c.population == "dataset"))

    def any_rating(self, task: Task | None = None) -> bool:
        query = select(ratings.c.id).where(*([ratings.c.task == task.id] if task else [])).limit(1)
        with self.db.read() as connection:
            return connection.scalar(query) is not None

    def _run_and_time(self, key: Any) -> tuple[str | None, float] | None:
        with self.db.read() as connection:
            query = select(ratings.c.run, ratings.c.created_at).where(ratings.c.id == connection.scalar(key))
            return connection.execute(query).first()


def _done(needed: Needed, rater: int | None = None) -> Subquery:
    """rater, population, row: who has all the needed labels where."""
    first, *others = needed
    own = standing(first, *ratings.c["rater", "population", "row"])
    own = own if rater is None else own.where(ratings.c.rater + 0 == rater)
    begun = (own.distinct() if len(first) > 1 else own).subquery()
    return select(begun).where(*(labelled_by(begun.c.rater, begun.c.row, one) for one in others)).subquery()
