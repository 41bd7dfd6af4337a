"""Builds an aligned judge: learns from the open rows, stores the version, and scores it on the sealed ones."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import BaseFileLock, FileLock

from calibrant.alignment.checking import MOST_CHECKED, check, unchecked_rows
from calibrant.alignment.cross_validation import CrossValidation
from calibrant.alignment.effort import Effort
from calibrant.alignment.examples import shape_of
from calibrant.alignment.judges import still_fits
from calibrant.alignment.local import train_locally
from calibrant.alignment.planning import BuildPlan, order_for, plan
from calibrant.alignment.ranking import Trained, contenders
from calibrant.alignment.report import Report
from calibrant.alignment.takeover import challenge
from calibrant.errors import InputError
from calibrant.judging.locks import take
from calibrant.metrics import lead_of
from calibrant.models import JudgeVersion
from calibrant.models.alignments import Alignment, Order, Step
from calibrant.projects.sealing import keep_sealing, relatives
from calibrant.store import Project


def align(
    project: Project,
    task: str,
    model: str | None = None,
    *,
    api_base: str | None = None,
    api_key_env: str | None = None,
    local: bool = False,
    max_cost: float | None = None,
    progress: Callable[[Step], None] | None = None,
) -> Report:
    """Builds `TASK (LLM)` with `model`, given as PROVIDER/MODEL, or with `local` builds `TASK (local)`."""
    if local == (model is not None) or (local and (api_base or api_key_env)):
        raise InputError("Give either a model, such as openai/gpt-4o-mini, or ask for the local judge, but not both.")
    order = order_for(project, task, model, api_base, api_key_env, max_cost)
    return Report(project, build(order, Effort(project, max_cost, progress or (lambda step: None))))


def build(order: Order, effort: Effort) -> JudgeVersion:
    """The new version, which may be only a candidate. After an interruption, the same call takes up the work."""
    project = effort.project
    with alone(project, order.task, order.kind):
        effort.report("Sealing rows")
        planned = plan(project, order)
        effort.load_embeddings()
        written = project.alignments.get(planned.judge.version).written if planned.judge else ()
        if order.kind == "local":
            trained = train_locally(effort, planned.task, planned.cases, shape_of(planned.spec))
        else:
            trained = CrossValidation(
                effort, planned.spec, planned.connection, planned.task, planned.cases, written
            ).hold()
        version = _store(effort, planned, trained, written)
        scored = sum(map(bool, project.alignments.get(version).before.values()))
        check(effort, version, unchecked_rows(project, version, max(0, MOST_CHECKED[order.kind] - scored)))
    return version


def _store(effort: Effort, planned: BuildPlan, trained: Trained, written: tuple[str, ...]) -> JudgeVersion:
    project, task, judge = effort.project, planned.task, planned.judge
    spec, records = planned.spec.replace(recipe=trained.recipe), project.alignments
    if judge is None:
        takes_over, why = True, ""
    elif judge.version.spec == spec and still_fits(judge.version, task):
        takes_over, why = True, records.get(judge.version).takeover
    else:
        takes_over, why = challenge(effort, task, trained, planned.cases, judge.version)
    sealing = keep_sealing(project, planned.sealing, planned.sealing.placed_logs)
    learned = relatives(project, sealing, (case.row for case in planned.cases))
    with project.db.write():
        version = project.judges.save(planned.judge_id, spec, [task], connection=planned.connection, use=takes_over)
        project.judges.mark_learned(version, learned)
        record = Alignment(
            aligned_at=planned.started_at,
            train_rows=trained.train_rows,
            contenders=contenders(task, trained.tested, trained.entries),
            ranked_by=lead_of(task).name,
            tested=trained.chosen,
            tested_before=next(iter(trained.entries.values())),
            before=records.get(version).before,
            constant=trained.constant,
            distilled=trained.distilled,
            written=written,
            takeover=why,
        )
        records.save(version, record)
    return version


def build_lock(project: Project, task: int, kind: str) -> BaseFileLock:
    """Two builds of one judge would pay for the same calls."""
    return FileLock(project.folder / ".locks" / f"align-{task}-{kind}")


@contextmanager
def alone(project: Project, task: int, kind: str) -> Iterator[None]:
    lock = build_lock(project, task, kind)
    if not take(lock, patience=1):
        raise InputError("This judge is being built already. Wait for that to end.")
    try:
        yield
    finally:
        lock.release()
