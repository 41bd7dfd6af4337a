"""How much each person has labelled, and when."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import func, literal_column, select

from calibrant.models import Population, Role
from calibrant.store.database import Part
from calibrant.store.queue_terms import Needed, labelled_by, standing
from calibrant.store.tables.core import ratings

_STANDS = ratings.c.current & ratings.c.value.is_not(None)


class Touch(NamedTuple):
    """A label, as far as it tells of the work."""

    created_at: float
    row: int
    seconds: float | None
    imported: bool


class Effort(Part):
    def rows_done(self, needed: Needed, rater: int | None = None) -> Counter[tuple[int, Population]]:
        """By rater and population; for one rater, or else for all."""
        first, *others = needed
        own = standing(first, *ratings.c["rater", "population", "row"])
        own = own if rater is None else own.where(ratings.c.rater + 0 == rater)
        done = (own.distinct() if len(first) > 1 else own).subquery()
        groups = done.c.rater + literal_column("0"), done.c.population  # adding 0 keeps SQLite on the small index
        query = select(*groups, func.count()).group_by(*groups)
        with self.db.read() as connection:
            records = connection.execute(query.where(*(labelled_by(done.c.rater, done.c.row, one) for one in others)))
            return Counter({(who, population): rows for who, population, rows in records})

    def latest(self, rater: int, tasks: Sequence[int], limit: int) -> list[Touch]:
        """Of the labels that stand, up to `limit` for each task, newest first."""
        query = (
            select(*(ratings.c[name] for name in Touch._fields))
            .where(_STANDS)
            .order_by(ratings.c.id.desc())
            .limit(limit)
        )
        with self.db.read() as connection:
            records = [
                Touch(*record) for task in tasks for record in connection.execute(query.where(*_by(rater, task)))
            ]
        return sorted(records, key=lambda touch: touch.created_at, reverse=True)

    def count(self, rater: int, task: int, role: Role) -> tuple[int, int]:
        """The person's answers that stand, and all their revisions."""
        query = select(func.count().filter(_STANDS), func.count()).where(*_by(rater, task, role))
        with self.db.read() as connection:
            standing_now, revisions = connection.execute(query).one()
        return standing_now, revisions


def _by(rater: int, task: int, role: Role = "label") -> list[Any]:
    """Every column of the index by task, so that it also gives the order."""
    return [ratings.c.task == task, ratings.c.role == role, ratings.c.version.is_(None), ratings.c.rater == rater]
