import pytest

from calibrant.errors import InputError
from calibrant.importing import import_rows
from calibrant.projects.task_config import TaskConfig, apply_task_config
from calibrant.projects.task_schemas import config_of
from calibrant.tasks import Goals
from tests.support.builders import add_answers, add_labels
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


def test_a_config_after_the_rows_finds_their_columns_and_keeps_the_others(project):
    import_rows(project, table(ROWS))
    with pytest.raises(InputError, match=r'no column "anwser". Did you mean "Answer"'):
        apply_task_config(project, config(response_columns=["anwser"]))
    apply_task_config(project, config())
    assert (project.layout.columns, project.layout.outputs) == (("Question", "Answer", "verdict"), ("Answer",))


def test_labels_survive_reordered_outcomes_and_are_never_orphaned(project):
    apply_task_config(project, config())
    import_rows(project, table(ROWS))
    add_labels(project, project.tasks.get("verdict"), "ann", ["good"])
    apply_task_config(project, config(["unsure", "bad", "good"]))
    with pytest.raises(InputError, match='would orphan 1 label of "good"'):
        apply_task_config(project, config(["fine", "bad"]))
    assert stored_ratings(project) == {("1", "ann", "verdict"): "good"}


GOALS = {"Verdict": {"failure": "BAD", "min": {"recall:bad": 0.8, "recall: good": 0.9}}}


def test_goals_outlast_renames_and_a_config_without_them_and_make_no_judge_version(project):
    apply_task_config(project, config())
    import_rows(project, table(ROWS))
    version = add_answers(project, project.tasks.get("verdict"), "gpt", ["good"])
    apply_task_config(project, config(goals=GOALS))
    apply_task_config(project, config())
    task = project.tasks.get("verdict")
    project.tasks.save(task.model_copy(update={"name": "ok", "kind": task.kind.revised([(2, "awful"), (1, "good")])}))

    task = project.tasks.get("ok")
    assert (task.failure, task.bars) == ("awful", {"recall:awful": 0.8, "recall:good": 0.9})
    assert project.judges.save("gpt", version.spec, project.tasks.all()).id == version.id
    apply_task_config(project, TaskConfig(**config_of(project)))
    assert project.tasks.get("ok") == task
    apply_task_config(project, TaskConfig(**config_of(project) | {"goals": {"ok": {}}}))
    assert project.tasks.get("ok").goals == Goals()


@pytest.mark.parametrize(
    ("goals", "message"),
    [
        ({"verdict": {"failure": "bda"}}, 'name "bda", which is not an outcome'),
        ({"verdict": {"min": {"recall:bad": 80}}}, "write 0.8 for 80%"),
        ({"verdict": {"min": {"f1_macro": 80}}}, "cannot be above 1"),
        ({"verdict": {"min": {"acuracy": 0.8}}}, 'Did you mean "accuracy"'),
        ({"verdict": {"min": {"mae": 1}}}, 'no metric of "verdict"'),
        ({"verdict": {"min": {"accuracy": float("nan")}}}, "must be a number"),
        ({"verdict": {"better": "lower"}}, "Only a scale"),
        ({"note": {"failure": "bad"}}, "has none"),
    ],
)
def test_impossible_goals_are_refused_with_the_cause(project, goals, message):
    with pytest.raises(InputError, match=message):
        apply_task_config(project, config(goals=goals))
    assert project.tasks.all() == []


def test_a_config_cannot_drop_an_outcome_that_the_goals_name(project):
    apply_task_config(project, config(goals=GOALS))
    with pytest.raises(InputError, match='name "bad", which would no longer be an outcome'):
        apply_task_config(project, config(["good", "poor"]))
