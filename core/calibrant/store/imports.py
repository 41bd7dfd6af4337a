"""What an import needs to know about the ratings that are there, and whether they changed while it was checked."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import func, select

from calibrant.models import Draw
from calibrant.store.database import Part
from calibrant.store.settings import LAST_EDIT
from calibrant.store.tables.core import ratings, rows, settings


class Revision(NamedTuple):
    row: int
    value: str | None
    current: bool
    imported: bool
    draw: Draw | None
    reason: str | None


class Moment(NamedTuple):
    """How far the store had come."""

    edit: str | None
    row: int | None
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
            return Moment(
                connection.scalar(select(settings.c.value).where(settings.c.key == LAST_EDIT)),
                connection.scalar(select(func.max(rows.c.id)).where(rows.c.population == "dataset")),
                connection.scalar(select(func.max(ratings.c.id))) or 0,
            )

    def raters_since(self, moment: Moment) -> set[int]:
        with self.db.read() as connection:
            return set(connection.scalars(select(ratings.c.rater).where(ratings.c.id > moment.rating)))
