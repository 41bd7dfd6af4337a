"""Which rows people have read."""

from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import func, select

from calibrant.models.notes import FROM_NOTES, Reading
from calibrant.store.database import Part, batches, insert_many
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

    def by_labelling(self, since: Mapping[int, float]) -> list[Reading]:
        """The labels that each of these people gave at the screen, from that time on."""
        own = ~ratings.c.imported, ratings.c.run.is_distinct_from(FROM_NOTES), ratings.c.value.is_not(None)
        query = (
            select(*ratings.c["row", "rater", "draw", "created_at"]).where(*own).order_by(ratings.c.task, ratings.c.id)
        )
        with self.db.read() as connection:
            return [
                Reading(*record)
                for rater, start in since.items()
                for record in connection.execute(query.where(*given_by(rater), ratings.c.created_at >= start))
            ]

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
