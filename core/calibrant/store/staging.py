"""Large writes that keep nobody waiting, and are still all or nothing.

Rows and ratings are written in short transactions, under keys that every query leaves out (see `visibility`), and so is
the list of the revisions that they retire. One last transaction, of a fixed size, lets both take effect. What a failed
or killed write leaves behind is seen either whole or not at all, and the next one tidies it.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TypeVar

import polars as pl
from sqlalchemy import Connection, Table, delete, insert, select

from calibrant.errors import ConnectionLost, InputError, StoreError
from calibrant.models import Cell, Rating, Role
from calibrant.store.changes import topic_of
from calibrant.store.database import Database, Part, Turns, batches, insert_frame, insert_many
from calibrant.store.deleting import remove_orphans
from calibrant.store.locks import FOREVER, Lock
from calibrant.store.ratings import RATING_COLUMNS, rating_record, supersede, work_out
from calibrant.store.rows import ROW_COLUMNS, row_records
from calibrant.store.tables.core import UNSEEN, next_key, ratings, retiring, rows, settings
from calibrant.store.transaction import transaction_of
from calibrant.store.visibility import as_stored

T = TypeVar("T")

Progress = Callable[[int, int], None]
"""Told how many rows and ratings are written, and of how many. If it raises, nothing is stored."""

BATCH = 1500
BATCH_CHARACTERS = 4_000_000
TRIES = 5
MOST_UNDER_LOCK, SHORT_SECONDS = 1500, 0.3
"""Records, and seconds of CPU. Smaller work that was outdated holds the write lock for its next try."""


class Outdated(Exception):
    """What the write was planned on has changed since."""


class Staging(Part):
    def run(self, attempt: Callable[["Stage"], T]) -> T:
        """Calls `attempt` until it raises no `Outdated`. It gives up sooner than keep everyone's saves waiting."""
        with self.alone() as lock:
            for _ in range(TRIES):
                stage, start = Stage(self.db, lock), time.thread_time()
                with suppress(Outdated):
                    return self._try(attempt, stage)
                if stage.total <= MOST_UNDER_LOCK and time.thread_time() - start < SHORT_SECONDS:
                    with self.db.write():
                        return self._try(attempt, Stage(self.db, lock))
        raise InputError(
            f"Nothing was stored: during each of {TRIES} tries, someone changed the same ratings, or edited the "
            "rows, tasks or judges. Try again when they have paused."
        )

    def _try(self, attempt: Callable[["Stage"], T], stage: "Stage") -> T:
        try:
            result = attempt(stage)
        except Exception:
            with suppress(StoreError):  # the next one tidies up, and the first failure is the one to tell
                stage.sweep()
            raise
        with suppress(StoreError):  # all is stored, even if the disk is now full
            stage.sweep()
        return result

    @contextmanager
    def alone(self) -> Iterator[Lock]:
        """One at a time. The lock dies with its process, so whoever gets it knows that unseen records are leftovers."""
        try:
            # To wait inside a write would be to wait for someone who is waiting for us.
            lock = self.db.lock("staging", 0 if self.db.writing else FOREVER)
        except OSError as error:
            raise StoreError(f"{self.db.place} cannot be written: {error.strerror}. Nothing was stored.") from error
        if lock is None:
            raise InputError("An import into this project is under way. Try again when it has finished.")
        try:
            Stage(self.db, lock).sweep()
            remove_orphans(self.db)
            yield lock
        finally:
            lock.release()


class Stage:
    """One try: `begin`, add rows and ratings, and reveal them."""

    def __init__(self, db: Database, lock: Lock) -> None:
        self.db, self._lock = db, lock
        self._nested = db.writing
        self._topics: set[str] = set()
        self._superseded: dict[int, bool] = {}
        self._done = self.total = 0
        self._turns = Turns(db, foreign_keys=False)  # a rating may refer to a rater who is yet to come

    @contextmanager
    def _turn(self) -> Iterator[Connection]:
        with self._turns.next() as connection:
            self._require_lock()
            yield connection

    def _require_lock(self) -> None:
        """Whoever has taken it since takes this one's records for leftovers."""
        if not self._lock.held():
            raise ConnectionLost(f"The connection to {self.db.place} was lost, and nothing was stored. Try again.")

    def begin(
        self, set_up: Callable[[], T], new_rows: int, new_ratings: int, progress: Progress = lambda *_: None
    ) -> T:
        """`set_up` makes the small writes that go with the large one, and returns the keys that the ratings need.

        Here it is only rehearsed, and its keys are reserved. It runs again when all is revealed.
        """
        self._set_up, self._progress, self.total = set_up, progress, new_rows + new_ratings
        progress(0, self.total)
        with self._turn() as connection:
            self._prepared = prepared = set_up() if self._nested else self._rehearse(connection, set_up)
            row, rating = next_key(connection, rows), next_key(connection, ratings)
            self.row_keys, self._rating_keys = range(row, row + new_rows), iter(range(rating, rating + new_ratings))
            unseen = {"rows": [row, row + new_rows - 1], "ratings": [rating, rating + new_ratings - 1]}
            connection.execute(insert(settings).values(key=UNSEEN, value=unseen).execution_options(topics=()))
        return prepared

    def _rehearse(self, connection: Connection, set_up: Callable[[], T]) -> T:
        before = counters(connection)
        connection.exec_driver_sql("SAVEPOINT rehearsal")
        prepared = set_up()
        after = counters(connection)
        connection.exec_driver_sql("ROLLBACK TO rehearsal")
        self._reserved = {name: iter(range(before.get(name, 0) + 1, last + 1)) for name, last in after.items()}
        set_counters(connection, after)
        return prepared

    def add_rows(self, new: Iterable[tuple[str, Mapping[str, Cell]]]) -> None:
        """They get `row_keys`, in order."""
        batch, characters = [], 0
        for record in row_records(new, self.row_keys.start, "dataset"):
            batch.append(record)
            characters += len(record[-1])
            if len(batch) == BATCH or characters > BATCH_CHARACTERS or record[0] == self.row_keys[-1]:
                self._topics.add("rows")
                self._write(rows, ROW_COLUMNS, batch)
                batch, characters = [], 0

    def add_ratings(self, new: Iterable[Rating]) -> None:
        """Give them by row, so that a turn changes few pages of the indexes.

        The caller must make sure, when it reveals them, that nobody has revised the same ratings meanwhile.
        """
        for batch in batches(new, BATCH):
            with self.db.read() as connection:
                for key, blind in work_out(connection, batch, as_stored(ratings)).items():
                    self._superseded[key] = blind and self._superseded.get(key, True)
            self._topics.update(map(topic_of, batch))
            self._write(ratings, RATING_COLUMNS, [rating_record(each, next(self._rating_keys)) for each in batch])

    def add_completed(self, new: pl.DataFrame, superseded: Iterable[int]) -> None:
        """As `add_ratings`, of blind ratings on the data set that lack only their keys."""
        for batch in new.iter_slices(BATCH * self.db.backend.batches_in_a_turn):
            keys = pl.Series("id", list(islice(self._rating_keys, batch.height)))
            by_task = batch.sort("task", maintain_order=True)  # quicker to index, and to read again
            with self._turn() as connection:
                insert_frame(connection, ratings, by_task.select(keys, pl.all()), topics=())
            self._advance(batch.height)
        self._supersede(superseded, new["task", "role"].unique().rows())

    def retire(self, keys: Iterable[int], kinds: Iterable[tuple[int, Role]]) -> None:
        """Ratings on the data set that will no longer count, with the tasks and roles that they are of."""
        self._supersede(keys, kinds)
        self._topics.add(ratings.name)  # they change with no new key, which kept frames must hear of

    def _supersede(self, keys: Iterable[int], kinds: Iterable[tuple[int, Role]]) -> None:
        self._superseded.update(dict.fromkeys(keys, False))
        self._topics.update(topic_of(Rating(0, task, 0, None, role)) for task, role in kinds)

    @contextmanager
    def revealing(self, is_outdated: Callable[[], bool]) -> Iterator[None]:
        """The last transaction. The block sees all that was added, and may write what must come with it."""
        for batch in batches(sorted(self._superseded.items()), BATCH):
            with self._turn() as connection:
                insert_many(connection, retiring, ["rating", "stays_blind"], batch, topics=())
        if not self._nested:
            self.db.backend.study(thoroughly=True)
        with self.db.write() as connection:
            self._require_lock()
            if not self._nested:
                if is_outdated():
                    raise Outdated
                with self.db.using_keys(self._reserved):
                    if self._set_up() != self._prepared:
                        raise Outdated
            connection.execute(delete(settings).where(settings.c.key == UNSEEN).execution_options(topics=self._topics))
            yield

    def sweep(self) -> None:
        """Removes what was never revealed, or else writes down the retirements of what was."""
        if (unseen := self._unseen()) is not None:
            with self._turn():  # an owner that has just lost its lock may have been revealing them
                unseen = self._unseen()
        while batch := self._retiring():
            with self._turn() as connection:
                if unseen is None:
                    supersede(connection, batch)
                connection.execute(delete(retiring).where(retiring.c.rating <= max(batch)))
        if unseen is None:
            return
        for table in (ratings, rows):
            first, last = unseen[table.name]
            for start in range(first, last + 1, BATCH):
                with self._turn() as connection:
                    connection.execute(delete(table).where(table.c.id.between(start, min(start + BATCH - 1, last))))
        with self._turn() as connection:
            connection.execute(delete(settings).where(settings.c.key == UNSEEN))

    def _unseen(self) -> dict[str, list[int]] | None:
        with self.db.read() as connection:
            return connection.scalar(select(settings.c.value).where(settings.c.key == UNSEEN))

    def _retiring(self) -> dict[int, bool]:
        with self.db.read() as connection:
            return dict(connection.execute(select(retiring).order_by(retiring.c.rating).limit(BATCH)).all())

    def _write(self, table: Table, columns: list[str], records: list[tuple]) -> None:
        with self._turn() as connection:
            insert_many(connection, table, columns, records, topics=())
        self._advance(len(records))

    def _advance(self, records: int) -> None:
        self._done += records
        self._progress(self._done, self.total)


def counters(connection: Connection) -> dict[str, int]:
    return transaction_of(connection).backend.counters(connection)


def set_counters(connection: Connection, highest: Mapping[str, int]) -> None:
    transaction_of(connection).backend.set_counters(connection, highest)
