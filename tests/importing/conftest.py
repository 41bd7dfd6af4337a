import pytest

from calibrant.projects.task_config import TaskConfig, apply_task_config


@pytest.fixture
def project(project):
    """With tasks and columns, and no rows yet."""
    schemas = {"verdict": ["good", "bad"], "flaws": {"outcomes": ["rude", "long"]}, "score": {"min": 1, "max": 5}}
    apply_task_config(project, TaskConfig(task_schemas=schemas, prompt_columns=["q"], response_columns=["a"]))
    return project
