import json
from pathlib import Path

import pytest

from calibrant import JudgeResults
from calibrant.annotation.team import delete_member
from calibrant.export.views import views_in_place, write_judge_results
from calibrant.models import LlmSpec, Rating
from calibrant.projects.stale_views import remove_stale_views
from calibrant.report.comparing import score_project
from calibrant.tasks import Scale, Task
from tests.support.builders import VERDICT, add_answers, add_labels, add_rows
from tests.support.folders import files_in

pytestmark = pytest.mark.folder


def write(project, text):
    return project.view_files.write("scores/a.json", lambda file: file.write(text)).name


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
    version = project.judges.save("j", LlmSpec(), [task])
    project.ratings.add([Rating(1, task.id, version.rater, task.encode(0.25), "answer", version.id)])
    project.tasks.save(task.model_copy(update={"name": "stars", "kind": Scale(min=1, max=5, step=1)}))

    write_judge_results(project, "j", "run")
    results = JudgeResults.load_state(next(project.folder.glob("results/*_state.json")))
    assert (results.data["stars"].item(), results.task_schemas["stars"].max) == (0.25, 1)


@pytest.fixture
def excel(monkeypatch):
    """The names of files that are held as Windows holds them: nobody may replace or remove one."""
    held, replace, unlink = set(), Path.replace, Path.unlink

    def free(path):
        if path.name in held:
            raise PermissionError(13, "Access is denied")
        return path

    monkeypatch.setattr(Path, "replace", lambda draft, path: replace(draft, free(path)))
    monkeypatch.setattr(Path, "unlink", lambda path, **options: unlink(free(path), **options))
    return held


def test_a_view_goes_beside_a_file_that_is_held_open_until_it_is_let_go(project, excel):
    write(project, b"1")
    excel.add("a.json")
    write(project, b"2")
    assert files_in(project.folder) == {"scores/a.json": b"1", "scores/a.calibrant.json": b"2"}
    excel.clear()
    write(project, b"3")
    assert files_in(project.folder) == {"scores/a.json": b"3"}


@pytest.fixture
def viewed(project):
    add_rows(project, 2)
    task = project.tasks.save(VERDICT)
    for name in ("ann", "ann_b"):
        add_labels(project, task, name, ["good", "bad"])
    for judge in ("gpt", "gpt_b"):
        add_answers(project, task, judge, ["good", "bad"])
        for run, data_format in (("first", "json"), ("second", "csv")):
            write_judge_results(project, judge, run, data_format)
    views_in_place(project, "csv").annotations()
    score_project(project).write_folders()
    return project


def test_a_deleted_raters_files_go_unless_someone_changed_them(viewed):
    (edited,) = viewed.folder.glob("results/second_gpt_2*_results.csv")
    edited.write_text("my notes")
    others = {name for name in files_in(viewed.folder) if "_b_" in name}
    assert len(others) == 6
    judge = viewed.judges.get("gpt")
    viewed.judges.delete(judge)
    remove_stale_views(viewed, judge)
    assert not any(b'"gpt"' in content for content in files_in(viewed.folder).values())
    score_project(viewed).write_folders()
    delete_member(viewed, viewed.annotators.find("ann"))
    assert set(files_in(viewed.folder)) == {*others, f"results/{edited.name}"}


def test_a_deleted_persons_file_that_is_held_open_goes_later(viewed, excel):
    (table,) = viewed.folder.glob("annotations/*_ann_data.csv")
    excel.add(table.name)
    delete_member(viewed, viewed.annotators.find("ann"))
    excel.clear()
    views_in_place(viewed, "csv")
    assert [path.name.split("_ann_")[1] for path in sorted(table.parent.iterdir())] == ["b_data.csv", "b_metadata.json"]


def test_scores_follow_a_tasks_new_name(viewed):
    viewed.tasks.save(viewed.tasks.get("verdict").model_copy(update={"name": "fine"}))
    score_project(viewed).write_folders()
    assert {path.name for path in viewed.folder.glob("scores/*/*")} == {"fine.json"}
