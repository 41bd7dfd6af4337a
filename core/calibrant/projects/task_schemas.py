"""A project's tasks in the words of task.yaml."""

from typing import Any

from calibrant.models import JudgeDefaults
from calibrant.projects.task_config import GoalsSchema
from calibrant.store import Project
from calibrant.tasks import Goals, Task


def _goals_of(task: Task) -> GoalsSchema:
    return GoalsSchema(
        failure=task.failure, min=task.bars or None, better=task.goals.better if task.kind.span else None
    )


def config_of(project: Project) -> dict[str, Any] | None:
    """The fields of the `TaskConfig` that gives this project's tasks. None until it has a task and an output."""
    tasks, layout = project.tasks.all(), project.layout
    if not (tasks and layout.outputs):
        return None
    defaults = project.settings.get(JudgeDefaults)
    # A multi-label task that was added on the page is answered in JSON, whatever the default.
    impossible = defaults.answering_method == "xml" and any(task.kind.nested for task in tasks)
    return {
        "task_schemas": {task.name: task.kind.to_schema() for task in tasks},
        "required_tasks": [task.name for task in tasks if task.required],
        "prompt_columns": list(layout.inputs) or None,
        "response_columns": list(layout.outputs),
        "answering_method": "structured" if impossible else defaults.answering_method,
        "structured_outputs_fallback": defaults.structured_outputs_fallback,
        "annotation_prompt": project.about.annotation_prompt,
        "task_guidelines": {task.name: task.guidelines for task in tasks if task.guidelines} or None,
        "goals": {task.name: _goals_of(task) for task in tasks if task.goals != Goals()} or None,
        "group_column": layout.group_column,
        "split_chats": list(layout.split_chats) or None,
    }
