"""What an import needs to know about earlier ones."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import select

from calibrant.models import Draw, Setting
from calibrant.store.database import Part
from calibrant.store.tables.core import ratings


class PastImports(Setting):
    key = "past_imports"

    digests: tuple[str, ...] = ()
    """One for each set of one rater's ratings of one task that was imported."""


class Revision(NamedTuple):
    row: int
    value: str | None
    current: bool
    imported: bool
    draw: Draw | None


class Imports(Part):
    def revisions(self, task: int, rater: int, version: int | None) -> Iterator[Revision]:
        """Every revision of a person's labels, or with `version` of a judge's answers."""
        query = select(*(ratings.c[name] for name in Revision._fields)).filter_by(
            task=task, role="label" if version is None else "answer", version=version, rater=rater
        )
        with self.db.read() as connection:
            records = connection.execute(query).all()
        return map(Revision._make, records)
