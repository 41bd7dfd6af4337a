"""Runs as their jobs recorded them, and what is left to do of one."""

import math
from collections.abc import Collection
from contextlib import suppress

from calibrant.errors import InputError
from calibrant.jobs import jobs_of, stop
from calibrant.judging.members import version_of
from calibrant.judging.plan import as_it_would_run, make_plan, rows_in_scope
from calibrant.models import Judge
from calibrant.models.jobs import JobRecord
from calibrant.models.runs import RunOptions, RunRecord, RunReport, total
from calibrant.store import Project


def run_jobs(project: Project, limit: int = 10) -> list[JobRecord]:
    return jobs_of(project, "run", limit=limit, recount=recounted)


def recent_runs(project: Project, limit: int = 10) -> list[RunRecord]:
    """Newest first."""
    return [run_of(job) for job in run_jobs(project, limit)]


def run_of(job: JobRecord) -> RunRecord:
    report = RunReport.model_validate(job.report)
    # A job goes on a little longer than its calls, or is cut off in them, or was left by a server that shut down.
    if "running" in (job.state, report.state) or (job.state, report.state) == ("interrupted", "stopped"):
        report.state = job.state
    report.error = " ".join(filter(None, [job.error, job.relay.obstacle])) or None
    return RunRecord(name=job.name, options=RunOptions.model_validate(job.order), report=report)


def recounted(project: Project, job: JobRecord) -> JobRecord:
    """The counts of a run whose process was killed, from the calls and answers that it stored."""
    run = run_of(job)
    report, options = run.report, run.options
    for name, progress in report.judges.items():
        version = next((each for each in project.judges.versions(name) if each.number == progress.version), None)
        if version is None:
            continue
        members = [version_of(project, member) for member in version.spec.members if member.name not in report.judges]
        paid = [project.jobs.paid(report.run_id, job.started_at, one) for one in members or [version] if one]
        progress.calls, progress.cost = sum(calls for calls, _ in paid), total(cost for _, cost in paid)
        reached, failed = project.jobs.rows_reached(report.run_id, job.started_at, version)
        # A row that was reached may still lack some of its repeats.
        lacking: set[int] = set()
        with suppress(InputError):  # its sample's column may be gone
            among = rows_in_scope(project, options)
            lacking = set(make_plan(project, version, options.replace(limit=None), among, report.started_at).keys)
        progress.answered, progress.failed = len(reached - lacking - failed), len(failed)
        planned = progress.total or min(len(reached | lacking), options.limit or len(reached | lacking))
        progress.batched = len(waiting := project.batches.rows([version.id]))
        progress.answered -= len(waiting & (reached - lacking - failed))
        planned -= progress.batched if progress.route == "batch" else 0
        progress.total, progress.waiting = max(planned, len(reached - waiting)), None
    in_flight = report.in_flight * (report.cost or 0) / max(sum(one.calls for one in report.judges.values()), 1)
    report.seconds_left, report.in_flight = None, 0
    return job.replace(report=report.model_dump(), relay=job.relay.replace(unrecorded=job.relay.unrecorded + in_flight))


def disown_orphans(project: Project, judge_ids: Collection[str]) -> None:
    """A new run of the same judges takes their place. Else its limit and its budget would be spent twice."""
    for job in run_jobs(project) if project.jobs.any_relayed() else ():
        if job.orphaned and set(job.report["judges"]) <= set(judge_ids):
            stop(project, job)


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
