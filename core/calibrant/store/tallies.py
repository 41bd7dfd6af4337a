"""Counts of ratings: how far people and judges have come, and what a change to a task would touch."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import polars as pl
from sqlalchemy import false, func, or_, select, text

from calibrant.models import Annotator, JudgeVersion, Population, Role
from calibrant.store.changes import ROWS, Depends
from calibrant.store.database import Part
from calibrant.store.kept import by_row, keep
from calibrant.store.pieces import answers_of, read_in_pieces
from calibrant.store.portable import in_order
from calibrant.store.queue import END, Needed
from calibrant.store.ratings import given_by
from calibrant.store.tables.core import ratings, rows
from calibrant.store.tables.labelling import STANDING_LABEL
from calibrant.tasks import Task

_STANDS = ratings.c.current & ratings.c.value.is_not(None)
_NOW = (ratings.c.current, ratings.c.population == "dataset")
_LABELLERS = {"row": pl.Int64, "rater": pl.Int64, "on_log": pl.Boolean, "id": pl.Int64}
_TRIED = {"row": pl.Int64, "failed": pl.Boolean}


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
    def labellers(self, tasks: Sequence[int]) -> pl.DataFrame:
        """row, rater, on_log, id: a line for each label that stands on one of these tasks."""

        def read(*scope: Any) -> pl.DataFrame:
            query = select(ratings.c.row, ratings.c.rater, ratings.c.population == "logs", ratings.c.id)
            return self.db.frame(query.where(text(STANDING_LABEL), *scope), _LABELLERS)

        def of(task: int) -> pl.DataFrame:
            scope = [ratings.c.task == task, ratings.c.role == "label"]
            return by_row(self.db, ("labellers", task), read, scope, Depends("labels", task=task))

        with self.db.read():
            return pl.concat([pl.DataFrame(schema=_LABELLERS), *map(of, tasks)])

    def rated(self, version: JudgeVersion) -> pl.DataFrame:
        """row, answered, failed: on how many of its tasks, for each row of the data set that it has tried."""
        own = [
            (ratings.c.task == task) & (ratings.c.role == "answer") & (ratings.c.version == under)
            for task, under in version.answers_under.items()
        ]

        query = select(ratings.c.row, ratings.c.value.is_(None)).where(*_NOW)

        def counted(tried: pl.DataFrame) -> pl.DataFrame:
            counts = tried.group_by("row").agg(answered=(~pl.col("failed")).sum(), failed=pl.col("failed").sum())
            return counts.cast(pl.Int64)

        return by_row(
            self.db,
            ("rated", *version.answers_under.items()),
            lambda *scope: counted(self.db.frame(query.where(*scope), _TRIED)),
            [or_(false(), *own)],
            Depends("answers"),
            lambda: counted(read_in_pieces(self.db, query, _TRIED, answers_of(version))),
        )

    def rows_of_judge(self, version: JudgeVersion) -> JudgeCount:
        """A row on which the judge failed at any task counts as failed."""
        failed = self.rated(version)["failed"] > 0
        return JudgeCount(int((~failed).sum()), int(failed.sum()))

    def of_task(self, task: Task) -> list[Tally]:
        """How often each rater gave each value, among the revisions that scores use."""
        groups = (ratings.c.rater, ratings.c.role == "answer", ratings.c.value)
        live = (ratings.c.task == task.id, ratings.c.current | ratings.c.current_blind, ratings.c.value.is_not(None))
        with self.db.read() as connection:
            records = connection.execute(select(*groups, func.count()).where(*live).group_by(*groups).order_by(*groups))
            return [Tally(*record) for record in records]

    def rows_done(self, needed: Needed, rater: int | None = None) -> Counter[tuple[int, Population]]:
        """By rater and population; for one rater, or else for all."""
        counts = self._done(needed, rater).group_by("rater", "on_log").len()
        return Counter({(who, "logs" if on_log else "dataset"): count for who, on_log, count in counts.iter_rows()})

    def coverage(self, needed: Needed, team: Collection[int], shared_rows: int) -> list[Coverage]:
        """Of the rows that anyone has done. The first `shared_rows` of the random order are the shared ones."""
        own = pl.col("rater").is_in(list(team))
        per_row = self._done(needed).filter(~pl.col("on_log")).group_by("row").agg(team=own.sum(), others=(~own).sum())
        shared = pl.col("row").is_in(self.order()["row"].head(shared_rows).implode())
        alike = per_row.group_by(shared, "team", "others").len()
        return [Coverage(count, *how) for *how, count in alike.iter_rows()]

    def first_undone(self, needed: Needed, rater: int) -> int:
        """The place in the random order before which the person has labelled every row."""
        left = self.order().filter(~pl.col("row").is_in(self._done(needed, rater)["row"].implode()))
        return left["shuffle"][0] if len(left) else END

    def order(self) -> pl.DataFrame:
        """row, shuffle: the data set in its random order."""
        query = select(rows.c.id, rows.c.shuffle).where(rows.c.population == "dataset").order_by(rows.c.shuffle)
        return keep(self.db, "order", lambda: self.db.frame(query, {"row": pl.Int64, "shuffle": pl.Int64}), ROWS)

    def _done(self, needed: Needed, rater: int | None = None) -> pl.DataFrame:
        """row, rater, on_log: who has all the needed labels where."""

        def of(tasks: Sequence[int]) -> pl.DataFrame:
            labels = self.labellers(tasks) if rater is None else self.labellers(tasks).filter(rater=rater)
            return labels.unique(["row", "rater"]) if len(tasks) > 1 else labels

        with self.db.read():
            groups = pl.concat(map(of, needed)).group_by("row", "rater").agg(pl.col("on_log").first(), pl.len())
        return groups.filter(len=len(needed)).drop("len")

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
        # With every column of the index by task named, it gives each task's newest at once.
        own = select(ratings.c.id).filter_by(role="answer", rater=version.rater, population="dataset")
        newest = own.order_by(in_order(ratings.c.id).desc()).limit(1)
        each = (
            newest.filter_by(task=task, version=key).scalar_subquery() for task, key in version.answers_under.items()
        )
        return self._run_and_time(select(func.max(ratings.c.id)).where(ratings.c.id.in_(list(each))))

    def any_rating(self, task: Task | None = None) -> bool:
        query = select(ratings.c.id).where(*([ratings.c.task == task.id] if task else [])).limit(1)
        with self.db.read() as connection:
            return connection.scalar(query) is not None

    def _run_and_time(self, key: Any) -> tuple[str | None, float] | None:
        with self.db.read() as connection:
            query = select(ratings.c.run, ratings.c.created_at).where(ratings.c.id == connection.scalar(key))
            return connection.execute(query).first()
