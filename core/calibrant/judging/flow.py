"""Keeps calls flowing: a bounded number of jobs at a time, and commits shared among them."""

import asyncio
import time
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterable
from typing import Generic, TypeVar

from calibrant.errors import ConnectionLost, ProviderError
from calibrant.llm.control import Stopped
from calibrant.models.runs import Call
from calibrant.store import Project

T = TypeVar("T")

PAUSE = 0.5
LONGEST_OUTAGE = 3600.0


async def each(items: Iterable[T]) -> AsyncIterator[T]:
    """For `for_each`, of items that need no waiting for."""
    for item in items:
        yield item


async def for_each(items: AsyncIterable[T], job: Callable[[T], Awaitable[None]], width: Callable[[], int]) -> None:
    """At the first error no more jobs start, those under way end as they can, and the error is raised."""
    running: set[asyncio.Task[None]] = set()
    errors: list[Exception] = []
    room = asyncio.Event()

    async def attend(item: T) -> None:
        try:
            await job(item)
        except Exception as error:
            errors.append(error)

    def finished(task: asyncio.Task[None]) -> None:
        running.discard(task)
        room.set()

    async with asyncio.TaskGroup() as group:
        try:
            async for item in items:
                while len(running) >= width() and not errors:
                    room.clear()
                    await room.wait()
                if errors:
                    break
                running.add(task := group.create_task(attend(item)))
                task.add_done_callback(finished)
        except Exception as error:
            errors.append(error)
    if errors:
        raise min(errors, key=lambda error: (isinstance(error, Stopped), isinstance(error, ProviderError)))


class Journal(Generic[T]):
    """Stores entries as they arrive. Those that arrive during one commit share the next.

    They are paid for, so while the database is away they are kept, and offered again.
    """

    def __init__(self, project: Project, write: Callable[[list[T]], None], call_of: Callable[[T], Call | None]) -> None:
        self._project, self._write, self._call_of = project, write, call_of
        self._waiting: list[T] = []
        self._next: asyncio.Task[None] | None = None
        self._writing = asyncio.Lock()
        self.held_up = False

    async def save(self, *entries: T) -> None:
        """Returns once the entries are on disk."""
        self._waiting += entries
        self._next = self._next or asyncio.create_task(self._commit())
        await asyncio.shield(self._next)

    async def _commit(self) -> None:
        async with self._writing:
            entries, self._waiting, self._next = self._waiting, [], None
            write, end = self._write, time.monotonic() + LONGEST_OUTAGE
            while True:
                try:
                    await asyncio.to_thread(write, entries)
                    self.held_up = False
                    return
                except ConnectionLost:
                    if time.monotonic() > end:
                        raise
                    write, self.held_up = self._write_again, True
                    await asyncio.sleep(PAUSE)

    def _write_again(self, entries: list[T]) -> None:
        """The connection may have broken after the commit."""
        call = next(filter(None, map(self._call_of, entries)), None)
        with self._project.db.write():
            if not (call and self._project.jobs.has_stored(call)):
                self._write(entries)
