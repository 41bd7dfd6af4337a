"""The server's background work on each project: taking in queued logs, judging logs, and building candidates."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from calibrant.alignment.candidates import build_due
from calibrant.errors import CalibrantError
from calibrant.monitoring.logs import collect_queued
from calibrant.monitoring.pending import judge_due
from calibrant.server.workspace import Workspace
from calibrant.store import Project

TICK = 0.5
LONGEST_PAUSE = 30.0
"""Seconds between tries of a job that keeps failing, such as a judge without its key."""
CANDIDATES_EVERY = 60.0
AT_EXIT = 10.0
"""Seconds that the server's exit waits for answers that are already paid for."""

Work = Callable[[], bool | None]
"""Returns False where it could not be done."""


@contextmanager
def background(workspace: Workspace) -> Iterator[None]:
    loop = _Loop(workspace)
    thread = threading.Thread(target=loop.run, name="calibrant-background", daemon=True)
    thread.start()
    try:
        yield
    finally:
        loop.stop.set()
        thread.join()
        deadline = time.monotonic() + AT_EXIT
        for job in loop.jobs.values():
            job.join(max(deadline - time.monotonic(), 0))


class _Job:
    """Work that recurs, on a thread of its own, so that one slow judge holds up no other."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._not_before = self._pause = 0.0

    def start_if_due(self, work: Work, every: float) -> None:
        if not (self._thread and self._thread.is_alive()) and time.monotonic() >= self._not_before:
            self._thread = threading.Thread(target=self._do, args=(work, every), name="calibrant-job", daemon=True)
            self._thread.start()

    def _do(self, work: Work, every: float) -> None:
        try:
            done = work() is not False
        except Exception as error:
            logging.getLogger("calibrant").error("%s", error, exc_info=not isinstance(error, CalibrantError))
            done = False
        self._pause = 0.0 if done else min(2 * self._pause + 1, LONGEST_PAUSE)
        self._not_before = time.monotonic() + max(every, self._pause)

    def join(self, timeout: float) -> None:
        if self._thread:
            self._thread.join(timeout)


class _Loop:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.stop = threading.Event()
        self.jobs: dict[tuple[str, ...], _Job] = {}

    def run(self) -> None:
        while not self.stop.wait(TICK):
            with suppress(OSError):
                for name in self.workspace.names():
                    with suppress(CalibrantError, OSError):  # its pages say why it does not open
                        if Project.exists(self.workspace.folder / name):
                            self._attend(self.workspace.open(name))

    def _attend(self, project: Project) -> None:
        self._start((project.name, "queue"), partial(collect_queued, project))
        self._start((project.name, "candidates"), partial(build_due, project), CANDIDATES_EVERY)
        for judge_id in project.logs.judges_due(time.time()):
            self._start((project.name, "judge", judge_id), partial(judge_due, project, judge_id, self.stop))

    def _start(self, key: tuple[str, ...], work: Work, every: float = 0.0) -> None:
        self.jobs.setdefault(key, _Job()).start_if_due(work, every)
