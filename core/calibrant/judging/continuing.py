"""What is left of a judge's part in a run that another process began."""

from collections.abc import Sequence
from dataclasses import replace

from calibrant.judging.plan import RunPlan, make_plan
from calibrant.models import JudgeVersion
from calibrant.models.runs import RunOptions, RunReport
from calibrant.store import Project


def plan_the_rest(
    project: Project,
    version: JudgeVersion,
    options: RunOptions,
    among: Sequence[int] | None,
    report: RunReport,
    since: float,
) -> tuple[RunPlan, int, int]:
    """With the numbers of rows that were answered, and that failed, from `since` on.

    It asks what the first process would have: no row that has failed in this run, and none that has come since.
    """
    plan = make_plan(project, version, options.replace(limit=None), among, report.started_at)
    reached, failed = project.jobs.rows_reached(report.run_id, since, version)
    answered = len(reached - failed - set(plan.keys))
    unwanted = {key for key in plan.keys if key in failed or key > (report.last_row or key)}
    keys, left = plan.keys, None
    if options.limit is not None:
        left = max(options.limit - answered - len(failed), 0)
        first = options.replace(limit=max(left + len(unwanted), 1))
        begun = [key for key in keys if key in reached]
        keys = list(dict.fromkeys([*begun, *make_plan(project, version, first, among, report.started_at).keys]))
    keys = [key for key in keys if key not in unwanted][:left]
    return replace(plan, keys=keys, skipped=max(plan.skipped - answered, 0)), answered, len(failed)
