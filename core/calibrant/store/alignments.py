"""How each version of an aligned judge came about."""

from typing import Any

import polars as pl
from sqlalchemy import delete, func, insert, select

from calibrant.models import JudgeVersion
from calibrant.models.alignments import Alignment
from calibrant.store.changes import Depends
from calibrant.store.database import Part
from calibrant.store.kept import by_row
from calibrant.store.ratings import BY_PEOPLE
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
        standing = ratings.c.current, ratings.c.value.is_not(None)
        query = select(ratings.c.row, ratings.c.created_at).where(*standing, could_teach)
        later = self._times("teaching times", task, query).filter(pl.col("at") > moment)  # kept for any moment
        return dict(later["row"].value_counts().iter_rows())

    def label_times(self, task: Task) -> pl.DataFrame:
        """row, at: when each row of the data set got its first label."""
        query = select(ratings.c.row, func.min(ratings.c.created_at)).filter_by(role="label", population="dataset")
        return self._times("label times", task, query.group_by(ratings.c.row))

    def _times(self, what: str, task: Task, query: Any) -> pl.DataFrame:
        def read(*scope: Any) -> pl.DataFrame:
            return self.db.frame(query.where(*scope), {"row": pl.Int64, "at": pl.Float64})

        scope = [ratings.c.task == task.id, BY_PEOPLE]
        return by_row(self.db, (what, task.id), read, scope, Depends("labels", task=task.id))
