"""How many calls an endpoint is sent at once."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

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
        self._paused_until = 0.0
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

    def succeeded(self, seconds: float, timeout: float) -> None:
        self.successes += 1
        self.fastest = min(self.fastest, seconds)
        if seconds > timeout / 4 and seconds > 3 * self.fastest:
            # Calls are queueing at the server. More of them would only time out, and be paid for all the same.
            self.level = max(1.0, self.level - 1)
        elif self.in_flight + len(self._waiting) >= self.level / 2:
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


_throttles: WeakValueDictionary[tuple[str, str | None, int], Throttle] = WeakValueDictionary()


def throttle_for(llm_client: str, api_base: str | None, most: int | None) -> Throttle:
    """Shared by all judges and runs that are using the endpoint, and forgotten when the last of them ends."""
    return _throttles.setdefault((llm_client, api_base, most or MOST), Throttle(most or MOST))
