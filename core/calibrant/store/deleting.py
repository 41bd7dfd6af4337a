"""Deleting a task, judge or person in one small transaction, however many ratings and calls it has.

Those stay behind as orphans, which no query sees (see `visibility`), and are then removed in short turns. If the
process is killed first, the next deletion, import or erasure removes them.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Connection, Table, TextClause, delete, insert, select, text, tuple_, update

from calibrant.store.database import Database, Turns
from calibrant.store.tables import metadata
from calibrant.store.tables.core import settings
from calibrant.store.transaction import transaction_of
from calibrant.store.visibility import ORPHANS, as_stored, has_parents, lazy_references

BATCH = 1500
_FLAG = settings.c.key == ORPHANS


@contextmanager
def deleting(db: Database) -> Iterator[Connection]:
    """A write in which to call `remove`. Inside an ordinary write, all is deleted at once instead."""
    nested = db.writing
    with db.write(foreign_keys=False) as connection:
        yield connection
    if not nested:
        remove_orphans(db)


def remove(db: Database, table: Table, key: int) -> None:
    """A record of `tasks` or `raters`, with all that refers to it."""
    with deleting(db) as connection:
        cascade(connection, table, table.c.id == key)
        if transaction_of(connection).mode.foreign_keys:
            return
        connection.execute(delete(settings).where(_FLAG).execution_options(topics=()))
        connection.execute(
            insert(settings).values(key=ORPHANS, value=secrets.token_hex(6)).execution_options(topics=())
        )


def cascade(connection: Connection, table: Table, which: ColumnElement[bool]) -> None:
    """Each table is searched once, where SQLite would search one that lacks an index for each deleted record."""
    at_once = transaction_of(connection).mode.foreign_keys
    for child in metadata.tables.values():
        for key in child.foreign_keys.difference([] if at_once else lazy_references(child)):
            if key.column.table is table and child is not table:
                refers = key.parent.in_(select(key.column).where(which))
                if key.ondelete == "SET NULL":
                    connection.execute(update(child).where(refers).values({key.parent: None}))
                else:
                    cascade(connection, child, refers)
    connection.execute(delete(table).where(which))


def remove_orphans(db: Database) -> None:
    """Any number of processes may do this at once."""
    turns = Turns(db, foreign_keys=True)
    while True:
        with db.read() as connection:
            flag = connection.scalar(select(settings.c.value).where(_FLAG))
        if flag is None:
            return
        # Only a pass that finds nothing shows that all are gone, those of a deletion during a pass too.
        if not sum(_remove_from(db, turns, table) for table in metadata.sorted_tables if lazy_references(table)):
            with turns.next() as connection:
                if connection.scalar(select(settings.c.value).where(_FLAG)) == flag:
                    connection.execute(delete(settings).where(_FLAG))


def _remove_from(db: Database, turns: Turns, table: Table) -> int:
    stored, removed = as_stored(table), 0
    key = [stored.c[column.name] for column in table.primary_key]
    later: list[ColumnElement[bool]] = []

    def is_orphan(connection: Connection) -> TextClause:
        revealed = transaction_of(connection).half_done(connection).not_staged(table)  # others' may be yet to come
        return text(" AND ".join([f"NOT ({has_parents(table)})", *revealed]))

    while True:
        with db.read() as connection:
            query = select(*key).where(*later, is_orphan(connection)).order_by(*key)
            found = connection.execute(query.limit(BATCH)).all()
        if not found:
            return removed
        with turns.next() as connection:
            these = (column.in_(set(values)) for column, values in zip(key, zip(*found, strict=True), strict=True))
            connection.execute(delete(stored).where(*these, is_orphan(connection)))
        later, removed = [tuple_(*key) > tuple(found[-1])], removed + len(found)
