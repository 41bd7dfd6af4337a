from contextlib import closing

import pytest

from calibrant import MetaEvaluator
from calibrant.errors import InputError, NotFoundError
from calibrant.export.whole import export_project
from calibrant.importing import ExternalJudge, LabelColumn, Person, Request, import_ratings, import_rows, run_import
from calibrant.importing.undo import list_imports, undo_import
from calibrant.models import Layout
from calibrant.projects.status import project_status
from calibrant.projects.task_edits import save_task
from calibrant.store.erasure import Erasure
from tests.support.builders import QUALITY, VERDICT, add_labels, add_rows
from tests.support.command import calibrant
from tests.support.tables import stored_ratings, table


@pytest.fixture
def task(project):
    add_rows(project, 3)
    return project.tasks.save(VERDICT)


def bring(project, who, *answers, task="verdict"):
    lines = "".join(f"r{n},{answer}\n" for n, answer in enumerate(answers, 1))
    import_ratings(project, table(f"id,{task}\n{lines}", "labels.csv"), who, replace=True)


def labels(project, task, blind=False):
    return [task.show(value) for value in project.frames.labels(task, blind=blind).sort("row")["value"]]


def test_replaced_labels_count_again_and_later_ones_stay(project, task):
    add_labels(project, task, "ann", ["good", "good"])
    bring(project, Person("ann"), "bad", "bad", "bad")
    project.ratings.expose(project.annotators.find("ann").rater, [2], task.id, to_judge=True)
    add_labels(project, task, "ann", {2: "bad"})
    undone = undo_import(project, 1)
    assert (undone.ratings, undone.restored) == (3, 1)
    assert (labels(project, task), labels(project, task, blind=True)) == (["good", "bad"], ["good", "good"])
    assert project.frames.labels(task)["draw"].to_list() == ["random", "random"]
    with pytest.raises(InputError, match="taken back before"):
        undo_import(project, 1)
    with pytest.raises(NotFoundError, match="no import 2"):
        undo_import(project, 2)


@pytest.mark.parametrize(("order", "between"), [((1, 2), ["bad", "good"]), ((2, 1), ["good"])])
def test_imports_are_taken_back_in_any_order(project, task, order, between):
    before = project_status(project)
    bring(project, Person("ann"), "good")
    bring(project, Person("ann"), "bad", "good")
    undo_import(project, order[0])
    assert labels(project, task) == between
    undo_import(project, order[1])
    assert list(project.ratings.history()) == []
    assert project_status(project).labelled_rows == before.labelled_rows


def test_labels_that_were_moved_to_another_outcome_go_too(project, task):
    bring(project, Person("ann"), "good", "bad")
    save_task(project, task.model_copy(update={"kind": task.kind.revised([(2, "bad"), (None, "ok")])}), {"good": "ok"})
    undo_import(project, 1)
    assert (list(project.ratings.history()), project.annotators.all()) == ([], [])


def test_rows_with_later_work_stay(project, task):
    import_rows(project, table("id,question,answer,extra\na,Q,A,1\nb,Q,B,2\nc,Q,C,3\n"))
    add_labels(project, task, "ann", {5: "good"})
    undone = undo_import(project, 1)
    assert (undone.rows, undone.kept_rows, set(project.rows.keys("dataset"))) == (2, 1, {"r1", "r2", "r3", "b"})
    project.annotators.delete(project.annotators.find("ann"))
    assert undo_import(project, 1).rows == 1
    assert project.layout.columns == ("question", "answer")


def test_a_first_upload_leaves_an_empty_project(project):
    columns = (LabelColumn("verdict", VERDICT, Person("ann")), LabelColumn("model", VERDICT, ExternalJudge("j")))
    request = Request("id", True, Layout(outputs=("text",)), labels=columns)
    run_import(project, table("id,text,verdict,model\na,A,good,bad\n"), request)
    undo_import(project, 1)
    assert (project.layout, project.tasks.all(), project.judges.all(), project.annotators.all()) == (
        Layout(),
        [],
        [],
        [],
    )


def test_a_judge_returns_to_the_version_that_it_had(project, task):
    project.tasks.save(QUALITY)
    bring(project, ExternalJudge("j"), "good")
    before = project.judges.get("j").version, stored_ratings(project)
    bring(project, ExternalJudge("j"), 4, task="quality")
    undo_import(project, 2)
    assert (project.judges.get("j").version, stored_ratings(project)) == before


def test_an_undo_that_is_cut_short_is_whole_to_readers_and_can_be_finished(project, task, monkeypatch):
    bring(project, Person("ann"), "good", "bad")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Erasure, "remove_ratings", lambda *_: 1 / 0)
        undo_import(project, 1)
    assert labels(project, task) == []
    assert undo_import(project, 1).ratings == 2


def test_the_list_survives_an_export_and_skips_what_added_nothing(project, task, tmp_path):
    bring(project, Person("ann"), "good")
    bring(project, Person("ann"), "good")
    export_project(project, tmp_path / "out")
    assert "labels.csv: 1 rating by ann" in calibrant("imports", tmp_path / "out").out
    with closing(MetaEvaluator(tmp_path / "out", load=True)) as opened:
        assert opened.imports() == list_imports(project) == calibrant("imports", project.place, "--json").json
        (entry,) = opened.imports(undo=1)
        assert [entry[key] for key in ("number", "file", "rows", "ratings", "undone")] == [1, "labels.csv", 0, 1, True]
        assert opened.status()["annotators"] == {}


def test_add_tasks_changes_only_what_the_file_says(project, task, tmp_path):
    project.tasks.save(task.model_copy(update={"required": False, "guidelines": "Be fair."}))
    add_labels(project, task, "ann", ["good"])
    layout, file = project.layout, tmp_path / "task.yaml"
    file.write_text("task_schemas:\n  verdict: [good, bad, unsure]\n  quality: {min: 1, max: 5}\n")
    assert 'Updated "verdict". Added "quality".' in calibrant("add-tasks", project.place, "--task", file).err
    assert [(t.required, t.guidelines) for t in project.tasks.all()] == [(False, "Be fair."), (True, "")]
    assert project.layout == layout
    file.write_text("task_schemas:\n  more: [a, b]\n  verdict: [x, y, z, w]\n")
    refused = calibrant("add-tasks", project.place, "--task", file)
    assert (refused.status, len(project.tasks.all())) == (1, 2) and "orphan" in refused.err


def test_a_rating_that_was_restored_in_between_is_counted_once(project, task):
    bring(project, Person("ann"), "good", "good", "good")
    bring(project, Person("ann"), "bad")
    assert [undo_import(project, number).ratings for number in (2, 1)] == [1, 3]
