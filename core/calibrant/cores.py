"""Work on several cores. numpy, polars and the embedding model let other threads run meanwhile."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def on_cores(work: Callable[[T], R], items: Iterable[T], most: int | None = 4) -> Iterator[R]:
    """`map`, on at most so many cores, or with None on all. With 1, it stays on this thread.

    Other threads are outside this one's transaction, and cannot draw on its page.
    """
    if (threads := min(cores := os.cpu_count() or 1, most or cores)) == 1:
        yield from map(work, items)
        return
    context = copy_context()
    with ThreadPoolExecutor(threads, "calibrant-core") as pool:
        yield from pool.map(lambda item: context.copy().run(work, item), items)


def head_start(work: Callable[[], object]) -> None:
    """For work that keeps what the caller will soon ask for. Nobody waits for it, and the caller meets its failures."""
    if (os.cpu_count() or 1) > 1:
        pool = ThreadPoolExecutor(1, "calibrant-core")
        pool.submit(work)
        pool.shutdown(wait=False)
