"""Builds an aligned judge: learns from the open rows, stores the version, and scores it on the sealed ones.

Builds and checks are jobs, which are made, listed and resumed here too.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from calibrant.alignment.checking import check, check_within_limit, most_checked, unchecked_rows
from calibrant.alignment.combining import build_combined
from calibrant.alignment.cost import cost_sentence
from calibrant.alignment.earlier import built_already
from calibrant.alignment.judges import judge_id_for, still_fits
from calibrant.alignment.local import load_embeddings, train_locally
from calibrant.alignment.planning import BuildPlan, order_for, plan, task_to_align
from calibrant.alignment.ranking import Trained, contenders
from calibrant.alignment.report import Report
from calibrant.alignment.search import Search, calls_to_search
from calibrant.alignment.spending import Spending
from calibrant.alignment.takeover import challenge
from calibrant.errors import InputError
from calibrant.jobs import Job, ending, jobs_of
from calibrant.judging.plan import up_to_date
from calibrant.judging.readiness import check_judge, check_model
from calibrant.judging.wording import dollars
from calibrant.metrics import lead_of
from calibrant.models import JudgeSpec, JudgeVersion, LocalSpec
from calibrant.models.alignments import Alignment, Order
from calibrant.models.jobs import JobRecord
from calibrant.models.runs import new_run_id
from calibrant.names import counted
from calibrant.projects.sealing import keep_sealing, relatives
from calibrant.store import Project


def build(spending: Spending, order: Order) -> JudgeVersion:
    """The new version, which may be only a candidate. After an interruption, the same call takes up the work."""
    job, project = spending.job, spending.job.project
    if order.combine is not None:
        return build_combined(spending, task_to_align(project, order), order.combine)
    job.advance("Sealing rows")
    planned = plan(project, order)
    load_embeddings(job)
    if planned.source:
        planned = replace(planned, source=up_to_date(project, project.judges.get(planned.source.judge)).version)
    written = project.alignments.get(planned.judge.version).written if planned.judge else ()
    if (version := built_already(project, planned, written)) is None:
        if isinstance(planned.spec, LocalSpec):
            trained = train_locally(job.advance, planned.task, planned.cases, planned.spec.shape)
        else:
            trained = Search(spending, planned, written, calls_to_search(planned, most_checked(planned.spec))).run()
        version = _store(spending, planned, trained, written)
    check_within_limit(spending, version)
    return version


def _store(spending: Spending, planned: BuildPlan, trained: Trained, written: tuple[str, ...]) -> JudgeVersion:
    project, task, judge = spending.job.project, planned.task, planned.judge
    spec, records = (trained.spec or planned.spec).replace(recipe=trained.recipe), project.alignments
    source = planned.source.id if planned.source else None
    if judge is None:
        takes_over, why = True, ""
    elif judge.version.spec == spec and still_fits(judge.version, task):
        takes_over, why = True, records.get(judge.version).takeover
    else:
        takes_over, why = challenge(spending, task, trained, planned.cases, judge.version)
    sealing = keep_sealing(project, planned.sealing, planned.sealing.placed_logs)
    learned = set(relatives(project, sealing, (case.row for case in planned.cases)))
    if planned.source:  # its prompt may have been tuned on rows that were labelled for another task
        learned |= project.judges.learned(planned.source)
    with project.db.write():
        connection = planned.connection_now(project)
        version = project.judges.save(planned.judge_id, spec, [task], connection=connection, use=takes_over)
        project.judges.mark_learned(version, learned)
        earlier = records.get(version)
        record = Alignment(
            aligned_at=planned.started_at,
            train_rows=trained.train_rows,
            contenders=trained.ranked or contenders(task, trained.tested, trained.entries),
            ranked_by=lead_of(task).name,
            tested=trained.chosen,
            tested_before=next(iter(trained.entries.values())),
            confidence=trained.confidence,
            before=earlier.before if earlier.source == source else {},
            baseline=planned.baseline if source else "",
            source=source,
            plain_prompt=planned.spec.prompt if planned.spec.calls_model else "",
            max_calls=planned.max_calls,
            constant=trained.constant,
            distilled=trained.distilled,
            written=written,
            takeover=why,
            whole_chats=True,
        )
        records.save(version, record)
    return version


def align(
    project: Project,
    task: str,
    model: str | None = None,
    *,
    local: bool = False,
    combine: bool = False,
    judges: Sequence[str] = (),
    **options: Any,
) -> Report:
    """Builds `TASK (LLM)` with `model` or `from_judge`, or with `local` builds `TASK (local)`. See `order_for`.

    With `combine` it builds `TASK (combined)` from the stored answers of `judges`, by default all.
    """
    addressed = options.get("api_base") or options.get("api_key_env")
    ways = sum((model is not None, options.get("from_judge") is not None, local, combine))
    if (combine or judges) and (not combine or ways > 1 or addressed):
        raise InputError("Name judges only with combine=True, which takes no model and is not the local judge.")
    if ways != 1 or (local and addressed):
        raise InputError("Give either a model, as PROVIDER/MODEL, or from_judge, or local, or combine.")
    order = order_for(project, task, model, **options)
    if combine:
        order = order.replace(combine=[judges] if isinstance(judges, str) else judges)
    elif not local:
        print(cost_sentence(project, plan(project, order)), file=sys.stderr)
    return Report(project, build_job(project, order).run())


def build_job(project: Project, order: Order, takes_over: JobRecord | None = None) -> Job[JudgeVersion]:
    run_id = takes_over.report["run_id"] if takes_over else new_run_id()
    spent = (takes_over and project.jobs.paid(run_id, takes_over.started_at)[1]) or 0.0
    return Job(
        project,
        "build",
        _title(project, order.task, order.builds),
        lambda job: build(Spending(job, run_id, order.max_cost, order.max_calls, spent), order),
        name=job_name(order.task, order.builds),
        order=order.model_dump(),
        report=lambda: {"run_id": run_id},
        takes_over=takes_over,
    )


def check_job(project: Project, version: JudgeVersion, takes_over: JobRecord | None = None) -> Job[JudgeVersion]:
    """Its order holds its rows, since a later check would take as many more."""
    run_id = takes_over.report["run_id"] if takes_over else new_run_id()
    keys = takes_over.order["rows"] if takes_over else [row.id for row in unchecked_rows(project, version)]

    def work(job: Job[JudgeVersion]) -> JudgeVersion:
        check(Spending(job, run_id), version, project.rows.get(keys))
        return version

    return Job(
        project,
        "check",
        version.judge,
        work,
        name=job_name(version.tasks[0].id, type(version.spec)),
        order={"judge": version.judge, "version": version.id, "rows": keys},
        report=lambda: {"run_id": run_id},
        takes_over=takes_over,
    )


def resumed(project: Project, record: JobRecord, taking_over: bool = False) -> Job[JudgeVersion]:
    takes_over = record if taking_over else None
    if record.kind == "build":
        return build_job(project, Order(**record.order), takes_over)
    return check_job(project, _checked(project, record), takes_over)


def check_can_resume(project: Project, record: JobRecord) -> None:
    """Raises a refusal where this process lacks a key, consent or trust for it."""
    if record.kind == "check":
        check_judge(project, _checked(project, record))
    elif (order := Order(**record.order)).builds.calls_model:
        planned = plan(project, order)
        check_model(planned.spec, planned.connection)
        check_model(*planned.reflector)


def _checked(project: Project, record: JobRecord) -> JudgeVersion:
    for version in project.judges.versions(record.order["judge"]):
        if version.id == record.order["version"]:
            return version
    raise InputError("That judge has been deleted, so there is nothing to resume.")


def job_name(task: int, kind: type[JudgeSpec]) -> str:
    """An aligned judge has one build or check at a time, since two would pay for the same calls."""
    return f"align-{task}-{kind.title.lower()}"


def align_jobs(project: Project) -> list[JobRecord]:
    """The builds, checks and embedding that are under way, or did not finish."""
    return jobs_of(project, "build", "check", "embedding", recount=_recount)


def job_on(project: Project, task: int, kind: type[JudgeSpec]) -> JobRecord | None:
    return next((job for job in align_jobs(project) if job.name == job_name(task, kind)), None)


def is_busy(project: Project, task: int, kind: type[JudgeSpec]) -> bool:
    return bool((job := job_on(project, task, kind)) and job.state == "running")


def _recount(project: Project, job: JobRecord) -> JobRecord:
    calls, cost = project.jobs.paid(job.report["run_id"], job.started_at) if job.report else (0, None)
    stored = f"It had stored {counted(calls, 'call')}{f', for {dollars(cost)}' if cost else ''}."
    return job.replace(error=f"{ending(job)} {stored}") if calls else job


def _title(project: Project, task_id: int, kind: type[JudgeSpec]) -> str:
    for task in project.tasks.all():
        if task.id == task_id:
            return judge_id_for(project, task, kind)
    raise InputError("That task has been deleted, so there is nothing to build.")
