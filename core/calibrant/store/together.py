"""Reads on several cores. The database and polars let other threads run while they work."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from calibrant.store.database import Database
from calibrant.store.settings import Settings

T = TypeVar("T")

CORES = min(os.cpu_count() or 1, 4)


def read_together(
    db: Database, works: Sequence[Callable[[], T]], threads: int = CORES, ending: threading.Event | None = None
) -> list[T]:
    """Their results, all from one moment of the store. They begin in order, the first on this thread.

    After a failure no more begin, and `ending` is set, which a long one may look at to end early.
    """
    threads = 1 if db.in_transaction else min(threads, len(works)) or 1
    ending, meeting = ending or threading.Event(), threading.Barrier(threads)
    later = iter(range(threads, len(works)))
    marks: list[dict[str, str]] = [{}] * threads
    results: dict[int, T] = {}
    failures: list[BaseException] = []

    def agree(place: int) -> bool:
        """Two snapshots with the same marks show the same."""
        marks[place] = Settings(db).marks()
        meeting.wait()
        same = all(theirs == marks[0] for theirs in marks)
        meeting.wait()
        return same

    def serve(place: int) -> None:
        try:
            while True:
                with db.awaited(), db.read():
                    if not agree(place):
                        continue
                    while place < len(works) and not ending.is_set():
                        results[place] = works[place]()
                        place = next(later, len(works))
                    return
        except BaseException as error:
            fail(error)

    def fail(error: BaseException) -> None:
        failures.append(error)
        ending.set()
        meeting.abort()

    with ThreadPoolExecutor(threads) as pool:
        others = [pool.submit(serve, place) for place in range(1, threads)]
        serve(0)
        try:
            wait(others)
        except KeyboardInterrupt as error:
            fail(error)
    if failures:
        raise failures[0]
    return [results[place] for place in range(len(works))]
