"""Rows that were sent to Review, and when rows were settled there."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import delete, func, select

from calibrant.store.database import Part, batches, insert_many
from calibrant.store.tables.core import ratings, tasks
from calibrant.store.tables.labelling import referrals


class Referral(NamedTuple):
    note: str
    created_at: float


class Referrals(Part):
    def add(self, task: int, keys: Iterable[int], note: str) -> int:
        """A row that is sent again is open again, even if it was settled before."""
        unique, now = list(dict.fromkeys(keys)), time.time()
        with self.db.write() as connection:
            self.remove(task, unique)
            insert_many(
                connection, referrals, ["task", "row", "note", "created_at"], ((task, key, note, now) for key in unique)
            )
        return len(unique)

    def restore(self, task: int, key: int, referral: Referral) -> None:
        with self.db.write() as connection:
            self.remove(task, [key])
            insert_many(connection, referrals, ["task", "row", "note", "created_at"], [(task, key, *referral)])

    def remove(self, task: int, keys: Iterable[int]) -> None:
        with self.db.write() as connection:
            for batch in batches(keys):
                connection.execute(delete(referrals).where(referrals.c.task == task, referrals.c.row.in_(batch)))

    def of(self, task: int) -> dict[int, Referral]:
        query = select(referrals).where(referrals.c.task == task).order_by(referrals.c.created_at, referrals.c.row)
        with self.db.read() as connection:
            return {record.row: Referral(record.note, record.created_at) for record in connection.execute(query)}

    def settled(self, task: int | None = None) -> dict[int, float]:
        """When each row got the adjudication that stands: on that task, or else its latest on any."""
        row = ratings.c.row + 0  # keeps SQLite off the index by row
        query = select(row, func.max(ratings.c.created_at)).where(
            ratings.c.task.in_(select(tasks.c.id) if task is None else [task]),
            ratings.c.role == "adjudication",
            ratings.c.current,
            ratings.c.value.is_not(None),
        )
        with self.db.read() as connection:
            return dict(connection.execute(query.group_by(row)).all())
