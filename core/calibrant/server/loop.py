"""The server's background work on each project: logs and traces, judging logs, candidates, batches and orphans."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from calibrant.alignment.candidates import build_due
from calibrant.errors import CalibrantError, ConnectionLost
from calibrant.export.views import write_run_results
from calibrant.jobs import Job, stop_all
from calibrant.jobs.ownership import shared
from calibrant.judging.batches.upkeep import attend
from calibrant.models.jobs import JobKind
from calibrant.monitoring.logs import collect_queued
from calibrant.monitoring.pending import judge_due
from calibrant.monitoring.traces import collect_traces
from calibrant.server.orphans import Orphans
from calibrant.server.workspace import Workspace
from calibrant.store import Project

TICK = 0.5
LONGEST_PAUSE = 30.0
"""Seconds between tries of a job that keeps failing, such as a judge without its key."""
CANDIDATES_EVERY = 60.0
BATCHES_EVERY = 30.0
ORPHANS_EVERY = 1.0
WAITING = "Stopping once the calls in flight, which are paid for, are stored. Ctrl-C now gives them up."

Work = Callable[[threading.Event], bool | None]
"""Is given the order to stop. Returns False where it could not be done."""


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
        stop_all(lambda: print(WAITING, flush=True))


def _collect_batches(project: Project, stop: threading.Event) -> None:
    for run in attend(project, stop):
        write_run_results(project, run.options, run.report)


class _Loop:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.stop = threading.Event()
        self.latest: dict[tuple[str, str], Job[None]] = {}
        self.not_before: dict[tuple[str, str], float] = {}
        self.pauses: dict[tuple[str, str], float] = {}
        self.orphans: dict[str, Orphans] = {}
        self.faults: set[str] = set()

    def run(self) -> None:
        while not self.stop.wait(TICK):
            with self._surviving():
                for name in self.workspace.names():
                    with self._surviving():
                        if Project.exists(self.workspace.place(name)):
                            self._attend(self.workspace.open(name))

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (CalibrantError, OSError):
            pass  # the pages say why a project does not open
        except Exception as error:
            if (kind := type(error).__name__) not in self.faults:
                logging.getLogger("calibrant").exception("The background work met a fault, and goes on.")
            self.faults.add(kind)

    def _attend(self, project: Project) -> None:
        if shared(project):
            orphans = self.orphans.setdefault(project.name, Orphans())
            self._start(project, "run", "Orphans", partial(orphans.attend, project), ORPHANS_EVERY)
        else:
            self._start(project, "logs", "Queued logs", lambda _stop: collect_queued(project))
        if project.traces.due(time.time(), 1):
            self._start(project, "logs", "Traces", lambda _stop: collect_traces(project))
        self._start(project, "build", "Candidates", partial(build_due, project), CANDIDATES_EVERY)
        self._start(project, "run", "Batches", partial(_collect_batches, project), BATCHES_EVERY)
        for judge_id in project.logs.judges_due(time.time()):
            self._start(project, "logs", f"Logs of {judge_id}", partial(judge_due, project, judge_id))

    def _start(self, project: Project, kind: JobKind, title: str, work: Work, every: float = 0.0) -> None:
        """Each is a job of its own, so that one slow judge holds up no other. They recur, and so are not listed."""
        key = project.name, title

        def attempt(job: Job[None]) -> None:
            done = False
            try:
                done = work(job.stop) is not False
            except ConnectionLost:
                done = True  # nothing is started until the database is back, and then all is, at once
            except (CalibrantError, OSError) as error:
                logging.getLogger("calibrant").error("%s", error)
            finally:
                self.pauses[key] = 0.0 if done else min(2 * self.pauses.get(key, 0) + 1, LONGEST_PAUSE)
                self.not_before[key] = time.monotonic() + max(every, self.pauses[key])

        # The job itself is asked, since one that finds the database away ends before `attempt` begins.
        if (key not in self.latest or self.latest[key].join(0)) and time.monotonic() >= self.not_before.get(key, 0):
            self.latest[key] = Job(project, kind, title, attempt, listed=False).start()
