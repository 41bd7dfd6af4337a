import pytest

from calibrant.errors import InputError
from calibrant.exchange.importing import import_rows
from calibrant.exchange.task_config import TaskConfig, apply_task_config
from tests.support.builders import add_labels
from tests.support.tables import stored_ratings, table

ROWS = "id,Question,Answer,verdict\n1,x,y,good\n"


def config(outcomes=("good", "bad"), **fields):
    fields = {"prompt_columns": ["question"], "response_columns": ["answer"]} | fields
    return TaskConfig(task_schemas={"verdict": list(outcomes), "note": None}, **fields)


def test_applying_a_config_twice_changes_nothing(project):
    apply_task_config(project, config(annotation_prompt="Read it.", task_guidelines={"note": "Be brief."}))
    revision = project.settings.revision()
    apply_task_config(project, config(annotation_prompt="Read it.", task_guidelines={"note": "Be brief."}))
    assert project.settings.revision() == revision
    assert [(task.required, task.guidelines) for task in project.tasks.all()] == [(True, ""), (False, "Be brief.")]


def test_a_config_after_the_rows_finds_their_columns_and_hides_the_labels(project):
    import_rows(project, table(ROWS))
    with pytest.raises(InputError, match=r'no column "anwser". Did you mean "Answer"'):
        apply_task_config(project, config(response_columns=["anwser"]))
    apply_task_config(project, config())
    assert (project.layout.columns, project.layout.outputs) == (("Question", "Answer"), ("Answer",))


def test_labels_survive_reordered_outcomes_and_are_never_orphaned(project):
    apply_task_config(project, config())
    import_rows(project, table(ROWS))
    add_labels(project, project.tasks.get("verdict"), "ann", ["good"])
    apply_task_config(project, config(["unsure", "bad", "good"]))
    with pytest.raises(InputError, match='would orphan 1 label of "good"'):
        apply_task_config(project, config(["fine", "bad"]))
    assert stored_ratings(project) == {("1", "ann", "verdict"): "good"}
