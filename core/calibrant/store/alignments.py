"""How each version of an aligned judge came about."""

from collections.abc import Hashable
from typing import Any

import polars as pl
from sqlalchemy import delete, func, insert, select

from calibrant.models import JudgeVersion
from calibrant.models.alignments import Alignment
from calibrant.store.changes import Depends
from calibrant.store.database import Part
from calibrant.store.kept import by_row
from calibrant.store.tables.core import alignments, ratings
from calibrant.tasks import Task


class Alignments(Part):
    def get(self, version: JudgeVersion) -> Alignment:
        """A version that was changed by hand after it was aligned has a blank record."""
        with self.db.read() as connection:
            record = connection.scalar(select(alignments.c.record).where(alignments.c.version == version.id))
        return Alignment.model_validate(record or {"aligned_at": version.created_at})

    def save(self, version: JudgeVersion, record: Alignment) -> None:
        with self.db.write() as connection:
            connection.execute(delete(alignments).where(alignments.c.version == version.id))
            connection.execute(insert(alignments).values(version=version.id, record=record.model_dump(mode="json")))

    def labels_since(self, task: Task, moment: float) -> dict[int, int]:
        """By row, the labels, corrections and adjudications that stand. Blind labels on logs are audits: not those."""
        could_teach = (ratings.c.population == "dataset") | ~ratings.c.blind | (ratings.c.role == "adjudication")
        query = select(ratings.c.row, func.count()).where(
            ratings.c.role.in_(["label", "adjudication"]),
            ratings.c.current,
            ratings.c.value.is_not(None),
            ratings.c.created_at > moment,
            could_teach,
        )
        return dict(self._by_row(("since", moment), task, query, {"labels": pl.Int64}).iter_rows())

    def label_times(self, task: Task) -> pl.DataFrame:
        """row, at: when each row of the data set got its first label."""
        query = select(ratings.c.row, func.min(ratings.c.created_at)).filter_by(role="label", population="dataset")
        return self._by_row("label times", task, query, {"at": pl.Float64})

    def _by_row(self, what: Hashable, task: Task, query: Any, schema: dict[str, Any]) -> pl.DataFrame:
        def read(*scope: Any) -> pl.DataFrame:
            return self.db.frame(query.where(*scope).group_by(ratings.c.row), {"row": pl.Int64, **schema})

        return by_row(self.db, (what, task.id), read, [ratings.c.task == task.id], Depends("labels", task=task.id))
