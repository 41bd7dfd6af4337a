"""Takes over the runs, builds and checks whose process has gone, in a project that several machines share."""

import time
from functools import partial
from threading import Event

from calibrant.alignment.build import align_jobs, check_can_resume, resumed
from calibrant.errors import CalibrantError, InputError, StoreError
from calibrant.export.views import write_run_results
from calibrant.jobs import BusyError, pass_over, running_here
from calibrant.jobs.ownership import GRACE
from calibrant.judging.engine import Run
from calibrant.judging.readiness import check_judge
from calibrant.judging.run_list import recounted, resumable, run_jobs, run_of
from calibrant.models.jobs import JobRecord
from calibrant.store import Project

MOST_CRASHES = 3
DEADLY = f"The process that worked on it died {MOST_CRASHES} times in a row, so no server takes it over again."
LOOK_AGAIN = 30.0
"""Seconds before this server asks itself again whether it has what a job needs."""


class Orphans:
    def __init__(self) -> None:
        self._not_before: dict[tuple[str, float, int], float] = {}

    def attend(self, project: Project, stop: Event) -> None:
        jobs = [*run_jobs(project), *align_jobs(project)] if project.jobs.any_relayed() else []
        waiting = {(job.name, *job.attempt): job for job in jobs if job.orphaned and not running_here(project, job)}
        self._not_before = {key: self._not_before.get(key, time.monotonic() + GRACE) for key in waiting}
        for key, job in waiting.items():
            if time.monotonic() >= self._not_before[key] and not stop.is_set():
                take_over(project, job)
                self._not_before[key] = time.monotonic() + LOOK_AGAIN


def take_over(project: Project, job: JobRecord) -> None:
    """Starts it here, or notes on it why not. A server that has what this one lacks may still take it."""
    if job.relay.crashes >= MOST_CRASHES:
        pass_over(project, job, DEADLY, for_good=True)
        return
    try:
        if job.kind == "run":
            _take_over_run(project, recounted(project, job))
        else:
            check_can_resume(project, job)
            resumed(project, job, taking_over=True).start()
    except BusyError:
        pass  # another server was first
    except StoreError:
        raise
    except CalibrantError as error:
        pass_over(project, job, f"No server has taken it over: {error}")


def _take_over_run(project: Project, job: JobRecord) -> None:
    record = run_of(job)
    if not (same := resumable(project, record)):
        raise InputError("its judges have been changed or deleted.")
    for name in same:
        if not record.report.judges[name].halted:
            check_judge(project, project.judges.get(name).version)
    options = record.options.replace(judge_ids=same)
    Run(project, options, resumes=record, takes_over=job).start(then=partial(write_run_results, project, options))
