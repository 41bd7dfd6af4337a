"""Everything that can be refused about a build, before anything is paid for."""

import time
from dataclasses import dataclass

from calibrant.alignment.judges import aligned_judge, judge_id_for
from calibrant.alignment.teaching import Case, gather_cases, labelled_logs, labelled_rows
from calibrant.embeddings import REPOSITORY
from calibrant.errors import InputError, NotFoundError
from calibrant.judging.consent import consent_to_call
from calibrant.judging.drafting import draft_prompt
from calibrant.judging.plan import check_priced
from calibrant.judging.saving import build_spec
from calibrant.metrics.learning import can_learn, learnable_titles
from calibrant.models import Connection, Judge, LlmSpec, LocalSpec
from calibrant.models.alignments import Order
from calibrant.names import quote
from calibrant.projects.judge_config import JudgeConfig
from calibrant.projects.sealing import Sealing, sealing_of
from calibrant.store import Project
from calibrant.tasks import Task

FEWEST_ROWS = 20


def order_for(
    project: Project,
    task: str,
    model: str | None,
    api_base: str | None = None,
    api_key_env: str | None = None,
    max_cost: float | None = None,
) -> Order:
    """From the names that a user types. `model` is PROVIDER/MODEL, or None for the local judge."""
    llm_client, _, name = (model or "").partition("/")
    if model is not None and not (llm_client and name):
        raise InputError(f"{quote(model)} names no provider. Write PROVIDER/MODEL, as in openai/gpt-4o-mini.")
    endpoint = {"llm_client": llm_client, "model": name, "api_base": api_base, "api_key_env": api_key_env}
    return Order(task=project.tasks.get(task).id, max_cost=max_cost, **endpoint)


@dataclass(frozen=True)
class BuildPlan:
    task: Task
    judge_id: str
    judge: Judge | None
    """As it stands, if it has been aligned before."""
    spec: LlmSpec | LocalSpec
    """Without a recipe."""
    connection: Connection
    sealing: Sealing
    cases: list[Case]
    started_at: float


def can_align(task: Task) -> bool:
    return can_learn(task.kind)


def plan(project: Project, order: Order) -> BuildPlan:
    started_at = time.time()
    task = next((task for task in project.tasks.all() if task.id == order.task), None)
    if task is None:
        raise NotFoundError("The task has been deleted.")
    if not can_align(task):
        *most, last = learnable_titles()
        raise InputError(
            f"{quote(task.name)} is a {task.kind.title} task. Only {', '.join(most)} and {last} tasks can be aligned."
        )
    if (count := len(labelled_rows(project, task))) < FEWEST_ROWS:
        raise InputError(
            f"{quote(task.name)} has {count} of the {FEWEST_ROWS} labelled rows that an aligned judge needs. "
            "Label more rows, or import labels from a file."
        )
    if not project.layout.outputs:
        raise InputError("No column is marked as an output, so there is nothing to judge. Choose one on the Data page.")
    judge_id, judge = judge_id_for(project, task, order.builds), aligned_judge(project, task, order.builds)
    spec, connection = _plain_judge(project, task, order, judge_id, judge)
    sealing = sealing_of(project, labelled_logs(project, task))
    cases = gather_cases(project, task, sealing)
    if (groups := len({case.group for case in cases})) < 2:
        raise InputError(
            f"The labelled rows that are not sealed make {groups} group{'s' * (groups != 1)}, and cross-validation "
            f"needs two at least. {sealing.describe()} Label rows from other groups."
        )
    return BuildPlan(task, judge_id, judge, spec, connection, sealing, cases, started_at)


def _plain_judge(
    project: Project, task: Task, order: Order, judge_id: str, judge: Judge | None
) -> tuple[LlmSpec | LocalSpec, Connection]:
    if order.builds is LocalSpec:
        return LocalSpec(model=REPOSITORY).following(project.layout), Connection()
    endpoint = order.model_dump(include={"llm_client", "model", "api_base", "api_key_env"})
    # At temperature 0, what differs between two recipes is the recipes, not chance.
    config = JudgeConfig(
        id=judge_id, prompt=draft_prompt(project, [task]), tasks=[task.name], temperature=0, **endpoint
    )
    spec, _, connection = build_spec(project, config)
    if order.max_cost is not None:
        check_priced(spec)
    if judge and judge.version.spec.endpoint == spec.endpoint:
        connection = judge.connection.replace(api_key_env=order.api_key_env)
    if warning := consent_to_call(spec, connection):
        raise InputError(f"{warning} Agree to that on the Judges page first.")
    return spec, connection
