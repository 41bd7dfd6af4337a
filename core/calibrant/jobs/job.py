"""A job: its owner, its record, and the ways to run it."""

import logging
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from itertools import count
from threading import Event, Thread
from typing import Any, Generic, Self, TypeVar

from calibrant import embeddings
from calibrant.errors import ConnectionLost, InputError, StoreError, UnfinishedError, user_message
from calibrant.jobs.ownership import CUT_OFF, LOST, own, shared
from calibrant.jobs.terminal import progress_shown
from calibrant.models.jobs import JobKind, JobRecord, JobState, Step
from calibrant.store import Project

T = TypeVar("T")

UPDATE_SECONDS = 0.5
SETTLED = {"settled": True}
"""The report of a job whose work is stored, and which is only tidying up."""
RELAYED: tuple[JobKind, ...] = ("run", "build", "check")
"""The store holds all that these need, so another process can go on with them."""
_KEPT = "Its answers are kept, so going on pays only for the rest."
_ENDINGS: dict[JobKind, str] = {
    "run": f"The run was {{}}. {_KEPT}",
    "build": f"The build was {{}}. {_KEPT}",
    "check": f"The scoring was {{}}. {_KEPT}",
    "trial": f"The try was {{}}. {_KEPT}",
    "logs": f"The judging of logs was {{}}. {_KEPT}",
    "grouping": f"The grouping of notes was {{}}. {_KEPT}",
    "embedding": "The work was {}. Nothing was changed.",
    "import": "The import was {}. Nothing was imported.",
    "variant": "The variant's function was {}. Its outputs are kept, so calling again does only the rest.",
    "export": "The export was {}. The project is as it was.",
    "copy": "The copying was {}. There is no copy, and the project is as it was.",
}

_started: set["Job[Any]"] = set()
"""Those that have a thread of this process."""


class BusyError(InputError):
    """A job of that name is under way."""


class Job(Generic[T]):
    """Making one takes its name and lists it as running; `run` or `start` then does the work.

    Without a `name` it takes the first free one of its kind. One that is not `listed` has no name and no record in the
    store, which suits work that recurs or must leave no trace; only who holds the object can watch it. One that
    `takes_over` an orphan goes on under its record.
    """

    def __init__(
        self,
        project: Project,
        kind: JobKind,
        title: str,
        work: Callable[["Job[T]"], T],
        *,
        name: str | None = None,
        order: dict[str, Any] | None = None,
        report: Callable[[], dict[str, Any]] = dict,
        listed: bool = True,
        takes_over: JobRecord | None = None,
    ) -> None:
        self.project, self.step, self.stop = project, Step("Starting"), Event()
        self.result: T | None = None
        self._work, self._report, self._listed = work, report, listed
        self._show: Callable[[Step], None] = lambda step: None
        self._settled, self._ended = False, Event()
        self._relayed = listed and kind in RELAYED and shared(project)
        self._cut_off = False
        self.leaving = False
        """It is ending here, though nobody meant it to end."""
        self._release: Callable[[], None] = lambda: None
        if listed:
            name, self._release = _take(project, kind, title, name, self._lose_lock)
        self._record = JobRecord(name=name or f"{kind}-{id(self)}", kind=kind, title=title, order=order or {})
        if listed:
            try:
                self._list(takes_over)  # nobody sees the job before its lock is held
            except BaseException:
                self._release()
                raise

    def _list(self, orphan: JobRecord | None) -> None:
        jobs = self.project.jobs
        with self.project.db.write():
            if orphan:
                if not ((now := jobs.find(orphan.name)) and now.orphaned and now.attempt == orphan.attempt):
                    raise BusyError(f"Work on {orphan.title} has been taken over or stopped meanwhile.")
                relay = orphan.relay.replace(turn=now.relay.turn + 1, obstacle=None)
                self._record, self.step = self._record.replace(started_at=now.started_at, relay=relay), now.step
            jobs.add(self.record)

    @property
    def record(self) -> JobRecord:
        report = SETTLED if self._settled else self._report()
        # By the hour, so that a record that is otherwise the same need not be saved again.
        relay = self._record.relay.replace(until=(time.time() // 3600 + 25) * 3600 if self._relayed else 0)
        return self._record.replace(step=self.step, report=report, stop_asked=self.stop.is_set(), relay=relay)

    def run(self, shown: bool = True) -> T:
        """On this thread, with progress on standard error. A failure is raised, and so is not kept for a page."""
        with progress_shown(self._record.kind == "build") if shown else nullcontext(self._show) as self._show:
            return self._execute(attended=True)

    def start(self) -> Self:
        """On a thread of its own, which outlives the caller. A failure stays in the record."""

        def execute() -> None:
            try:
                self._execute(attended=False)
            except Exception as error:
                if user_message(error) is None:
                    logging.getLogger("calibrant").exception("A job failed: %s", self._record.title)
            finally:
                _started.discard(self)

        _started.add(self)
        Thread(target=execute, name=f"calibrant-{self._record.kind}", daemon=True).start()
        return self

    def join(self, timeout: float | None = None) -> bool:
        """Returns whether it has ended."""
        return self._ended.wait(timeout)

    def tell(self, step: Step) -> None:
        if isinstance(sys.exception(), KeyboardInterrupt):  # calls in flight are awaited, and a kill may come first
            self._relayed = False
        self.step = step
        self._show(step)

    def leave(self) -> None:
        """Stops it in this process. Where a server can take it over, it is left for one."""
        self.leaving = self.leaving or (self._relayed and not self.stop.is_set())
        self.stop.set()

    def _lose_lock(self) -> None:
        self._cut_off = True
        self.leave()

    def check_connection(self) -> None:
        if self._cut_off and not self._settled:
            left = CUT_OFF if self._record.kind in RELAYED else f"{LOST} {_ENDINGS[self._record.kind]}"
            raise ConnectionLost(left.format("interrupted"))

    def advance(self, doing: str, done: int = 0, total: int = 0, detail: str = "") -> None:
        """As `tell`, at a place where the work may end if it has been asked to."""
        self.check_connection()
        if self.stop.is_set() and not self._settled:
            raise UnfinishedError(ending(self._record.replace(state="stopped")))
        self.tell(Step(doing, done, total, detail))

    def settle(self) -> None:
        """Call in the transaction that stores the work. From then on, nothing can make the job say that it was lost."""
        self._settled = True
        self.project.jobs.save(self.record)

    def _execute(self, attended: bool) -> T:
        keeper = Thread(target=self._keep_record, name="calibrant-record", daemon=True)
        if self._listed and not self.project.db.writing:  # inside a write, nobody sees the record, nor can it be saved
            keeper.start()
        state: JobState = "interrupted"
        cause = None
        try:
            shelf = None if self._record.kind == "logs" else self.project.vectors.shelf()  # a log is judged only once
            with embeddings.watched(self.advance), embeddings.kept_on(shelf):
                self.result = result = self._work(self)
            state = "done"
            return result
        except UnfinishedError as error:
            state, cause = "stopped", str(error)
            raise
        except KeyboardInterrupt as error:
            self._relayed = False
            error.args = () if self._settled else (ending(self._record.replace(state="stopped")),)
            raise
        except ConnectionLost:
            self._cut_off = self.leaving = True
            raise
        except Exception as error:
            cause = user_message(error) or "Calibrant met a fault. The terminal has the details."
            self._relayed = False
            raise
        finally:
            # A run that is stopped ends well, and says in its report how far it got.
            unfinished = state != "done" or self._record.kind == "run"
            self._relayed = self._relayed and self.leaving and unfinished
            if self._relayed:
                state, cause = "interrupted", None
                self._record = self._record.replace(relay=self._record.relay.replace(crashes=0))
            self._record = self._record.replace(state=state, error=cause)
            self._close(heard=state == "done" or (attended and not (self.stop.is_set() or self._cut_off)))
            if keeper.is_alive():  # the caller may close the store next, which an open transaction would prevent
                keeper.join()

    def _keep_record(self) -> None:
        """On a thread apart, so that the work never waits for the write lock, and may hold a snapshot open."""
        jobs, saved = self.project.jobs, None
        while not self._ended.wait(UPDATE_SECONDS):
            with suppress(StoreError):
                if jobs.stop_asked(self._record.name):
                    self.stop.set()
                if self.record != saved:
                    with self.project.db.write():
                        record = self.record
                        if record.state == "running" and not self._settled:
                            jobs.save(record)
                    saved = record

    def _close(self, heard: bool) -> None:
        """Runs are history. Any other record stays only while it has news for someone."""
        jobs, record = self.project.jobs, self.record
        # Only the store knows whether a last write went through, so it is left to say, as after a kill.
        in_doubt = self._settled and self._cut_off and record.state != "done"
        try:
            if self._listed and not in_doubt:
                with suppress(StoreError), self.project.db.write():  # else it shows as interrupted, which it was
                    if not heard or record.kind == "run":
                        jobs.save(record)
                    elif jobs.is_latest(record):
                        jobs.remove(record.name)
        finally:
            self._release()
            self._ended.set()


def take_short_turns() -> None:
    """For a process in which jobs run beside people's saves.

    SQLite lets go of the interpreter at each record, and a save would wait 5 ms each time to get it back from a job.
    """
    sys.setswitchinterval(0.0005)


def _take(
    project: Project, kind: JobKind, title: str, name: str | None, lost: Callable[[], None]
) -> tuple[str, Callable[[], None]]:
    if name is None:
        return next((free, release) for n in count(1) if (release := own(project, free := f"{kind}-{n}", lost=lost)))
    if release := own(project, name, patience=1, lost=lost):  # whoever looks at a job holds its lock for a moment
        return name, release
    raise BusyError(f"Work on {title} is under way already. Wait for that to end.")


def running_here(project: Project, record: JobRecord) -> list[Job[Any]]:
    return [job for job in list(_started) if (job.project.place, job._record.name) == (project.place, record.name)]


def stop_all(waiting: Callable[[], None]) -> None:
    """Ends this process's jobs, and waits as long as their calls take. `waiting` is called if that is long."""
    told = False
    while left := list(_started):  # one job may start another
        for job in left:
            job.leave()
        if not left[0].join(1) and not told:
            told = True
            waiting()
        _started.difference_update(job for job in left if job.join(0))


def ending(record: JobRecord) -> str:
    """Why a job did not finish, and what is left of it."""
    said = record.error or _ENDINGS[record.kind].format(record.state)
    return f"{said} {record.relay.obstacle}" if record.relay.obstacle else said
