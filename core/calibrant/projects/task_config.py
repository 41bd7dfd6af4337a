"""What task.yaml says: a project's tasks, and the columns that they are about."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationError,
    model_validator,
)

from calibrant.errors import explain
from calibrant.models import AnsweringMethod, JudgeDefaults, Layout
from calibrant.names import find_name, fold, quote, suggest
from calibrant.projects.columns import save_layout, with_roles
from calibrant.projects.task_edits import save_general_guidelines, save_task
from calibrant.store import Project
from calibrant.tasks import Choice, Kind, MultiLabel, OutcomeKind, Scale, Task, Text
from calibrant.tasks.goals import Better, Goals


class _Config(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class MultiLabelSchema(_Config):
    outcomes: list[str]


class ScaleSchema(_Config):
    min: float
    max: float
    step: float | None = None


class GoalsSchema(_Config):
    failure: str | None = None
    min: dict[str, float] | None = None
    better: Better | None = None


def kind_of(schema: list[str] | MultiLabelSchema | ScaleSchema | None) -> Kind:
    try:
        match schema:
            case list():
                return Choice.of(schema)
            case MultiLabelSchema():
                return MultiLabel.of(schema.outcomes)
            case ScaleSchema():
                return Scale(min=schema.min, max=schema.max, step=schema.step)
    except ValidationError as error:
        raise ValueError(explain(error)) from None
    return Text()


def _shape(schema: Any) -> str | None:
    if isinstance(schema, dict | BaseModel):
        return "scale" if {"min", "max", "step"} & {fold(str(key)) for key in dict(schema)} else "multi-label"
    return "text" if schema is None else "outcomes" if isinstance(schema, list | tuple) else None


def _possible(schema: Any) -> Any:
    kind_of(schema)
    return schema


Schema = Annotated[
    Annotated[list[str], Tag("outcomes")]
    | Annotated[MultiLabelSchema, Tag("multi-label")]
    | Annotated[ScaleSchema, Tag("scale")]
    | Annotated[None, Tag("text")],
    Discriminator(
        _shape,
        custom_error_type="task_schema",
        custom_error_message="must be [a, b] for a choice, {outcomes: [a, b]}, {min: 1, max: 5}, or null for text",
    ),
    AfterValidator(_possible),
]
Names = Annotated[list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]


class TaskConfig(_Config):
    task_schemas: dict[str, Schema] = Field(min_length=1)
    prompt_columns: Names | None = None
    response_columns: Names = Field(min_length=1)
    required_tasks: Names | None = None
    annotation_prompt: str | None = None
    task_guidelines: dict[str, str] | None = None
    goals: dict[str, GoalsSchema] | None = None
    group_column: str | None = None
    split_chats: Names | None = None
    answering_method: AnsweringMethod = "structured"
    structured_outputs_fallback: bool = True

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len({fold(name) for name in self.task_schemas}) < len(self.task_schemas):
            raise ValueError("Two tasks have the same name; letter case does not tell tasks apart.")
        for name in [*(self.required_tasks or ()), *(self.task_guidelines or ()), *(self.goals or ())]:
            if find_name(name, self.task_schemas) is None:
                raise ValueError(f"{quote(name)} is not among the task_schemas. {suggest(name, self.task_schemas)}")
        for name, schema in self.task_schemas.items():
            if self.answering_method == "xml" and isinstance(schema, MultiLabelSchema):
                raise ValueError(
                    f'The answering method "xml" cannot answer the multi-label task {quote(name)}. '
                    'Use "structured" or "instructor".'
                )
        return self

    @property
    def roles(self) -> Layout:
        return Layout(
            inputs=tuple(self.prompt_columns or ()),
            outputs=tuple(self.response_columns),
            split_chats=tuple(self.split_chats or ()),
            group_column=self.group_column,
        )


def apply_task_config(project: Project, config: TaskConfig) -> None:
    """Adds the tasks, or updates those of the same names. The project's other tasks stay."""
    defaults = JudgeDefaults(
        answering_method=config.answering_method, structured_outputs_fallback=config.structured_outputs_fallback
    )
    with project.db.write():
        roles = config.roles.replace(group_column=config.group_column or project.layout.group_column)
        save_layout(project, with_roles(project.layout, roles))
        if config.annotation_prompt:
            save_general_guidelines(project, config.annotation_prompt)
        if project.settings.get(JudgeDefaults) != defaults:
            project.settings.save(defaults)
        stored = {fold(task.name): task for task in project.tasks.all()}
        for name in config.task_schemas:
            before = stored.get(fold(name))
            if (task := _task(config, name, before)) != before:
                save_task(project, task)


def _task(config: TaskConfig, name: str, before: Task | None) -> Task:
    kind = kind_of(config.task_schemas[name])
    if before and isinstance(kind, OutcomeKind) and isinstance(before.kind, type(kind)):
        kind = before.kind.revised([(None, outcome) for outcome in kind.names])
    if config.required_tasks is None:
        required = not isinstance(kind, Text)
    else:
        required = any(find_name(other, config.task_schemas) == name for other in config.required_tasks)
    fields: dict[str, Any] = {"name": name, "kind": kind, "required": required}
    for other, text in (config.task_guidelines or {}).items():
        if find_name(other, config.task_schemas) == name:
            fields["guidelines"] = text
    if before and before.kind.type != kind.type:
        fields["goals"] = Goals()
    task = Task.model_validate(dict(before or {}) | fields)
    for other, goals in (config.goals or {}).items():
        if find_name(other, config.task_schemas) == name:
            from calibrant.metrics.goals import stated_goals  # SciPy is slow to import

            task = task.model_copy(update={"goals": stated_goals(task, goals.failure, goals.min, goals.better)})
    return task
