"""A judge as a user describes it, on the page, in `judges.yaml` or in Python."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, PositiveInt, field_validator

from calibrant.errors import InputError
from calibrant.judging.merging import neutral_outcomes
from calibrant.judging.prompts import split_template
from calibrant.llm.catalog import check_provider
from calibrant.llm.keys import VARIABLE
from calibrant.models import AnsweringMethod, Connection, Frozen, Judge, JudgeDefaults, JudgeSpec, Layout
from calibrant.names import quote, suggest
from calibrant.store import Project
from calibrant.tasks import Choice, MultiLabel, Task, Text

_literal_headers: dict[tuple[Path, int, str], dict[str, str]] = {}
"""Headers whose values were written out. They may be secrets, so they last only as long as the process."""


class JudgeConfig(Frozen):
    model_config = ConfigDict(hide_input_in_errors=True)

    id: str
    llm_client: str
    model: str
    prompt: str
    api_base: str | None = None
    api_key_env: str | None = None
    extra_headers: dict[str, str] | None = Field(default=None, repr=False)
    timeout: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    temperature: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    max_tokens: PositiveInt | None = None
    tasks: tuple[str, ...] | None = None
    """None for every task, later ones included."""
    both_orders: bool | tuple[str, str] = False
    """True, or the two outcomes that each name an output."""
    answering_method: AnsweringMethod | None = None
    structured_outputs_fallback: bool | None = None

    @field_validator("id", "llm_client", "model")
    @classmethod
    def _filled_in(cls, text: str) -> str:
        if not text.strip():
            raise ValueError("A judge needs an id, a provider and a model.")
        return text.strip()

    @field_validator("prompt")
    @classmethod
    def _trimmed(cls, prompt: str) -> str:
        """An editor's last newline must not make a new version."""
        return prompt.strip()

    @field_validator("api_base")
    @classmethod
    def _plain_address(cls, address: str | None) -> str | None:
        if not (address := (address or "").strip()):
            return None
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("api_base must be an address such as http://127.0.0.1:11434/v1.")
        if parts.username or parts.password or parts.query:
            raise ValueError(
                "api_base is stored, so it cannot hold a password or a query. Use api_key_env or extra_headers."
            )
        return address.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _a_variables_name(cls, name: str | None) -> str | None:
        name = VARIABLE.sub(r"\1", name or "").strip()
        like_a_key = len(name) >= 30 and name != name.upper()
        if name and (not name.isidentifier() or like_a_key):
            raise ValueError("api_key_env takes the name of a variable, such as MY_API_KEY, and not the key itself.")
        return name or None

    @classmethod
    def of(cls, judge: Judge, tasks: Sequence[Task]) -> "JudgeConfig":
        """What would save the judge as it is. `tasks` are the project's."""
        spec = judge.version.spec
        own = [task for task in tasks if judge.task_ids is None or task.id in judge.task_ids]
        kind = next((task.kind for task in own if isinstance(task.kind, Choice)), None)
        sides = spec.both_orders and kind and (kind.name_of(spec.both_orders[0]), kind.name_of(spec.both_orders[1]))
        return cls(
            id=judge.id,
            tasks=None if judge.task_ids is None else tuple(task.name for task in own),
            both_orders=sides or False,
            **spec.model_dump(include=set(cls.model_fields) - {"both_orders"}),
            **judge.connection.model_dump(exclude={"confirmed"}),
        )


def unchecked_spec(project: Project, config: JudgeConfig) -> JudgeSpec:
    """With the project's columns, and its defaults where the config is silent."""
    chosen = config.model_dump(include=set(JudgeSpec.model_fields) - {"both_orders"}, exclude_none=True)
    columns = project.layout.model_dump(include={"inputs", "outputs", "split_chats"})
    return JudgeSpec(**project.settings.get(JudgeDefaults).model_dump() | chosen | columns)


def build_spec(project: Project, config: JudgeConfig) -> tuple[JudgeSpec, list[Task], Connection]:
    check_provider(config.llm_client)
    layout = project.layout
    named = config.tasks and {task.id for task in map(project.tasks.get, config.tasks)}
    tasks = [task for task in project.tasks.all() if config.tasks is None or task.id in (named or ())]
    spec = unchecked_spec(project, config)
    if config.both_orders:
        spec = spec.replace(both_orders=_sides(config, tasks, layout))
    check_spec(config.id, spec, tasks, layout)
    stored = {name: value for name, value in (config.extra_headers or {}).items() if VARIABLE.search(value)}
    return spec, tasks, Connection(api_key_env=config.api_key_env, extra_headers=stored, timeout=config.timeout)


def save_judge(project: Project, config: JudgeConfig) -> Judge:
    """Adds the judge, or updates the one with its id. A change that shapes answers makes a new version."""
    draft = draft_judge(project, config)
    spec, tasks = draft.version.spec, tasks_of(project, draft)
    project.judges.save(config.id, spec, tasks, connection=draft.connection, every_task=config.tasks is None)
    judge = project.judges.get(config.id)
    hold_headers(project, judge, config)
    return judge


def draft_judge(project: Project, config: JudgeConfig) -> Judge:
    """The judge as `save_judge` would leave it, with nothing written."""
    spec, tasks, connection = build_spec(project, config)
    before, asked = project.judges.find(config.id), tuple(task.id for task in tasks)
    if before and before.version.spec.kind == "local":
        raise InputError(f"{quote(config.id)} was built on the Align page and calls no model. Choose another id.")
    if before and before.version.spec.recipe and before.task_ids == asked:
        spec = spec.replace(recipe=before.version.spec.recipe)
    version = project.judges.draft(config.id, spec, tasks)
    task_ids = None if config.tasks is None else asked
    return Judge(id=config.id, rater=version.rater, version=version, connection=connection, task_ids=task_ids)


def tasks_of(project: Project, judge: Judge) -> list[Task]:
    """Those that it is to answer, as they stand now."""
    return [task for task in project.tasks.all() if judge.task_ids is None or task.id in judge.task_ids]


def hold_headers(project: Project, judge: Judge, config: JudgeConfig) -> None:
    headers = config.extra_headers or {}
    literal = {name: value for name, value in headers.items() if not VARIABLE.search(value)}
    _literal_headers[project.folder, judge.rater, judge.version.spec.endpoint] = literal


def literal_headers(project: Project, judge: Judge) -> dict[str, str]:
    return _literal_headers.get((project.folder, judge.rater, judge.version.spec.endpoint), {})


def check_spec(judge_id: str, spec: JudgeSpec, tasks: Sequence[Task], layout: Layout) -> None:
    """Refuses what would waste calls."""
    who = f"Judge {quote(judge_id)}"
    if not tasks:
        raise InputError(f"{who} has no task to answer. Define one first.")
    if not spec.prompt.strip():
        raise InputError(f"{who} has an empty prompt. Say in it what to judge.")
    if spec.answering_method == "xml" and (task := next((t for t in tasks if isinstance(t.kind, MultiLabel)), None)):
        raise InputError(
            f"{who} cannot answer the multi-label task {quote(task.name)} by xml. Use structured or instructor."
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


def _comparison(judge_id: str, tasks: Sequence[Task], outputs: Sequence[str]) -> tuple[str, Choice]:
    closed = [task for task in tasks if not isinstance(task.kind, Text)]
    if len(outputs) != 2 or len(closed) != 1 or not isinstance(closed[0].kind, Choice):
        raise InputError(
            f"Judge {quote(judge_id)} can ask in both orders only with two outputs, and one choice task that compares "
            "them (text tasks may come along). Name that task under its tasks."
        )
    return closed[0].name, closed[0].kind


def _sides(config: JudgeConfig, tasks: Sequence[Task], layout: Layout) -> tuple[int, int]:
    name, kind = _comparison(config.id, tasks, layout.outputs)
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
