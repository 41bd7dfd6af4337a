"""Notes. The comments that people gave with labels, skips and flags are read, sorted and edited as notes too."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import polars as pl
from sqlalchemy import Connection, delete, func, null, select, union, update

from calibrant.models.notes import FROM_NOTES, Note, comment_key
from calibrant.store.changes import Depends
from calibrant.store.database import Part, batches, insert_many
from calibrant.store.kept import by_row
from calibrant.store.portable import among, greatest, upsert
from calibrant.store.ratings import ANY_TASK, BY_PEOPLE
from calibrant.store.tables.core import ratings
from calibrant.store.tables.labelling import handouts
from calibrant.store.tables.notes import notes, notes_seen, readings

_SELECT = select(*(notes.c[name] for name in Note._fields)).order_by(notes.c.id)
_GIVEN = {
    **dict.fromkeys(["row", "rater", "task", "id"], pl.Int64),
    **dict.fromkeys(["reason", "draw"], pl.String),
    "created_at": pl.Float64,
    "import_number": pl.Int64,
}
_COMMENTED = ratings.c.current, ratings.c.reason != "", ratings.c.run.is_distinct_from(FROM_NOTES)
_NEW = upsert(notes)
_WRITE = _NEW.on_conflict_do_update(
    ["key"],
    set_={name: _NEW.excluded[name] for name in ("text", "written_at", "stamp")},
    where=_NEW.excluded.stamp > notes.c.stamp,
)
_SORT = _NEW.on_conflict_do_update(["key"], set_={"mode": _NEW.excluded.mode})


class Notes(Part):
    def all(self, rows: Collection[int] | None = None, *, comments: bool = True) -> list[Note]:
        """Of these rows, or else of all. Comments come last."""
        with self.db.read() as connection:
            stored = list(map(Note._make, _among(connection, _SELECT, notes.c.row, rows)))
            modes = {note.key: note.mode for note in stored}
            said = self._comments(connection, rows) if comments else ()
            return [note for note in stored if note.text] + [one._replace(mode=modes.get(one.key)) for one in said]

    def noted_rows(self) -> set[int]:
        return {note.row for note in self.all()}

    def keys(self) -> set[str]:
        """Those of removed notes too."""
        with self.db.read() as connection:
            return set(connection.scalars(select(notes.c.key)))

    def count(self, rater: int | None = None) -> int:
        """Without comments."""
        query = select(func.count()).where(notes.c.text != "", *([notes.c.rater == rater] if rater else []))
        with self.db.read() as connection:
            return connection.scalar(query) or 0

    def authors(self) -> set[int]:
        """Whoever has written a note or read a row."""
        with self.db.read() as connection:
            return set(connection.scalars(union(select(notes.c.rater), select(readings.c.rater))))

    def write(self, written: Iterable[Note]) -> None:
        """New notes, and edits. A removed note keeps its record, so that an earlier edit cannot bring it back."""
        self._upsert(_WRITE, written)

    def add(self, new: Sequence[Note]) -> None:
        """In bulk, for notes whose keys are new."""
        with self.db.write() as connection:
            insert_many(connection, notes, Note._fields, new)

    def sort(self, chosen: Iterable[Note], mode: int | None) -> None:
        self._upsert(_SORT, (note._replace(mode=mode, text="" if note.is_comment else note.text) for note in chosen))

    def reword(self, note: Note, text: str) -> None:
        """An empty text removes it."""
        with self.db.write() as connection:
            if not note.is_comment:
                stamp = greatest(notes.c.stamp + 1, time.time() * 1000)
                edit = update(notes).where(notes.c.key == note.key)
                connection.execute(edit.values(text=text, written_at=time.time(), stamp=stamp))
                return
            connection.execute(update(handouts).filter_by(rater=note.rater, row=note.row).values(comment=text))
            own = update(ratings).filter_by(rater=note.rater, row=note.row).where(BY_PEOPLE, *_COMMENTED)
            connection.execute(own.values(reason=text or None).execution_options(topics=["labels"]))
            self.sort([note], note.mode if text else None)

    def remove_import(self, number: int) -> int:
        """Its notes, and the reading that it stated. Returns how many notes went."""
        with self.db.write() as connection:
            connection.execute(delete(readings).where(readings.c.import_number == number))
            return connection.execute(delete(notes).where(notes.c.import_number == number)).rowcount

    def expose(self, rater: int, rows: Collection[int]) -> None:
        """Records that a person is being shown others' notes, so that their later labels there are not blind."""
        seen = select(notes_seen.c.row).where(notes_seen.c.rater == rater)
        with self.db.read() as connection:
            new = set(rows).difference(row for (row,) in _among(connection, seen, notes_seen.c.row, rows))
        if new:
            with self.db.write() as connection:
                records = [{"row": row, "rater": rater, "created_at": time.time()} for row in new]
                connection.execute(upsert(notes_seen).on_conflict_do_nothing(), records)

    def _comments(self, connection: Connection, rows: Collection[int] | None) -> Iterator[Note]:
        """One for each person and row, although the screen stores it with each of their labels there."""

        def read(*scope: Any) -> pl.DataFrame:
            records = connection.execute(select(*ratings.c[tuple(_GIVEN)]).where(*_COMMENTED, *scope))
            return pl.DataFrame(list(map(tuple, records)), _GIVEN, orient="row")

        if rows is None:
            given = by_row(self.db, "comments", read, [ANY_TASK, BY_PEOPLE], Depends("labels"))
        else:
            given = read(BY_PEOPLE, among(ratings.c.row, rows)).sort("task", "id")
        typed = select(*handouts.c["row", "rater", "comment", "draw"], null(), null()).where(handouts.c.comment != "")
        found: dict[tuple[int, int], tuple[Note, list[str]]] = {}
        for row, rater, text, draw, at, number in (
            *given.drop("task", "id").iter_rows(),
            *_among(connection, typed, handouts.c.row, rows),
        ):
            note = Note(comment_key(rater, row), row, rater, "", draw=draw, written_at=at or 0.0, import_number=number)
            found.setdefault((row, rater), (note, []))[1].append(text.strip())
        for _, (note, texts) in sorted(found.items()):
            if text := "\n".join(dict.fromkeys(filter(None, texts))):
                yield note._replace(text=text)

    def _upsert(self, statement: Any, records: Iterable[Note]) -> None:
        if values := [record._asdict() for record in records]:
            with self.db.write() as connection:
                connection.execute(statement, values)


def _among(connection: Connection, query: Any, column: Any, rows: Collection[int] | None) -> Iterator[Any]:
    for part in [query] if rows is None else (query.where(column.in_(batch)) for batch in batches(rows)):
        yield from connection.execute(part)
