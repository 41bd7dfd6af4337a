"""Which rows each annotator was given, with their skips, flags and comments."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import delete, select, text, update

from calibrant.models import Draw
from calibrant.models.labelling import Handout
from calibrant.store.database import Part
from calibrant.store.portable import upsert
from calibrant.store.tables.core import raters
from calibrant.store.tables.labelling import MARKED, handouts, holds

_SELECT = select(*(handouts.c[name] for name in Handout._fields))


def _upsert(*columns: str) -> Any:
    new = upsert(handouts)
    return new.on_conflict_do_update(["rater", "row"], set_={name: new.excluded[name] for name in columns})


_GIVE, _SAVE = _upsert("draw"), _upsert("skipped", "flagged_at", "comment")
_SAVE = _SAVE.execution_options(topics=["handouts", "notes"])  # a comment is a note


class Handouts(Part):
    def give(self, rater: int, draws: Mapping[int, Draw]) -> None:
        """Notes how each row was drawn now, for a label that may only arrive after a restart."""
        self._write(_GIVE, (Handout(row, rater, draw) for row, draw in sorted(draws.items())))

    def save(self, changed: Iterable[Handout]) -> None:
        self._write(_SAVE, changed)

    def of(self, rater: int, keys: Collection[int]) -> dict[int, Handout]:
        return {found.row: found for found in self._read(handouts.c.rater == rater, handouts.c.row.in_(keys))}

    def marked(self, rater: int | None = None) -> list[Handout]:
        """Those that are skipped or flagged."""
        mine = [] if rater is None else [handouts.c.rater == rater]
        return self._read(text(MARKED), *mine)

    def flagged(self, key: int) -> list[Handout]:
        anyone = handouts.c.rater.in_(select(raters.c.id))  # lets the primary key be used
        return self._read(anyone, handouts.c.row == key, handouts.c.flagged_at.is_not(None))

    def release(self, rater: int, keys: Collection[int]) -> None:
        """Ends the person's hold on these rows."""
        with self.db.write() as connection:
            connection.execute(delete(holds).where(holds.c.rater == rater, holds.c.row.in_(keys)))

    def unskip(self, rater: int) -> None:
        with self.db.write() as connection:
            connection.execute(
                update(handouts).where(handouts.c.rater == rater, handouts.c.skipped).values(skipped=False)
            )

    def _read(self, *conditions: Any) -> list[Handout]:
        query = _SELECT.where(*conditions).order_by(handouts.c.rater, handouts.c.row)
        with self.db.read() as connection:
            return list(map(Handout._make, connection.execute(query)))

    def _write(self, statement: Any, records: Iterable[Handout]) -> None:
        if values := [record._asdict() for record in records]:
            with self.db.write() as connection:
                connection.execute(statement, values)
