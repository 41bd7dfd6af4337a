"""What queries see while large work is half done. It lets that work take effect in one small transaction.

A query then reads a table through a subquery that leaves out staged records and orphans, and that applies retirements.
The database folds it into the query and uses the same indexes. While nothing is half done, it reads the table itself.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

from sqlalchemy import Connection, ForeignKey, Table, TableClause, column
from sqlalchemy.sql.compiler import SQLCompiler

from calibrant.store.tables.core import UNSEEN, judge_versions, metadata, raters, ratings, rows, tasks

ORPHANS = "orphans"
"""A setting that exists while records may remain of a task or rater that was deleted."""
PLACEHOLDER = "<<seen "
"""It is no valid SQL, so a statement that misses `HalfDone.fill_in` fails rather than shows too much."""

_PLACE = re.compile(rf"{PLACEHOLDER}(\w+)>>")
_RETIRED = {"current": "", "current_blind": " AND NOT stays_blind"}
_STATE = (
    f"SELECT (SELECT value FROM settings WHERE key = '{UNSEEN}'), (SELECT 1 FROM settings WHERE key = '{ORPHANS}'), "
    "(SELECT min(rating) FROM retiring)"
)


class Seeing(SQLCompiler):
    """Leaves a placeholder wherever such a table is read."""

    def visit_table(self, table: Any, **how: Any) -> str:  # type: ignore[override]
        name: str = super().visit_table(table, **how)
        is_read = how.get("asfrom") and not how.get("iscrud") and getattr(table, "metadata", None) is metadata
        if not (is_read and (table is rows or lazy_references(table))):
            return name
        seen, alias = f"{PLACEHOLDER}{table.name}>>", how.get("enclosing_alias")
        return seen if alias is not None and alias.element is table else f"{seen} AS {name}"


@dataclass(frozen=True)
class HalfDone:
    TABLES: ClassVar = ("settings", "retiring")
    """Those that it is read from."""

    unseen: dict[str, list[int]]
    """For rows and ratings, the first and last key of what `Staging` has not revealed."""
    orphans: bool
    retiring: bool

    @classmethod
    def read(cls, connection: Connection) -> "HalfDone":
        unseen, orphans, retiring = connection.exec_driver_sql(_STATE).one()
        return cls(json.loads(unseen or "{}"), orphans is not None, retiring is not None and unseen is None)

    def not_staged(self, table: Table) -> list[str]:
        first, last = self.unseen.get(table.name, (1, 0))
        return [f"id NOT BETWEEN {first:d} AND {last:d}"] if first <= last else []

    def fill_in(self, statement: str) -> str:
        return _PLACE.sub(lambda place: self._seen(metadata.tables[place[1]]), statement)

    def _seen(self, table: Table) -> str:
        conditions = self.not_staged(table)
        if self.orphans and lazy_references(table):  # in a form that planners take for nearly always true
            conditions.append(f"CASE WHEN {has_parents(table)} THEN 1 END IS NOT NULL")
        columns = ", ".join(_with_retirements()) if self.retiring and table is ratings else "*"
        if not conditions and columns == "*":
            return f'"{table.name}"'
        return f'(SELECT {columns} FROM "{table.name}" WHERE {" AND ".join(conditions) or "TRUE"})'


@cache
def as_stored(table: Table) -> TableClause:
    """The table with all that queries leave out."""
    return TableClause(table.name, *(column(each.name, each.type) for each in table.c))


@cache
def lazy_references(table: Table) -> list[ForeignKey]:
    """Those that a deletion does not follow at once: the table grows with the rows, and no key is given twice."""
    if not any(key.column.table is rows for key in table.foreign_keys):
        return []
    keys = (key for key in table.foreign_keys if key.ondelete == "CASCADE")
    return sorted((key for key in keys if key.column.table in (tasks, raters, judge_versions)), key=str)


def has_parents(table: Table) -> str:
    """A condition in SQL. A rating's version goes only with its rater, and to ask for it would spoil an index."""
    keys = (key for key in lazy_references(table) if key.parent is not ratings.c.version)
    names = ((key.parent.name, key.column.table.name) for key in keys)
    return " AND ".join(f'("{own}" IS NULL OR "{own}" IN (SELECT id FROM {parent}))' for own, parent in names)


def _with_retirements() -> Iterator[str]:
    """Retiring only ever clears a mark. So it can be written with AND, which keeps the partial indexes usable."""
    for name in (each.name for each in ratings.c):
        if name in _RETIRED:
            listed = f"SELECT 1 FROM retiring WHERE rating = ratings.id{_RETIRED[name]}"
            yield f'("{name}" AND NOT EXISTS ({listed})) AS "{name}"'
        else:
            yield f'"{name}"'
