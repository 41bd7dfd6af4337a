"""How many calls an endpoint is sent at once."""

import asyncio
import math
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

START = 8
MOST = 64


class Throttle:
    """Doubles with each round of successes until the first trouble. Then halves on trouble, or grows by one."""

    def __init__(self, most: int = MOST) -> None:
        self.most = most
        self.level = float(min(START, most))
        self.in_flight = 0
        self.successes = 0
        self.fastest = math.inf
        self._cut_at: float | None = None
        self._paused_until = self._succeeded_at = 0.0
        self._waiting: deque[asyncio.Future[None]] = deque()

    @property
    def limit(self) -> int:
        return int(self.level)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """First come, first served."""
        granted = asyncio.get_running_loop().create_future()
        self._waiting.append(granted)
        self._admit()
        try:
            await granted
            yield
        finally:
            self.in_flight -= not granted.cancelled()
            self._admit()

    def _admit(self) -> None:
        while self._waiting and self.in_flight < self.limit:
            if not (granted := self._waiting.popleft()).cancelled():
                self.in_flight += 1
                granted.set_result(None)

    @asynccontextmanager
    async def deadline(self, timeout: float) -> AsyncIterator[None]:
        """Raises TimeoutError once a call has had `timeout` seconds of the server's attention.

        A server that takes one call at a time keeps the others waiting, and giving up on those would waste its
        work. So the clock starts again with each reply, for as many replies as may be ahead of this one.
        """
        loop, last_ahead = asyncio.get_running_loop(), self.successes + max(self.limit, self.in_flight) - 1
        timer: asyncio.TimerHandle

        def check() -> None:
            nonlocal timer
            left = self._succeeded_at + timeout - time.monotonic()
            if left > 0 and self.successes <= last_ahead:
                timer = loop.call_later(left, check)
            else:
                limit.reschedule(loop.time())

        async with asyncio.timeout(None) as limit:
            timer = loop.call_later(timeout, check)
            try:
                yield
            finally:
                timer.cancel()

    def succeeded(self, seconds: float, timeout: float) -> None:
        self.successes += 1
        self._succeeded_at = time.monotonic()
        self.fastest = min(self.fastest, seconds)
        if seconds > timeout / 4 and seconds > 3 * self.fastest:
            # Calls are queueing at the server. More of them would be no faster, and slow to stop.
            self.level = max(1.0, self.level - 1)
        else:
            self.level = min(float(self.most), self.level + (1 if self._cut_at is None else 1 / self.level))

    def overloaded(self, sent_at: float) -> None:
        """Calls that were already on their way at the last cut say nothing new."""
        if self._cut_at is None or sent_at > self._cut_at:
            self.level = max(1.0, self.level / 2)
            self._cut_at = time.monotonic()

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    @property
    def pause_left(self) -> float:
        return max(0.0, self._paused_until - time.monotonic())


_in_use: dict[tuple[str, int], list[Throttle]] = {}
_sharing = threading.Lock()


@contextmanager
def shared_throttle(endpoint: str, most: int | None) -> Iterator[Throttle]:
    """One for all judges and runs that are using the endpoint, and forgotten when the last of them ends."""
    with _sharing:
        users = _in_use.setdefault((endpoint, most or MOST), [])
        users.append(throttle := users[0] if users else Throttle(most or MOST))
    try:
        yield throttle
    finally:
        with _sharing:
            users.pop()
