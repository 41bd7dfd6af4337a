"""Reads all of a judge's answers or calls. A run stores them side by side, which SQLite does not know."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl
from sqlalchemy import Select, Table, and_, false, func, or_, select

from calibrant.models import JudgeVersion
from calibrant.store.backend import Schema
from calibrant.store.database import Database
from calibrant.store.portable import unindexed
from calibrant.store.tables.core import ratings

PIECE = 100_000
"""Consecutive keys."""
FILLED = 0.25
"""A piece of which this share is wanted is read off the table, in as little as half the time that the index takes."""


class Filed(NamedTuple):
    table: Table
    entries: Sequence[Mapping[str, Any]]
    """Each gives a value to every column of one index, of which `version` is one."""


def answers_of(version: JudgeVersion) -> Filed:
    same = {"role": "answer", "rater": version.rater}
    return Filed(ratings, [same | {"task": task, "version": key} for task, key in version.answers_under.items()])


def read_in_pieces(db: Database, query: Select[*tuple[Any, ...]], schema: Schema, filed: Filed) -> pl.DataFrame:
    """What the query gives of the records that are so filed, in no order."""
    (table, entries), parts, start = filed, [pl.DataFrame(schema=schema)], 0
    indexed = [and_(*(table.c[name] == value for name, value in entry.items())) for entry in entries]
    if db.backend.plans_scans:
        return db.frame(query.where(or_(false(), *indexed)), schema)
    versions = table.c.version.in_({entry["version"] for entry in entries})  # the quickest way to rule out the others
    with db.read() as connection:

        def of_each(figure: Any, keys: Any) -> list[int]:
            return [connection.scalar(select(figure).where(own, keys)) or 0 for own in indexed]

        while start := min(filter(None, of_each(func.min(table.c.id), table.c.id >= start)), default=0):
            piece = table.c.id.between(start, start + PIECE - 1)
            is_filled = sum(of_each(func.count(), piece)) >= FILLED * PIECE
            ways = [unindexed(versions & or_(*indexed))] if is_filled else indexed
            parts += [db.frame(query.where(piece, own), schema) for own in ways]
            start += PIECE
    return pl.concat(parts)
