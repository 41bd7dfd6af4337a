"""Which rows people have read."""

from collections.abc import Collection, Iterable
from typing import Any

import polars as pl
from sqlalchemy import func, select

from calibrant.models.notes import FROM_NOTES, Reading
from calibrant.store.changes import Depends
from calibrant.store.database import Part, batches, insert_many
from calibrant.store.kept import by_row
from calibrant.store.ratings import given_by
from calibrant.store.tables.core import ratings
from calibrant.store.tables.notes import readings


class Readings(Part):
    def add(self, new: Iterable[Reading]) -> None:
        """A person's first reading of a row stands."""
        with self.db.write() as connection:
            for batch in batches(new):
                first = {(reading.row, reading.rater): reading for reading in reversed(batch)}
                known = select(readings.c.row, readings.c.rater).where(readings.c.row.in_({row for row, _ in first}))
                for row, rater in connection.execute(known):
                    first.pop((row, rater), None)
                insert_many(connection, readings, Reading._fields, first.values())

    def all(self) -> list[Reading]:
        with self.db.read() as connection:
            query = select(*readings.c[Reading._fields]).order_by(readings.c.read_at, *readings.primary_key)
            return list(map(Reading._make, connection.execute(query)))

    def by_labelling(self, rater: int, since: float) -> pl.DataFrame:
        """row, rater, draw, read_at: the labels that the person gave at the screen, from that time on."""
        own = ~ratings.c.imported, ratings.c.run.is_distinct_from(FROM_NOTES), ratings.c.value.is_not(None)
        query = select(*ratings.c["row", "rater", "draw", "created_at"]).where(*own, ratings.c.created_at >= since)
        schema = {"row": pl.Int64, "rater": pl.Int64, "draw": pl.String, "read_at": pl.Float64}

        def read(*scope: Any) -> pl.DataFrame:
            return self.db.frame(query.where(*scope), schema).unique()

        return by_row(self.db, ("labelling", rater, since), read, given_by(rater), Depends("labels"))

    def among(self, rater: int, rows: Collection[int]) -> set[int]:
        with self.db.read() as connection:
            query = select(readings.c.row).where(readings.c.row.in_(rows), readings.c.rater == rater)
            return set(connection.scalars(query))

    def latest(self, rater: int, limit: int) -> list[int]:
        query = select(readings.c.row).where(readings.c.rater == rater).order_by(readings.c.read_at.desc())
        with self.db.read() as connection:
            return list(connection.scalars(query.order_by(readings.c.row).limit(limit)))

    def count(self, rater: int | None = None) -> int:
        query = select(func.count(readings.c.row.distinct())).where(*([readings.c.rater == rater] if rater else []))
        with self.db.read() as connection:
            return connection.scalar(query) or 0
