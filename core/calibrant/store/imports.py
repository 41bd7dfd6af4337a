"""The record of each import, what one needs to know of the stored ratings, and whether they changed meanwhile."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import polars as pl
from sqlalchemy import insert, select, update

from calibrant.errors import NotFoundError
from calibrant.models.imports import ImportRecord
from calibrant.store.database import Part
from calibrant.store.portable import among
from calibrant.store.ratings import Ratings, ratings_after
from calibrant.store.settings import Settings
from calibrant.store.tables.core import imports, judge_versions, raters, ratings, rows

_PLANNED_ON = ["rows", "tasks", "judge_versions", "learned_rows", "deletions", "settings:layout", "settings:sealing"]
REVISION = (
    dict.fromkeys(("id", "row", "rater"), pl.Int64)
    | dict.fromkeys(("current", "current_blind", "imported"), pl.Boolean)
    | dict.fromkeys(("value", "draw", "reason"), pl.String)
    | dict.fromkeys(("confidence", "cost"), pl.Float64)
)


class Moment(NamedTuple):
    """How far the store had come."""

    edits: list[str | None]
    rating: int


class Imports(Part):
    def save(self, record: ImportRecord) -> int:
        """Returns its number. It marks no change, since the rows and ratings that come with it do."""
        values = {"record": record.model_dump(mode="json", exclude={"number"})}
        known = update(imports).where(imports.c.id == record.number)
        statement = known if record.number else insert(imports).values(id=self.db.new_key(imports))
        with self.db.write() as connection:
            return connection.execute(
                statement.values(values).returning(imports.c.id).execution_options(topics=())
            ).scalar_one()

    def all(self) -> list[ImportRecord]:
        """Oldest first."""
        return self._records(select(imports).order_by(imports.c.id))

    def get(self, number: int) -> ImportRecord:
        if 0 < number < 2**63 and (found := self._records(select(imports).where(imports.c.id == number))):
            return found[0]
        raise NotFoundError(f"There is no import {number}. `calibrant imports` lists them with their numbers.")

    def _records(self, query: Any) -> list[ImportRecord]:
        with self.db.read() as connection:
            return [ImportRecord(number=number, **record) for number, record in connection.execute(query)]

    def rating_keys(self, number: int) -> list[int]:
        return self._distinct(ratings.c.id, ratings.c.import_number == number)

    def rated_rows(self, number: int) -> list[int]:
        return self._distinct(ratings.c.row + 0, ratings.c.import_number == number)

    def raters_with_ratings(self) -> set[int]:
        return set(self._distinct(ratings.c.rater))

    def _distinct(self, column: Any, *conditions: Any) -> list[int]:
        with self.db.read() as connection:
            return sorted(connection.scalars(select(column).where(*conditions).distinct()))

    def versions_in_use(self) -> dict[int, int]:
        """By each judge's key."""
        with self.db.read() as connection:
            query = select(judge_versions.c.rater, judge_versions.c.id).where(judge_versions.c.in_use)
            return dict(connection.execute(query).all())

    def revisions(self, task: int, raters: Collection[int], version: int | None) -> pl.DataFrame:
        """Every revision of these people's labels, or with `version` of a judge's answers."""
        query = select(*ratings.c[tuple(REVISION)]).where(ratings.c.rater.in_(list(raters)))
        query = query.filter_by(task=task, role="label" if version is None else "answer", version=version)
        return self.db.frame(query, REVISION)

    def any_imported_label(self, keys: Iterable[int]) -> bool:
        """On these rows."""
        wanted = among(ratings.c.row, keys), ratings.c.imported, ratings.c.role == "label"
        with self.db.read() as connection:
            return connection.scalar(select(ratings.c.id).where(*wanted).limit(1)) is not None

    def imported_labels(self, tasks: Collection[int]) -> pl.DataFrame:
        """id, task, rater, row and value of every label that ever came from a file."""
        schema = dict.fromkeys(("id", "task", "rater", "row"), pl.Int64) | {"value": pl.String}
        # One pass through the table is quicker than the index by task, which visits each page once for each task.
        wanted = ratings.c.imported, (ratings.c.task + 0).in_(list(tasks)), ratings.c.role == "label"
        return self.db.frame(select(*ratings.c[tuple(schema)]).where(*wanted), schema)

    def moment(self) -> Moment:
        with self.db.read():
            return Moment(self._edits(), Ratings(self.db).last_key())

    def edited_since(self, moment: Moment) -> bool:
        return self._edits() != moment.edits

    def rated_since(self, moment: Moment) -> set[tuple[str, str]]:
        """The rater's name and the row's original id, for each later rating on the data set."""
        name = select(raters.c.name).where(raters.c.id == ratings.c.rater).scalar_subquery()
        row = select(rows.c.original_id).where(rows.c.id == ratings.c.row).scalar_subquery()
        query = select(name, row).where(ratings.c.population == "dataset")
        with self.db.read() as connection:
            parts = (connection.execute(query.where(later)) for later in ratings_after(connection, moment.rating))
            return {(who, original_id) for part in parts for who, original_id in part}

    def _edits(self) -> list[str | None]:
        return list(map(Settings(self.db).marks().get, _PLANNED_ON))
