"""Finds and changes stored text, by the schema: a new table or column is covered without a line here."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    String,
    Table,
    bindparam,
    delete,
    func,
    null,
    select,
    update,
)

from calibrant.models import Setting
from calibrant.store.database import MARKS, Database, Part, batches
from calibrant.store.deleting import cascade, deleting
from calibrant.store.portable import has_text
from calibrant.store.settings import Settings
from calibrant.store.tables import metadata
from calibrant.store.tables.core import SPENT, embeddings, judge_versions, next_key, raters, ratings, rows, settings
from calibrant.store.tables.labelling import handouts
from calibrant.store.tables.monitoring import spans
from calibrant.store.visibility import as_stored

CODES = {"population", "role", "draw", "status", "state", "method", "digest", "key", "run"}
"""In any table, columns of these names hold Calibrant's own words. So do primary and foreign keys."""
NAMES = {
    "tasks.name",
    "tasks.kind",
    "raters.name",
    "raters.kind",
    "tokens.name",
    "tokens.kind",
    "jobs.kind",
    "traces.evals",
    "notes.cell",
}
NO_WORK = {"notes_seen", "holds", "handouts", "exposures", "label_requests", "referrals", "learned_rows", "tuned_rows"}
"""Tables whose records on a row are nobody's labour or expense."""


class Spent(Setting):
    """See `next_key`. Each erasure changes it, and so outdates every kept result that rests on the settings."""

    key = SPENT

    rows: int = 0
    ratings: int = 0
    erasures: int = 0


class Stored(NamedTuple):
    table: str
    column: str
    key: Any
    """The record's primary key: a tuple, where that has several columns."""
    value: Any
    is_json: bool


def text_columns(table: Table) -> list[Column]:
    columns = (c for c in table.c if isinstance(c.type, String | JSON) and not (c.primary_key or c.foreign_keys))
    return [column for column in columns if column.name not in CODES and f"{table.name}.{column.name}" not in NAMES]


@dataclass
class Search:
    """Texts that hold `hint`. With `but_rows`, only those that can quote these rows without belonging to them."""

    db: Database
    hint: str
    but_rows: Collection[int] | None
    versions: Collection[int]
    """With `but_rows`, the judge versions whose words on other rows are searched."""
    _later: dict[str, ColumnElement[bool]] = field(default_factory=dict)

    def texts(self) -> Iterator[Stored]:
        with self.db.read() as connection:
            for table in metadata.sorted_tables:
                self._later[table.name] = self.db.backend.later_records(connection, table)
                for column in text_columns(table):
                    yield from self._read(connection, column)

    def again(self, hits: Sequence[Stored]) -> Iterator[Stored]:
        """These as they are now, and the records that have come since."""
        keys = defaultdict(set)
        for hit in hits:
            keys[hit.table, hit.column].add(_parts(hit.key)[0])
        with self.db.read() as connection:
            for table in metadata.sorted_tables:
                first = _key(table)[0]
                for column in text_columns(table):
                    for which in (self._later[table.name], *map(first.in_, batches(keys[table.name, column.name]))):
                        yield from self._read(connection, column, which)

    def _read(self, connection: Connection, column: Column, *conditions: Any) -> Iterator[Stored]:
        table, stored = column.table, as_stored(column.table)
        value = stored.c[column.name]
        row = _reference(table, rows)
        query = select(value, stored.c[row] if row else null(), *_key(table)).where(value.is_not(None), *conditions)
        if self.hint:
            query = query.where(has_text(value, self.hint))
        if column is ratings.c.value:  # JSON, most of which is numbers that stand for outcomes
            query = query.where(has_text(value, '"'))
        if table is settings:
            query = query.where(stored.c.key != MARKS)
        if column is rows.c.original_id:  # a log's is random, and ties it to its spans
            query = query.where(stored.c.population == "dataset")
        if self.but_rows is not None:
            if table in (rows, spans):
                return
            if row and (version := _reference(table, judge_versions)):
                query = query.where(stored.c[version].is_(None) | stored.c[version].in_(self.versions))
        is_json = isinstance(column.type, JSON)
        for text, about, *key in connection.execute(query.execution_options(yield_per=2000)):
            if about not in (self.but_rows or ()):
                yield Stored(table.name, column.name, tuple(key) if key[1:] else key[0], text, is_json)


class Erasure(Part):
    def search(self, hint: str = "", but_rows: Collection[int] | None = None, versions: Collection[int] = ()) -> Search:
        return Search(self.db, hint, but_rows, versions)

    def change(self, changes: Iterable[tuple[Stored, Any]]) -> None:
        by_column = defaultdict(list)
        for stored, new in changes:
            which = {f"key{place}": part for place, part in enumerate(_parts(stored.key))}
            by_column[stored.table, stored.column].append({**which, "new": new})
        with self.db.write() as connection:
            for (name, column), values in by_column.items():
                table = metadata.tables[name]
                same = (part == bindparam(f"key{place}") for place, part in enumerate(_key(table)))
                new = bindparam("new", type_=table.c[column].type)
                connection.execute(update(as_stored(table)).where(*same).values({column: new}), values)
            connection.execute(delete(embeddings))  # a vector tells much of its text, and nothing says which that was
            self._note(connection)

    def traces_of(self, keys: Iterable[tuple[str, str]]) -> set[str]:
        """Those of the spans with these keys."""
        return {trace for trace, _ in keys}

    def count_ratings(self, keys: Iterable[int]) -> int:
        with self.db.read() as connection:
            queries = (select(func.count()).where(ratings.c.row.in_(batch)) for batch in batches(keys))
            return sum(connection.execute(query).scalar_one() for query in queries)

    def worked_on(self, keys: range) -> set[int]:
        """Those of the rows that have a rating, a call, a comment, a flag or a record of any kind unknown here."""
        remarked = (handouts.c.comment != "") | handouts.c.flagged_at.is_not(None)
        queries = [select(handouts.c.row).where(handouts.c.rater.in_(select(raters.c.id)), remarked)]
        for table in metadata.sorted_tables:
            if table.name not in NO_WORK and (row := _reference(table, rows)):
                queries.append(select(table.c[row]))
        with self.db.read() as connection:
            among = (query.where(query.selected_columns[0].between(keys.start, keys.stop - 1)) for query in queries)
            return {key for query in among for key in connection.scalars(query.distinct())}

    def remove_rows(self, keys: Iterable[int]) -> None:
        self._remove(rows, keys)

    def remove_ratings(self, keys: Iterable[int]) -> None:
        self._remove(ratings, keys)

    def _remove(self, table: Table, keys: Iterable[int]) -> None:
        """With all that refers to them. Their keys are never given again."""
        with deleting(self.db) as connection:
            self._note(connection)
            for batch in batches(keys):
                cascade(connection, table, table.c.id.in_(batch))

    def _note(self, connection: Connection) -> None:
        erasures = Settings(self.db).get(Spent).erasures + 1
        last = {table.name: next_key(connection, table) - 1 for table in (rows, ratings)}
        Settings(self.db).save(Spent(erasures=erasures, **last))

    def compact(self) -> list[str]:
        """Until then, the database's files still hold what was deleted or changed. See `Backend.compact`."""
        return self.db.backend.compact()


def _key(table: Table) -> list[ColumnElement[Any]]:
    return [as_stored(table).c[column.name] for column in table.primary_key]


def _parts(key: Any) -> tuple:
    return key if isinstance(key, tuple) else (key,)


def _reference(table: Table, parent: Table) -> str | None:
    return next((key.parent.name for key in table.foreign_keys if key.column.table is parent), None)
