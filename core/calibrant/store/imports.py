"""What an import needs to know about the ratings that are there, and whether they changed while it was checked."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import func, select

from calibrant.models import Draw
from calibrant.store.database import Part
from calibrant.store.settings import Settings
from calibrant.store.tables.core import raters, ratings, rows

_PLANNED_ON = ["rows", "tasks", "judge_versions", "learned_rows", "deletions", "settings:layout", "settings:sealing"]


class Revision(NamedTuple):
    row: int
    value: str | None
    current: bool
    imported: bool
    draw: Draw | None
    reason: str | None


class Moment(NamedTuple):
    """How far the store had come."""

    edits: list[str | None]
    rating: int


class Imports(Part):
    def revisions(self, task: int, rater: int, version: int | None) -> Iterator[Revision]:
        """Every revision of a person's labels, or with `version` of a judge's answers."""
        query = select(*(ratings.c[name] for name in Revision._fields)).filter_by(
            task=task, role="label" if version is None else "answer", version=version, rater=rater
        )
        with self.db.read() as connection:
            records = connection.execute(query).all()
        return map(Revision._make, records)

    def imported_labels(self, task: int) -> Iterator[tuple[int, int, str]]:
        """(rater, row, value) of every label that ever came from a file."""
        query = select(ratings.c.rater, ratings.c.row, ratings.c.value).filter_by(task=task, role="label")
        with self.db.read() as connection:
            yield from connection.execute(query.where(ratings.c.imported).order_by(ratings.c.id)).all()

    def moment(self) -> Moment:
        with self.db.read() as connection:
            return Moment(self._edits(), connection.scalar(select(func.max(ratings.c.id))) or 0)

    def edited_since(self, moment: Moment) -> bool:
        return self._edits() != moment.edits

    def rated_since(self, moment: Moment) -> set[tuple[str, str]]:
        """The rater's name and the row's original id, for each later rating on the data set."""
        name = select(raters.c.name).where(raters.c.id == ratings.c.rater).scalar_subquery()
        row = select(rows.c.original_id).where(rows.c.id == ratings.c.row).scalar_subquery()
        query = select(name, row).where(ratings.c.id > moment.rating, ratings.c.population == "dataset")
        with self.db.read() as connection:
            return {(who, original_id) for who, original_id in connection.execute(query)}

    def _edits(self) -> list[str | None]:
        return list(map(Settings(self.db).marks().get, _PLANNED_ON))
