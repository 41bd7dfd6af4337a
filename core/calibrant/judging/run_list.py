"""The project's list of runs, through which any process can watch, stop or resume one."""

import math
import time
from contextlib import suppress

from calibrant.errors import InputError, StoreError
from calibrant.judging.locks import run_lock, take
from calibrant.judging.plan import as_it_would_run
from calibrant.models import Judge
from calibrant.models.runs import RunOptions, RunRecord, RunReport
from calibrant.store import Project

UPDATE_SECONDS = 0.5


class Listing:
    """A live run's place in the list."""

    def __init__(self, project: Project, options: RunOptions, report: RunReport, resumes: RunRecord | None) -> None:
        self.runs, self.report, self.updated = project.runs, report, 0.0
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
    runs = project.runs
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
    project.runs.ask_to_stop(record.id)


def runs_of(project: Project, judge: Judge) -> list[RunRecord]:
    """Its recent runs that have ended, newest first."""
    ended = [run for run in recent_runs(project, 50) if run.report.state != "running" and judge.id in run.report.judges]
    born = _born(project, judge.id)
    return [run for run in ended if run.report.started_at >= born]


def _born(project: Project, judge_id: str) -> float:
    """A run knows its judges by name, and the name may have been another's, since deleted."""
    return min((version.created_at for version in project.judges.versions(judge_id)), default=math.inf)


def resumable(project: Project, record: RunRecord) -> tuple[str, ...]:
    """The run's judges that are still there, in the version that it ran. Any other would start over, and pay again."""

    def unchanged(name: str, number: int) -> bool:
        with suppress(InputError):
            alive = _born(project, name) <= record.report.started_at
            return alive and as_it_would_run(project, project.judges.get(name)).version.number == number
        return False

    return tuple(name for name, judge in record.report.judges.items() if unchanged(name, judge.version))


def what_is_left(record: RunRecord) -> RunOptions:
    """The options that resume a run, within what remains of its row limit and its budget.

    Where the budget ended the run, nothing remains of it, so it is offered once more, and for one call at least.
    """
    options, report = record.options, record.report
    furthest = max(judge.answered + judge.failed for judge in report.judges.values())
    budget = options.max_cost and max(0.0, options.max_cost - (report.cost or 0))
    if report.next_cost is not None:
        budget = max(options.max_cost or 0, float(f"{1.1 * report.next_cost:.2g}"))
    return options.replace(
        judge_ids=tuple(report.judges), limit=options.limit and max(1, options.limit - furthest), max_cost=budget
    )
