import json

import pytest

from calibrant import JudgeResults
from calibrant.exchange.views import views_in_place, write_judge_results
from calibrant.models import JudgeSpec, Rating
from calibrant.store.views import ViewFiles
from calibrant.tasks import Scale, Task
from tests.support.builders import VERDICT, add_answers, add_labels, add_rows
from tests.support.folders import files_in


def write(project, text):
    return ViewFiles(project.db).write("scores/a.json", lambda file: file.write(text)).name


def test_a_view_replaces_only_what_calibrant_wrote(project):
    assert [write(project, b"1"), write(project, b"2")] == ["a.json", "a.json"]
    (project.folder / "scores" / "a.json").write_bytes(b"edited")
    assert [write(project, b"3"), write(project, b"4")] == ["a.calibrant.json"] * 2
    assert files_in(project.folder) == {"scores/a.json": b"edited", "scores/a.calibrant.json": b"4"}


def test_a_failed_write_keeps_the_last_view(project):
    write(project, b"1")
    with pytest.raises(TypeError):
        write(project, None)
    assert files_in(project.folder) == {"scores/a.json": b"1"}


def test_a_state_beside_someone_elses_names_its_own_data(project):
    add_rows(project, 2)
    (project.folder / "data").mkdir()
    for name in ("main_state.json", "data/main_state_data.json"):
        (project.folder / name).write_text("theirs")
    views_in_place(project, "json").main_state()

    files = files_in(project.folder)
    assert files["main_state.json"] == files["data/main_state_data.json"] == b"theirs"
    data_file = json.loads(files["main_state.calibrant.json"])["data"]["data_file"]
    assert json.loads(files[f"data/{data_file}"])["original_id"] == ["r1", "r2"]


def test_names_stay_inside_the_folder_and_apart(project):
    add_rows(project, 1)
    task = project.tasks.save(VERDICT)
    names = ["../../up", "a/b", "a:b", "é" * 200, "GPT", "gpt"]
    for name in names:
        add_answers(project, task, name, ["good"])
    paths = [write_judge_results(project, name, "../run") for name in names]
    assert {path.parent for path in paths} == {project.folder / "results"}
    assert len({path.name.casefold() for path in paths}) == len(names)
    assert {JudgeResults.load_state(state).judge_id for state in project.folder.glob("results/*_state.json")} == {
        *names
    }


def test_each_save_replaces_a_persons_last_files(project):
    add_rows(project, 2)
    task = project.tasks.save(VERDICT)
    for row in (1, 2):
        add_labels(project, task, "ann", {row: "good"}, created_at=1e9 * row)
        views_in_place(project, "json").annotations()
    (data,) = project.folder.glob("annotations/run_*_ann_data.json")
    assert [line["original_id"] for line in json.loads(data.read_text())] == ["r1", "r2"]


def test_answers_are_written_with_the_range_that_they_were_given_on(project):
    add_rows(project, 1)
    task = project.tasks.save(Task(name="score", kind=Scale(min=0, max=1)))
    version = project.judges.save("j", JudgeSpec(), [task])
    project.ratings.add([Rating(1, task.id, version.rater, task.encode(0.25), "answer", version.id)])
    project.tasks.save(task.model_copy(update={"name": "stars", "kind": Scale(min=1, max=5, step=1)}))

    write_judge_results(project, "j", "run")
    results = JudgeResults.load_state(next(project.folder.glob("results/*_state.json")))
    assert (results.data["stars"].item(), results.task_schemas["stars"].max) == (0.25, 1)
