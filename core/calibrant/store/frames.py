"""A task's ratings in bulk, as data frames. `value` is the stored form; `Task.decode` reads it."""

from typing import Any

import polars as pl
from sqlalchemy import select

from calibrant.models import JudgeVersion, Population, Role
from calibrant.store.database import Part
from calibrant.store.judges import Judges
from calibrant.store.tables.core import ratings
from calibrant.tasks import Task

_TYPES = {"row": pl.Int64, "rater": pl.Int64, "value": pl.String, "draw": pl.String}


class Frames(Part):
    def labels(
        self, task: Task, *, blind: bool = True, population: Population = "dataset", role: Role = "label"
    ) -> pl.DataFrame:
        """row, rater, value, draw: each person's latest blind label, or with `blind=False` their latest of all."""
        return self._frame(
            ["row", "rater", "value", "draw"],
            ratings.c.task == task.id,
            ratings.c.role == role,
            ratings.c.population == population,
            ratings.c.current_blind if blind else ratings.c.current,
            ratings.c.value.is_not(None),
        )

    def answers(
        self, task: Task, version: JudgeVersion, *, population: Population = "dataset", with_learned: bool = False
    ) -> pl.DataFrame:
        """row, value: a judge version's answers, null where it failed. Rows that it learned from are left out."""
        frame = self._frame(
            ["row", "value"],
            ratings.c.task == task.id,
            ratings.c.role == "answer",
            ratings.c.version == version.answers_under.get(task.id, 0),
            ratings.c.population == population,
            ratings.c.current,
        )
        learned = set() if with_learned else Judges(self.db).learned(version)
        return frame.filter(~pl.col("row").is_in(learned)) if learned else frame

    def _frame(self, columns: list[str], *conditions: Any) -> pl.DataFrame:
        with self.db.read() as connection:
            records = connection.execute(select(*(ratings.c[name] for name in columns)).where(*conditions)).all()
        return pl.DataFrame(list(map(tuple, records)), schema={name: _TYPES[name] for name in columns}, orient="row")
