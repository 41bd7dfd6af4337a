"""Where the data set's ratings stand, for results files and the Python API."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, delete, func, select

from calibrant.models import Annotator, JudgeVersion
from calibrant.store.database import Part
from calibrant.store.tables.core import ratings, rows, tasks
from calibrant.tasks import Task

# With role and version, this leads to one rater's ratings through the index by task.
_ANY_TASK = ratings.c.task.in_(select(tasks.c.id))


class Standing(Part):
    def labels(self, person: Annotator) -> Iterator[tuple[str, list[Any]]]:
        """Each labelled row's original id, with its latest labels: task, value, reason and created_at."""
        query = (
            select(rows.c.original_id, *ratings.c["task", "value", "reason", "created_at"])
            .join_from(ratings, rows)
            .where(_labels_of(person), ratings.c.population == "dataset", ratings.c.current)
            .where(ratings.c.value.is_not(None))
            .order_by(ratings.c.row + 0, ratings.c.id)
        )
        with self.db.read() as connection:
            for original_id, labels in groupby(connection.execute(query), lambda label: label.original_id):
                yield original_id, list(labels)

    def first_label(self, person: Annotator) -> tuple[str | None, float] | None:
        """Its run and its time."""
        return self._run_and_time(select(func.min(ratings.c.id + 0)).where(_labels_of(person)))

    def last_answer(self, version: JudgeVersion) -> tuple[str | None, float] | None:
        """Its run and its time."""
        answers = _ANY_TASK, ratings.c.role == "answer", ratings.c.version.in_(version.answers_under.values())
        return self._run_and_time(select(func.max(ratings.c.id + 0)).where(*answers, ratings.c.population == "dataset"))

    def any_rating(self, task: Task | None = None) -> bool:
        query = select(ratings.c.id).where(*([ratings.c.task == task.id] if task else [])).limit(1)
        with self.db.read() as connection:
            return connection.scalar(query) is not None

    def delete_rows(self) -> None:
        """Empties the data set."""
        with self.db.write() as connection:
            connection.execute(delete(rows).where(rows.c.population == "dataset"))

    def _run_and_time(self, key: Any) -> tuple[str | None, float] | None:
        with self.db.read() as connection:
            query = select(ratings.c.run, ratings.c.created_at).where(ratings.c.id == connection.scalar(key))
            return connection.execute(query).first()


def _labels_of(person: Annotator) -> ColumnElement[bool]:
    return _ANY_TASK & (ratings.c.role == "label") & ratings.c.version.is_(None) & (ratings.c.rater == person.rater)
