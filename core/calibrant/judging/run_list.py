"""The project's list of runs, through which any process can watch, stop or resume one."""

import time
from contextlib import suppress

from calibrant.errors import InputError, StoreError
from calibrant.judging.locks import run_lock, take
from calibrant.models.runs import RunOptions, RunRecord, RunReport
from calibrant.store import Project
from calibrant.store.runs import Runs

UPDATE_SECONDS = 0.5


class Listing:
    """A live run's place in the list."""

    def __init__(self, project: Project, options: RunOptions, report: RunReport, resumes: RunRecord | None) -> None:
        self.runs, self.report, self.updated = Runs(project.db), report, 0.0
        with project.db.write():  # nobody sees the run before its lock is held
            self.key = resumes.id if resumes else self.runs.add(options, report)
            self.lock = run_lock(project, self.key)
            if not take(self.lock, patience=0.5):
                raise InputError("This run is already under way again.")
            self.runs.restart(self.key, options, report)

    def update(self) -> bool:
        """Returns whether someone has asked the run to stop."""
        if time.monotonic() - self.updated < UPDATE_SECONDS:
            return False
        self.updated = time.monotonic()
        return self.runs.update(self.key, self.report)

    def close(self) -> None:
        with suppress(StoreError):  # on a full disk the run is left to show as interrupted, which it was
            self.runs.update(self.key, self.report)
        self.lock.release()


def recent_runs(project: Project, limit: int = 10) -> list[RunRecord]:
    """Newest first. One that says it is running, though its process is gone, is marked as interrupted."""
    runs = Runs(project.db)
    for record in runs.latest(limit):
        if record.report.state == "running" and take(lock := run_lock(project, record.id)):
            try:
                # Read again: it may have ended well just before the lock was taken.
                if (report := runs.get(record.id).report).state == "running":
                    runs.update(record.id, report.model_copy(update={"state": "interrupted", "seconds_left": None}))
            finally:
                lock.release()
    return runs.latest(limit)


def stop_run(project: Project, record: RunRecord) -> None:
    Runs(project.db).ask_to_stop(record.id)


def what_is_left(record: RunRecord) -> RunOptions:
    """The options that resume a run, within what remains of its row limit and its budget."""
    options, report = record.options, record.report
    furthest = max(judge.answered + judge.failed for judge in report.judges.values())
    return options.replace(
        judge_ids=tuple(report.judges),
        limit=options.limit and max(1, options.limit - furthest),
        max_cost=options.max_cost and max(0.0, options.max_cost - (report.cost or 0)),
    )
