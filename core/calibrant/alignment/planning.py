"""Everything that can be refused about a build, before anything is paid for."""

import time
from dataclasses import dataclass
from typing import Any

from calibrant.alignment.judges import aligned_judge, judge_id_for
from calibrant.alignment.teaching import Case, gather_cases, labelled_logs, labelled_rows
from calibrant.embeddings import REPOSITORY
from calibrant.errors import InputError, NotFoundError
from calibrant.judging.consent import consent_to_call
from calibrant.judging.drafting import draft_prompt
from calibrant.judging.plan import as_it_would_run
from calibrant.judging.saving import build_spec, tasks_of
from calibrant.llm.catalog import EXAMPLES, check_priced
from calibrant.metrics.learning import can_learn, learnable_titles
from calibrant.models import Connection, Judge, JudgeVersion, LlmSpec, LocalSpec, TokenPrice
from calibrant.models.alignments import Order, Reflector
from calibrant.names import quote
from calibrant.projects.judge_config import JudgeConfig
from calibrant.projects.sealing import Sealing, sealing_of
from calibrant.store import Project
from calibrant.tasks import Task

FEWEST_ROWS = 20
FEWEST_CALLS = 20


def order_for(
    project: Project,
    task: str,
    model: str | None = None,
    api_base: str | None = None,
    api_key_env: str | None = None,
    max_cost: float | None = None,
    *,
    from_judge: str | None = None,
    max_calls: int | None = None,
    reflect_model: str | None = None,
    reflect_api_base: str | None = None,
    reflect_api_key_env: str | None = None,
) -> Order:
    """From the names that a user types. A model is PROVIDER/MODEL. Without that or a judge, it is the local one."""
    if from_judge is not None and (model or api_base or api_key_env):
        raise InputError("A judge to start from brings its own model, address and key. Leave those out.")
    if reflect_model is None and (reflect_api_base or reflect_api_key_env):
        raise InputError("An address or a key for reflecting needs a model to reflect with.")
    if model is None and from_judge is None and (max_calls is not None or reflect_model):
        raise InputError("That judge calls no model, so it takes no limit on calls and no reflecting model.")
    reflector = None if reflect_model is None else endpoint_of(reflect_model, reflect_api_base, reflect_api_key_env)
    return Order(
        task=project.tasks.get(task).id,
        max_cost=max_cost,
        start=from_judge,
        max_calls=max_calls,
        reflector=reflector,
        **({} if model is None else endpoint_of(model, api_base, api_key_env)),
    )


def endpoint_of(model: str, api_base: str | None, api_key_env: str | None) -> Any:
    llm_client, _, name = model.partition("/")
    if not (llm_client and name):
        raise InputError(f"{quote(model)} names no provider. Write PROVIDER/MODEL, as in openai/{EXAMPLES['openai']}.")
    return {"llm_client": llm_client, "model": name, "api_base": api_base, "api_key_env": api_key_env}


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
    source: JudgeVersion | None
    """The user's judge that it starts from, as that would run. It may not be stored yet."""
    reflector: tuple[LlmSpec, Connection]
    max_calls: int | None
    columns: tuple[str, ...]

    def connection_now(self, project: Project) -> Connection:
        """With what the user has changed since the build began, such as a price."""
        sharing = _sharing(project, self.judge_id, self.spec)
        changes = {}
        if sharing and self.judge and self.judge.version.spec.endpoint == self.spec.endpoint:
            changes = {name: now for name, now in sharing if now != getattr(self.judge.connection, name)}
        source = self.source and (_sharing(project, self.source.judge, self.spec) or self.connection)
        return self.connection.replace(**changes | {"prices": _prices(source or Connection(), sharing)})

    @property
    def baseline(self) -> str:
        return f"prompt of {quote(self.source.judge)}" if self.source else "plain prompt"


def can_align(task: Task) -> bool:
    return can_learn(task.kind)


def can_start_from(project: Project, judge: Judge, task: Task) -> bool:
    return can_align(task) and not _unfit(project, judge, task)


def _unfit(project: Project, judge: Judge, task: Task) -> str | None:
    spec, name = judge.version.spec, quote(judge.id)
    if not spec.calls_model:
        return f"{name} has no prompt and no model to start from. Start from an LLM judge, or name a model."
    if spec.aligned:
        return f"{name} has learned from these labels already. Start from the judge that it came from, or name a model."
    if task.id not in (own.id for own in tasks_of(project, judge)):
        return f"{name} does not answer {quote(task.name)}. Add that task to it, or start from another judge."
    return None


def task_to_align(project: Project, order: Order) -> Task:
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
    return task


def plan(project: Project, order: Order) -> BuildPlan:
    started_at, task = time.time(), task_to_align(project, order)
    judge_id, judge = judge_id_for(project, task, order.builds), aligned_judge(project, task, order.builds)
    if order.max_calls is not None and order.max_calls < FEWEST_CALLS:
        raise InputError(f"Too few calls are allowed to compare anything. Allow {FEWEST_CALLS} or more.")
    source = None if order.start is None else _source(project, task, order.start)
    spec, connection = _plain_judge(project, task, order, judge_id, judge, source)
    connection = connection.replace(prices=_prices(connection, _sharing(project, judge_id, spec)))
    reflector = _reflector(project, task, spec, connection, order.reflector)
    for asked, how in ((spec, connection), reflector) if spec.calls_model else ():
        if order.max_cost is not None:
            check_priced(asked, how)
        if warning := consent_to_call(asked, how):
            raise InputError(f"{warning} Agree to that on the Judges page first.")
    sealing = sealing_of(project, labelled_logs(project, task))
    cases = gather_cases(project, task, sealing)
    if (groups := len({case.group for case in cases})) < 2:
        raise InputError(
            f"The labelled rows that are not sealed make {groups} group{'s' * (groups != 1)}, and cross-validation "
            f"needs two at least. {sealing.describe()} Label rows from other groups."
        )
    searching = source.version if source else None, reflector, order.max_calls, project.layout.columns
    return BuildPlan(task, judge_id, judge, spec, connection, sealing, cases, started_at, *searching)


def _sharing(project: Project, judge_id: str, spec: LlmSpec | LocalSpec) -> Connection | None:
    """That of the judge's versions at this address."""
    version = next((one for one in project.judges.versions(judge_id) if one.spec.endpoint == spec.endpoint), None)
    return project.judges.at(version).connection if version else None


def _prices(taken_over: Connection, own: Connection | None) -> dict[str, TokenPrice]:
    """The aligned judge's own come first."""
    return taken_over.prices | (own.prices if own else {})


def _source(project: Project, task: Task, judge_id: str) -> Judge:
    judge = project.judges.get(judge_id)
    if reason := _unfit(project, judge, task):
        raise InputError(reason)
    return as_it_would_run(project, judge)


def _plain_judge(
    project: Project, task: Task, order: Order, judge_id: str, judge: Judge | None, source: Judge | None
) -> tuple[LlmSpec | LocalSpec, Connection]:
    if order.builds is LocalSpec:
        return LocalSpec(model=REPOSITORY).following(project.layout), Connection()
    if source and source.version.spec.calls_model:
        return source.version.spec, source.connection
    endpoint = order.model_dump(include={"llm_client", "model", "api_base", "api_key_env"})
    # At temperature 0, what differs between two recipes is the recipes, not chance.
    config = JudgeConfig(
        id=judge_id, prompt=draft_prompt(project, [task]), tasks=[task.name], temperature=0, **endpoint
    )
    spec, _, connection = build_spec(project, config)
    if judge and judge.version.spec.endpoint == spec.endpoint:
        connection = judge.connection.replace(api_key_env=order.api_key_env)
    return spec, connection


def _reflector(
    project: Project, task: Task, spec: LlmSpec | LocalSpec, connection: Connection, chosen: Reflector | None
) -> tuple[LlmSpec, Connection]:
    """A model of the judge's provider is sought at the judge's address, so that no row goes anywhere new unasked."""
    if not spec.calls_model:
        return LlmSpec(), connection
    if chosen is None:  # a limit that suits a verdict would cut a prompt short
        return spec.replace(temperature=0, max_tokens=None), connection
    config = JudgeConfig(id="reflecting", prompt=spec.prompt, tasks=[task.name], temperature=0, **dict(chosen))
    other, _, own = build_spec(project, config)
    if other.llm_client != spec.llm_client or other.api_base not in (None, spec.api_base):
        return other, own
    key = own.api_key_env or connection.api_key_env
    return other.replace(api_base=spec.api_base), connection.replace(api_key_env=key)
