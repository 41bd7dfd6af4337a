"""Audits, and the times at which random samples were taken."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import polars as pl
from sqlalchemy import delete, insert, select

from calibrant.models.logs import Audit
from calibrant.store.changes import ROWS, Depends
from calibrant.store.database import Part, batches, insert_many
from calibrant.store.kept import by_row, keep
from calibrant.store.tables.core import ratings, rows
from calibrant.store.tables.monitoring import audit_rows, audits
from calibrant.tasks import Task


class Audits(Part):
    def add(self, rater: int, since: float, keys: Sequence[int], drawn_at: float) -> Audit:
        values = {"rater": rater, "since": since, "created_at": drawn_at}
        with self.db.write() as connection:
            key = connection.execute(insert(audits).values(values).returning(audits.c.id)).scalar_one()
            insert_many(connection, audit_rows, ["audit", "row"], ((key, row) for row in keys))
        return Audit(key, rater, since, drawn_at, tuple(keys))

    def all(self) -> list[Audit]:
        """Oldest first."""
        drawn = defaultdict(list)
        with self.db.read() as connection:
            for audit, row in connection.execute(select(audit_rows).order_by(*audit_rows.primary_key)):
                drawn[audit].append(row)
            records = connection.execute(select(audits).order_by(audits.c.id)).mappings()
            return [Audit(**record, rows=tuple(drawn[record["id"]])) for record in records]

    def put_back(self, keys: Collection[int]) -> None:
        """Takes logs out of their audit, for a later one to draw."""
        with self.db.write() as connection:
            for batch in batches(keys):
                connection.execute(delete(audit_rows).where(audit_rows.c.row.in_(batch)))

    def labelled_in_turn(self) -> set[int]:
        """The drawn logs that have a label which was given through the queue."""
        label = ratings.c.row == audit_rows.c.row, ratings.c.role + "" == "label", ratings.c.draw == "random"
        standing = (ratings.c.current | ratings.c.current_blind) & ratings.c.value.is_not(None)
        with self.db.read() as connection:
            return set(connection.scalars(select(audit_rows.c.row).where(select(1).where(*label, standing).exists())))

    def arrivals(self) -> pl.DataFrame:
        """row, arrived_at: the data set's rows."""
        query = select(rows.c.id, rows.c.arrived_at).where(rows.c.population == "dataset").order_by(rows.c.id)
        schema = {"row": pl.Int64, "arrived_at": pl.Float64}
        return keep(self.db, "arrivals", lambda: self.db.frame(query, schema), ROWS)

    def first_labels(self, task: Task) -> pl.DataFrame:
        """row, labelled_at, imported: when, and whether by a file, a row was first labelled, unless as a hard one."""
        labels = self._history(task).filter("has_value")
        return labels.group_by("row").agg(labelled_at=pl.col("created_at").min(), imported=pl.col("imported").any())

    def random_label_times(self, task: Task) -> pl.Series:
        """When the data set's rows were labelled at random, in order."""
        return self._history(task).filter("at_random")["created_at"].unique().sort()

    def _history(self, task: Task) -> pl.DataFrame:
        """Every revision of the labels on the data set, other than on hard rows."""
        columns = *ratings.c["row", "created_at", "imported"], ratings.c.value.is_not(None), ratings.c.draw == "random"
        query = select(*columns).filter_by(population="dataset").where(ratings.c.draw != "targeted")
        flags = dict.fromkeys(["imported", "has_value", "at_random"], pl.Boolean)
        schema = {"row": pl.Int64, "created_at": pl.Float64, **flags}

        def read(*scope: Any) -> pl.DataFrame:
            return self.db.frame(query.where(*scope), schema)

        scope = [ratings.c.task == task.id, ratings.c.role == "label"]
        return by_row(self.db, ("history", task.id), read, scope, Depends("labels", task=task.id))
