"""Results and frames that this process keeps, for as long as the store's marks say that they are true.

Nothing outdated is returned. A frame outlives new ratings: only the rows that they touch are read again.
"""

import gc
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary, ref

import polars as pl
import polars.selectors as cs
from cachetools import Cache, LRUCache
from sqlalchemy import Connection, and_, select

from calibrant.store.changes import EDITS, EVERYTHING, REDRAWN, WITHDRAWN, Depends
from calibrant.store.database import Database
from calibrant.store.portable import unindexed
from calibrant.store.ratings import ratings_after
from calibrant.store.settings import Settings
from calibrant.store.tables.core import ratings
from calibrant.store.tables.labelling import label_requests
from calibrant.store.transaction import transaction_of

T = TypeVar("T")

MOST_TOUCHED = 3000
"""Rows. With more, it is as quick to read the whole frame again."""


class _Result(NamedTuple):
    depends: Depends
    revision: dict[str, str]
    value: Any


class _Reach(NamedTuple):
    """How far a snapshot sees. A staged import is revealed below later ratings, so there are two keys."""

    whole: int
    """No rating up to this one is yet to appear."""
    newest: int
    made_at: float | None
    """When the newest was given. After a backup is restored, its key goes to another rating."""


class _Frame(NamedTuple):
    revision: dict[str, str]
    edits: dict[str, str]
    reach: _Reach
    frame: pl.DataFrame


def _room(megabytes: int) -> LRUCache[Hashable, _Frame]:
    return LRUCache(megabytes * 2**20, lambda kept: int(kept.frame.estimated_size()) + 10_000)


_results: LRUCache[tuple[Database, Hashable], _Result] = LRUCache(400)
_frames = _room(50)
_lock = threading.Lock()
_turns: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()


def make_room(megabytes: int) -> None:
    """For a process that will be asked the same things all day."""
    global _frames
    _frames = _room(megabytes)


@contextmanager
def _turn(db: Database, key: Hashable) -> Iterator[None]:
    """Whoever wants what is being worked out waits for it."""
    with _lock:
        turn = _turns.setdefault((db, key), threading.RLock())
    with turn, db.awaited():
        yield


def keep(db: Database, key: Hashable, compute: Callable[[], T], depends: Depends = EVERYTHING) -> T:
    """One result for all threads, until something changes that it depends on. Do not modify it."""
    if db.writing:  # its changes have left no mark yet, and may be rolled back
        return compute()
    with _turn(db, key):
        marks = Settings(db).marks()
        with _lock:
            found = _results.get((db, key))
            if found and found.revision == depends.among(marks):
                return found.value
            del found
            outdated = _drop_outdated(db, marks)
        if any(result() is not None for result in outdated):
            gc.collect()  # its parts refer to each other, and the collector counts objects, not their bytes
        value = compute()
        with _lock:
            _results[db, key] = _Result(depends, depends.among(marks), value)
        return value


def _drop_outdated(db: Database, marks: dict[str, str]) -> list[ref[Any]]:
    """All at once, and not when each is next asked for: one result can hold 100 MB."""
    dropped = []
    for at in [at for at in _results if at[0] is db]:
        old = Cache.__getitem__(_results, at)  # which does not count as a use
        if old.revision != old.depends.among(marks):
            del _results[at]
            with suppress(TypeError):  # a list or a tuple cannot be watched
                dropped.append(ref(old.value))
    return dropped


def by_row(
    db: Database,
    key: Hashable,
    read: Callable[..., pl.DataFrame],
    scope: Sequence[Any],
    depends: Depends,
    read_all: Callable[[], pl.DataFrame] | None = None,
) -> pl.DataFrame:
    """What `read(*scope)` gives, or the quicker `read_all`, sorted by its whole numbers, of which `row` is the first.

    A row's lines must follow from its own ratings in `scope`. Those conditions name the task and the role, and do not
    look at what a later revision changes. Not for judges' answers on logs, which late spans retire in place.
    """

    def whole() -> pl.DataFrame:
        # Sorting leaves texts where they lay in memory. Copied into their new order, they are read five times as fast.
        return _in_order(read_all() if read_all else read(*scope)).with_columns(cs.string() + "")

    if db.writing:
        return whole()
    with _turn(db, key), db.read() as connection:
        marks = Settings(db).marks()
        revision, edits = depends.among(marks), EDITS.among(marks)
        with _lock:
            old = _frames.get((db, key))
        if old and old.revision == revision:
            return old.frame
        reach = _reach(connection)
        goes_on = old and old.edits == edits and _goes_on_from(connection, reach, old.reach)
        if not (old and goes_on) or (frame := _caught_up(connection, old, revision, read, scope)) is None:
            frame = whole()
        new = _Frame(revision, edits, reach, frame)
        with _lock:
            if _frames.getsizeof(new) <= _frames.maxsize:
                _frames[db, key] = new
        return frame


def _caught_up(
    connection: Connection, old: _Frame, now: dict[str, str], read: Callable[..., pl.DataFrame], scope: Sequence[Any]
) -> pl.DataFrame | None:
    """None where all of it must be read again."""
    in_scope = unindexed(and_(*scope))  # the index by task would lead through all of its ratings
    later = select(ratings.c.row).where(in_scope).limit(10 * MOST_TOUCHED)
    parts = ratings_after(connection, old.reach.whole)
    if old.revision.get(REDRAWN) != now.get(REDRAWN):
        if old.revision.get(WITHDRAWN) != now.get(WITHDRAWN):  # nothing tells any more on which rows
            return None
        parts.append(ratings.c.row.in_(select(label_requests.c.row)) & (ratings.c.draw == "random"))
    found = [key for part in parts for key in connection.scalars(later.where(part))]
    if not (touched := list(set(found))):
        return old.frame
    if len(touched) > MOST_TOUCHED or len(found) >= 10 * MOST_TOUCHED:
        return None
    rest, new = old.frame.filter(~pl.col("row").is_in(touched)), read(in_scope, ratings.c.row.in_(touched))
    both = pl.concat([rest, _in_order(new)], rechunk=True)
    return both[both["row"].to_numpy().argsort(kind="stable")]  # which merges two runs, three times as fast as polars


def _in_order(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.sort(frame.select(cs.integer()).columns, maintain_order=True).rechunk()


def _reach(connection: Connection) -> _Reach:
    last = select(ratings.c.id).order_by(ratings.c.id.desc()).limit(1)
    before, after = (connection.scalar(last.where(part)) or 0 for part in ratings_after(connection, 0))
    whole, newest = before if transaction_of(connection).half_done(connection).unseen else after, max(before, after)
    return _Reach(whole, newest, _made_at(connection, newest))


def _goes_on_from(connection: Connection, reach: _Reach, old: _Reach) -> bool:
    """Not so where this thread's snapshot is the older one, or the database has gone back to an earlier state."""
    return reach.whole >= old.whole and _made_at(connection, old.newest) == old.made_at


def _made_at(connection: Connection, key: int) -> float | None:
    return connection.scalar(select(ratings.c.created_at).where(ratings.c.id == key))
