"""Builds and checks that run in the background, and so outlive the browser tab that began them."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path

from calibrant.alignment.build import alone, build, build_lock
from calibrant.alignment.checking import check, unchecked_rows
from calibrant.alignment.effort import Effort
from calibrant.disk import write_whole
from calibrant.errors import user_message
from calibrant.judging.locks import take
from calibrant.models import Frozen, JudgeVersion
from calibrant.models.alignments import Order, Step
from calibrant.store import Project

Work = Callable[[Effort], JudgeVersion | None]

_jobs: dict[Path, "Job"] = {}
_starting = threading.Lock()


class Trouble(Frozen):
    """Why work did not finish, and for a build, the order that takes it up again."""

    order: Order | None
    cause: str = "The work was interrupted. Its answers are kept, so going on pays only for the rest."


class Job(threading.Thread):
    def __init__(self, effort: Effort, work: Work, note: Path, order: Order | None) -> None:
        super().__init__(daemon=True)
        self.effort, self.work, self.note, self.order = effort, work, note, order
        self.step = Step("Starting")
        self.built: JudgeVersion | None = None
        effort.progress = lambda step: setattr(self, "step", step)

    def run(self) -> None:
        try:
            self.built = self.work(self.effort)
        except Exception as error:
            if (cause := user_message(error)) is None:
                logging.getLogger(__name__).exception("A build failed")
            self._leave(Trouble(order=self.order, cause=cause or "Calibrant met a fault. The server's log has more."))
        else:
            self.note.unlink(missing_ok=True)

    def start(self) -> None:
        self._leave(Trouble(order=self.order))  # all that will be left if the process dies
        super().start()

    def _leave(self, trouble: Trouble) -> None:
        write_whole(self.note, trouble.model_dump_json().encode())


class Bench:
    """Where the work on one aligned judge is done, one job at a time."""

    def __init__(self, project: Project, task: int, kind: str) -> None:
        self.project, self.task, self.kind = project, task, kind
        # Not in the store, because an order names an endpoint and a key, and must not travel with an export.
        self._note = Path(f"{build_lock(project, task, kind).lock_file}.json")

    def start_build(self, order: Order) -> Job:
        return self._start(lambda effort: build(order, effort), order)

    def start_check(self, version: JudgeVersion) -> Job:
        def work(effort: Effort) -> None:
            with alone(self.project, self.task, self.kind):
                check(effort, version, unchecked_rows(self.project, version))

        return self._start(work, None)

    def _start(self, work: Work, order: Order | None) -> Job:
        """A second click, or a second tab, gets the job that is under way."""
        with _starting:
            if (job := self.job) is None:
                effort = Effort(self.project, order.max_cost if order else None)
                job = _jobs[self._note] = Job(effort, work, self._note, order)
                job.start()
        return job

    @property
    def job(self) -> Job | None:
        job = _jobs.get(self._note)
        return job if job and job.is_alive() else None

    @property
    def busy(self) -> bool:
        """In this process, or in another."""
        if self.job:
            return True
        lock = build_lock(self.project, self.task, self.kind)
        if not Path(lock.lock_file).exists():
            return False
        free = take(lock, patience=0.05)
        lock.release()
        return not free

    @property
    def trouble(self) -> Trouble | None:
        if self.busy or not self._note.exists():
            return None
        return Trouble.model_validate_json(self._note.read_bytes())

    def dismiss(self) -> None:
        self._note.unlink(missing_ok=True)
