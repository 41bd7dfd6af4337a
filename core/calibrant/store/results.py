"""What results tables are made of, as frames in no order: ratings, calls and the rows' ids."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import polars as pl
from sqlalchemy import Table, false, or_, select

from calibrant.models import Annotator, JudgeVersion, Population
from calibrant.store.database import Part
from calibrant.store.pieces import Filed, answers_of, read_in_pieces
from calibrant.store.portable import among
from calibrant.store.ratings import given_by
from calibrant.store.tables.core import ratings, rows
from calibrant.store.tables.judging import calls

_RATING = dict.fromkeys(("id", "row", "task"), pl.Int64) | dict.fromkeys(("value", "reason"), pl.String)
LABEL = _RATING | {"created_at": pl.Float64}
ANSWER = _RATING | dict.fromkeys(("error", "run"), pl.String)
CALL = (
    dict.fromkeys(("id", "row", "prompt_tokens", "completion_tokens"), pl.Int64)
    | dict.fromkeys(("cost", "seconds"), pl.Float64)
    | dict.fromkeys(("status", "error", "raw"), pl.String)
)
IDS = {"row": pl.Int64, "original_id": pl.String}

STRETCH = 125_000
FEW = 5000


class Results(Part):
    def stretches(self, population: Population = "dataset") -> Iterator[range]:
        """The keys, in parts whose results fit in memory. Each part takes a pass over a rater's ratings."""
        start: int | None = 0
        while start is not None:
            query = select(rows.c.id).where(rows.c.population == population, rows.c.id >= start).order_by(rows.c.id)
            with self.db.read() as connection:
                stop = connection.scalar(query.offset(STRETCH).limit(1))
            yield range(start, stop or 2**62)
            start = stop

    def labels(self, person: Annotator, stretch: range) -> pl.DataFrame:
        """Their latest on the data set."""
        standing = ratings.c.population == "dataset", ratings.c.current, ratings.c.value.is_not(None)
        return self._frame(ratings, LABEL, *given_by(person.rater), *standing, _within(ratings, stretch))

    def answers(self, version: JudgeVersion, population: Population, keys: range | Collection[int]) -> pl.DataFrame:
        """The current ones, failures included: on a stretch of the population, or on these rows or logs."""
        if not isinstance(keys, range):  # adding 0 keeps SQLite on the index by row
            filed = (
                (ratings.c.task + 0 == task) & (ratings.c.version + 0 == key)
                for task, key in version.answers_under.items()
            )
            return self._frame(ratings, ANSWER, or_(false(), *filed), ratings.c.current, among(ratings.c.row, keys))
        wanted = ratings.c.population == population, ratings.c.current, _within(ratings, keys)
        return read_in_pieces(self.db, select(*ratings.c[tuple(ANSWER)]).where(*wanted), ANSWER, answers_of(version))

    def calls(self, versions: Collection[int], keys: range | Collection[int]) -> pl.DataFrame:
        """The current ones, failed ones included."""
        if isinstance(keys, range):
            query = select(*calls.c[tuple(CALL)]).where(calls.c.current, _within(calls, keys))
            return read_in_pieces(self.db, query, CALL, Filed(calls, [{"version": key} for key in versions]))
        return self._frame(calls, CALL, (calls.c.version + 0).in_(versions), calls.c.current, among(calls.c.row, keys))

    def ids(self, keys: pl.Series, population: Population = "dataset") -> pl.DataFrame:
        """At least those of these rows. Many are read from an index, so that no page of cells is."""
        wanted = among(rows.c.id, keys.to_list()) if len(keys) <= FEW else rows.c.population == population
        return self.db.frame(select(rows.c.id, rows.c.original_id).where(wanted), IDS)

    def _frame(self, table: Table, schema: Mapping[str, Any], *conditions: Any) -> pl.DataFrame:
        return self.db.frame(select(*table.c[tuple(schema)]).where(*conditions), schema)


def _within(table: Table, stretch: range) -> Any:
    return (table.c.row + 0).between(stretch.start, stretch.stop - 1)
