"""Counts of ratings, for the project's status and for telling what a change to a task would touch."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, case, func, or_, select

from calibrant.models import JudgeVersion
from calibrant.store.database import Part
from calibrant.store.tables.core import ratings, tasks
from calibrant.tasks import Task

_NOW = (ratings.c.current, ratings.c.population == "dataset")
_LABELS = (*_NOW, ratings.c.role == "label", ratings.c.value.is_not(None))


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
            return connection.scalar(select(func.count(ratings.c.row.distinct())).where(*_labels())) or 0

    def rows_by_annotator(self) -> dict[int, int]:
        query = select(ratings.c.rater, func.count(ratings.c.row.distinct())).where(*_labels())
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
            records = connection.execute(select(*groups, func.count()).where(*live).group_by(*groups))
            return [Tally(*record) for record in records]


def _labels() -> tuple[ColumnElement[bool], ...]:
    # Naming the tasks lets SQLite use the index that starts with them, and so skip the judges' answers.
    return (ratings.c.task.in_(select(tasks.c.id)), *_LABELS)
