"""Pieces of SQL about who has labelled or holds a row, shared by the queue's queries."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select, text

from calibrant.store.tables.core import ratings
from calibrant.store.tables.labelling import STANDING_LABEL, handouts, holds

Needed = Sequence[Sequence[int]]
"""Groups of task ids. A person is done with a row once they have a label in each group."""


def standing(tasks: Sequence[int], *columns: Any) -> Select[Any]:
    """A query over the labels that stand now."""
    return select(*columns).select_from(ratings).where(text(STANDING_LABEL), ratings.c.task.in_(tasks))


def labelled_by(rater: Any, row: Any, tasks: Sequence[int]) -> ColumnElement[bool]:
    return standing(tasks, 1).where(ratings.c.row == row, ratings.c.rater == rater).exists()


def people_on(row: Any, tasks: Sequence[int]) -> ColumnElement[int]:
    # Within one task no person stands twice, and DISTINCT costs a temporary table for each row.
    count = func.count() if len(tasks) == 1 else func.count(ratings.c.rater.distinct())
    return standing(tasks, count).where(ratings.c.row == row).scalar_subquery()


def held_by_others(rater: int, row: Any) -> ColumnElement[int]:
    live = select(func.count()).where(holds.c.row == row, holds.c.rater != rater, holds.c.until > time.time())
    return live.scalar_subquery()


def skipped_by(rater: int, row: Any) -> ColumnElement[bool]:
    return select(1).where(handouts.c.rater == rater, handouts.c.row == row, handouts.c.skipped).exists()
