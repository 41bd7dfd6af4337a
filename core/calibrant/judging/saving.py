"""Checks a judge as a user described it, and stores it."""

from collections.abc import Sequence

from calibrant.errors import InputError
from calibrant.judging.merging import neutral_outcomes
from calibrant.judging.prompts import split_template
from calibrant.llm.catalog import check_provider
from calibrant.llm.keys import VARIABLE
from calibrant.models import Connection, Judge, JudgeVersion, Layout, LlmSpec
from calibrant.names import quote, suggest
from calibrant.projects.judge_config import JudgeConfig, unchecked_spec
from calibrant.store import Place, Project
from calibrant.tasks import Task

_literal_headers: dict[tuple[Place, int, str], dict[str, str]] = {}
"""Headers whose values were written out. They may be secrets, so they last only as long as the process."""


def build_spec(project: Project, config: JudgeConfig) -> tuple[LlmSpec, list[Task], Connection]:
    check_provider(config.llm_client)
    layout = project.layout
    named = config.tasks and {task.id for task in map(project.tasks.get, config.tasks)}
    tasks = [task for task in project.tasks.all() if config.tasks is None or task.id in (named or ())]
    spec = unchecked_spec(project, config)
    if config.both_orders:
        spec = spec.replace(both_orders=_sides(config, tasks, layout))
    check_spec(config.id, spec, tasks, layout)
    # The same judge, saved again, must find its answers, though a new one would have its prompt laid out otherwise.
    earlier = project.judges.versions(config.id)
    if any(old.spec.calls_model and old.spec.row_in_place and old.spec.prompt == spec.prompt for old in earlier):
        spec = spec.replace(row_in_place=True)
    stored = {name: value for name, value in (config.extra_headers or {}).items() if VARIABLE.search(value)}
    # The judge's versions with other models share the endpoint's connection, and keep their prices.
    sharing = next((version for version in earlier if version.spec.endpoint == spec.endpoint), None)
    prices = (project.judges.at(sharing).connection.prices if sharing else {}) | {spec.model: config.price}
    connection = Connection(api_key_env=config.api_key_env, extra_headers=stored, timeout=config.timeout)
    return spec, tasks, connection.replace(prices={model: price for model, price in prices.items() if price})


def save_judge(project: Project, config: JudgeConfig) -> Judge:
    """Adds the judge, or updates the one with its id. A change that shapes answers makes a new version."""
    draft = draft_judge(project, config)
    spec, tasks = draft.version.spec, tasks_of(project, draft)
    with project.db.write():
        _reprice(project, draft, config)
        project.judges.save(config.id, spec, tasks, connection=draft.connection, every_task=config.tasks is None)
    judge = project.judges.get(config.id)
    hold_headers(project, judge, config)
    return judge


def _reprice(project: Project, draft: Judge, config: JudgeConfig) -> None:
    """A price that is given or corrected later holds for earlier calls too, and for the model's aligned judges.

    Those took a copy of it when they were built. One that has been given a price of its own keeps that.
    """
    model, now = (draft.version.spec.endpoint, draft.version.spec.model_name), config.price

    def calling_it(judge_id: str) -> list[JudgeVersion]:
        return [one for one in project.judges.versions(judge_id) if (one.spec.endpoint, one.spec.model_name) == model]

    own = calling_it(draft.id)
    before = project.judges.at(own[0]).connection.prices.get(config.model) if own else None
    if before == now:
        return
    aligned = [judge.id for judge in project.judges.all() if judge.version.spec.aligned and judge.id != draft.id]
    for same in filter(None, [own, *map(calling_it, aligned)]):
        prices = dict(project.judges.at(same[0]).connection.prices)
        if (had := prices.pop(config.model, None)) in (None, before):
            project.judges.amend_connection(same[0], prices=prices | ({config.model: now} if now else {}))
            if now:
                project.calls.reprice([one.id for one in same], had, now)


def draft_judge(project: Project, config: JudgeConfig) -> Judge:
    """The judge as `save_judge` would leave it, with nothing written."""
    spec, tasks, connection = build_spec(project, config)
    before, asked = project.judges.find(config.id), tuple(task.id for task in tasks)
    if before and before.version.spec.aligned and not before.version.spec.calls_model:
        raise InputError(f"{quote(config.id)} was built on the Align page and calls no model. Choose another id.")
    if before and before.version.recipe and before.task_ids == asked:
        spec = spec.replace(recipe=before.version.recipe)
    version = project.judges.draft(config.id, spec, tasks)
    task_ids = None if config.tasks is None else asked
    return Judge(id=config.id, rater=version.rater, version=version, connection=connection, task_ids=task_ids)


def tasks_of(project: Project, judge: Judge) -> list[Task]:
    """Those that it is to answer, as they stand now."""
    return [task for task in project.tasks.all() if judge.task_ids is None or task.id in judge.task_ids]


def hold_headers(project: Project, judge: Judge, config: JudgeConfig) -> None:
    headers = config.extra_headers or {}
    literal = {name: value for name, value in headers.items() if not VARIABLE.search(value)}
    _literal_headers[project.place, judge.rater, judge.version.spec.endpoint] = literal


def literal_headers(project: Project, judge: Judge) -> dict[str, str]:
    return _literal_headers.get((project.place, judge.rater, judge.version.spec.endpoint), {})


def check_spec(judge_id: str, spec: LlmSpec, tasks: Sequence[Task], layout: Layout) -> None:
    """Refuses what would waste calls."""
    who = f"Judge {quote(judge_id)}"
    if not tasks:
        raise InputError(f"{who} has no task to answer. Define one first.")
    if not spec.prompt.strip():
        raise InputError(f"{who} has an empty prompt. Say in it what to judge.")
    if spec.answering_method == "xml" and (task := next((t for t in tasks if t.kind.nested), None)):
        raise InputError(
            f"{who} cannot answer the {task.kind.title} task {quote(task.name)} by xml. Use structured or instructor."
        )
    columns = dict.fromkeys([*layout.inputs, *layout.outputs, *layout.columns])
    named = split_template(spec.prompt, columns)[1::2]
    # Until rows arrive, nobody knows their metadata columns. The check is made again before each run.
    if layout.columns and (unknown := next((name for name in named if name not in columns), None)):
        raise InputError(
            f"{who}: the prompt names {{{unknown}}}, which is not a column. {suggest(unknown, columns)} "
            f"To keep the braces as text, write \\{{{unknown}}}."
        )
    if layout.columns and not (named or spec.outputs):
        raise InputError(f"{who} would see no output. Choose the outputs on the Data page.")
    if spec.both_orders:
        _comparison(judge_id, tasks, spec.outputs)
        if named and not set(spec.outputs) <= set(named):
            raise InputError(f"{who} asks in both orders, so its prompt must name both outputs, or no column.")


def _comparison(judge_id: str, tasks: Sequence[Task], outputs: Sequence[str]) -> Task:
    closed = [task for task in tasks if not task.kind.free_form]
    if len(outputs) != 2 or len(closed) != 1 or not closed[0].kind.exclusive:
        raise InputError(
            f"Judge {quote(judge_id)} can ask in both orders only with two outputs, and one choice task that compares "
            "them (text tasks may come along). Name that task under its tasks."
        )
    return closed[0]


def _sides(config: JudgeConfig, tasks: Sequence[Task], layout: Layout) -> tuple[int, int]:
    task = _comparison(config.id, tasks, layout.outputs)
    name, kind = task.name, task.kind
    try:
        named = [kind.match(side, name) for side in config.both_orders] if config.both_orders is not True else []  # type: ignore[union-attr]
    except ValueError as error:
        raise InputError(f"Judge {quote(config.id)}, both_orders: {error}") from None
    sides = sorted({kind.id_of(side) for side in named or set(kind.names) - set(neutral_outcomes(kind))})
    if len(sides) != 2:
        raise InputError(
            f"Judge {quote(config.id)}: say which two outcomes of {quote(name)} each name an output, "
            f"as in both_orders: [{', '.join(kind.names[:2])}]."
        )
    return sides[0], sides[1]
