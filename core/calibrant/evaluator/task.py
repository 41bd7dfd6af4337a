"""The tasks of a project, as a script states them."""

import logging
from collections.abc import Callable
from typing import Any

from pydantic import Field

from calibrant.names import find_name, quote
from calibrant.projects.task_config import TaskConfig, apply_task_config
from calibrant.store import Project

log = logging.getLogger(__name__)


class EvalTask(TaskConfig):
    """The keys of task.yaml, with MetaEvaluator's defaults."""

    structured_outputs_fallback: bool = False
    skip_function: Callable[[dict[str, Any]], bool] | None = Field(default=None, exclude=True)
    """Rows for which it returns true are not put to judges. It is not stored."""

    def get_task_names(self) -> list[str]:
        return list(self.task_schemas)

    def get_required_tasks(self) -> list[str]:
        if self.required_tasks is not None:
            return self.required_tasks
        return [name for name, schema in self.task_schemas.items() if schema is not None]


def store_tasks(project: Project, eval_task: EvalTask, overwrite: bool) -> None:
    """With `overwrite`, the project's other tasks go, unless that would take ratings with them."""
    with project.db.write():
        for task in project.tasks.all() if overwrite else ():
            if find_name(task.name, eval_task.task_schemas):
                continue
            if project.tallies.any_rating(task):
                log.warning("The task %s has ratings, so it stays. The Tasks page can delete it.", quote(task.name))
            else:
                project.tasks.delete(task)
        apply_task_config(project, eval_task)
