"""A task's ratings in bulk, as data frames. `value` is the stored form; `Task.decode` reads it."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, get_args

import polars as pl
from sqlalchemy import select

from calibrant.models import JudgeVersion, Population, Role
from calibrant.models.ratings import Draw
from calibrant.store.changes import ROWS, Depends
from calibrant.store.database import Part
from calibrant.store.judges import Judges
from calibrant.store.kept import by_row, keep
from calibrant.store.ratings import BY_PEOPLE
from calibrant.store.rows import Rows
from calibrant.store.tables.core import exposures, ratings
from calibrant.store.tables.notes import notes_seen
from calibrant.store.tallies import Tallies
from calibrant.tasks import Task

_TYPES = {"row": pl.Int64, "rater": pl.Int64, "value": pl.String, "draw": pl.String, "probabilities": pl.String}
_TYPES |= {"confidence": pl.Float64, "cost": pl.Float64}

HEAD = 200
"""The most characters of a cell that `cells` gives."""
FEW_CELLS = 5000
"""For more, the data set's whole column is read, and kept."""

Extra = Literal["confidence", "probabilities", "cost"]


class Frames(Part):
    def labels(
        self, task: Task, *, blind: bool = True, population: Population = "dataset", role: Role = "label"
    ) -> pl.DataFrame:
        """row, rater, value, draw: each person's latest blind label, or with `blind=False` their latest of all."""
        scope = [ratings.c.task == task.id, ratings.c.role == role, ratings.c.population == population]
        live = ratings.c.current_blind if blind else ratings.c.current
        read = partial(self._frame, ["row", "rater", "value", "draw"], live, ratings.c.value.is_not(None))
        return by_row(self.db, (task.id, role, population, blind), read, scope, Depends("labels", task=task.id))

    def sampled_labels(self, task: Task) -> pl.DataFrame:
        """As `labels`, those on rows that were drawn at random, for a rate.

        Notes are mostly on failures, so to leave out the rows that were labelled after reading one would hide those.
        Unlike a judge's answer, a person's note does not pull the label towards the judge.
        """
        seen, shown = notes_seen.c, exposures.c
        same = shown.row == ratings.c.row, shown.task == ratings.c.task, shown.rater == ratings.c.rater
        with self.db.read():
            blind = self.labels(task).filter(pl.col("draw") == "random")
            later = self._frame(
                blind.columns,
                ratings.c.task == task.id,
                ratings.c.role == "label",
                ratings.c.population == "dataset",
                ratings.c.draw == "random",
                ratings.c.current,
                ~ratings.c.blind,
                ratings.c.value.is_not(None),
                select(1).where(seen.row == ratings.c.row, seen.rater == ratings.c.rater).exists(),
                ~select(1).where(*same, shown.to_judge, shown.created_at <= ratings.c.created_at).exists(),
            )
        return pl.concat([blind, later.join(blind, on="row", how="anti")])

    def answers(
        self,
        task: Task,
        version: JudgeVersion,
        *,
        population: Population = "dataset",
        with_learned: bool = False,
        extras: Sequence[Extra] = (),
    ) -> pl.DataFrame:
        """row, value: a judge version's answers, null where it failed. Rows that it learned from are left out.

        Each of `extras` adds a column, null where the answer has none. `probabilities` are JSON text.
        """
        scope = [*_answered_by(task, version), ratings.c.population == population]
        read = partial(self._frame, ["row", "value", *extras], ratings.c.current)
        key = task.id, version.answers_under.get(task.id), population, *extras
        if population == "logs":  # late spans retire these in place
            frame = keep(self.db, key, lambda: read(*scope).sort("row"), Depends("logs"))
        else:
            frame = by_row(self.db, key, read, scope, Depends("answers", task=task.id))
        learned = set() if with_learned else Judges(self.db).learned(version)
        return frame.filter(~pl.col("row").is_in(learned)) if learned else frame

    def has_answers(self, task: Task, version: JudgeVersion) -> bool:
        return self._exists(*_answered_by(task, version))

    def has_reviewed(self, task: Task, population: Population) -> bool:
        """Whether anyone's latest word on a row came after seeing another answer."""
        return self._exists(
            ratings.c.task == task.id,
            BY_PEOPLE,
            ratings.c.population == population,
            ratings.c.current,
            ~ratings.c.blind,
        )

    def cells(self, column: str, keys: pl.Series, head: int = HEAD) -> pl.DataFrame:
        """row, text, length: how one column's cells begin, and how many characters they have, on these rows."""

        def read(wanted: pl.Series) -> pl.DataFrame:
            records = list(Rows(self.db).cell_starts(column, wanted.sort(), HEAD))
            return pl.DataFrame(records, {"row": pl.Int64, "text": pl.String, "length": pl.Int64}, orient="row")

        found = read(keys.clear())
        if len(keys) > FEW_CELLS:
            found = keep(self.db, ("cells", column), lambda: read(Tallies(self.db).order()["row"]), ROWS)
        found = pl.concat([found, read(keys.filter(~keys.is_in(found["row"].implode())))])
        found = keys.to_frame("row").join(found, on="row", how="left", maintain_order="left")
        return found.with_columns(pl.col("text").str.head(head)).fill_null("").fill_null(0)

    def _exists(self, *conditions: Any) -> bool:
        with self.db.read() as connection:
            return connection.scalar(select(ratings.c.id).where(*conditions).limit(1)) is not None

    def _frame(self, columns: list[str], *conditions: Any) -> pl.DataFrame:
        query = select(*ratings.c[tuple(columns)]).where(*conditions)
        frame = self.db.frame(query, {name: _TYPES[name] for name in columns})
        return frame.cast({"draw": pl.Enum(get_args(Draw))}) if "draw" in columns else frame  # a byte, not 16


def _answered_by(task: Task, version: JudgeVersion) -> list[Any]:
    return [
        ratings.c.task == task.id,
        ratings.c.role == "answer",
        ratings.c.version == version.answers_under.get(task.id, 0),
    ]
