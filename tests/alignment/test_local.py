import json
import os
import random
import subprocess
import sys

import pytest

from calibrant.alignment.build import align
from calibrant.alignment.queue import teaching_rows
from calibrant.analysis.evidence import Evidence
from calibrant.annotation.requests import request_labels
from calibrant.export.whole import export_project
from calibrant.files import read_table
from calibrant.importing import import_rows
from calibrant.importing.opening import open_project
from calibrant.jobs import Job
from calibrant.judging.engine import run
from calibrant.models.runs import RunOptions
from calibrant.projects.sealing import sealing_of
from calibrant.tasks import Choice, Outcome, Scale, Task
from tests.support.aligning import fill, text_of, verdict_of
from tests.support.builders import FLAWS, QUALITY, VERDICT, add_labels, add_rows
from tests.support.command import calibrant
from tests.support.minilm import needs_minilm

pytestmark = needs_minilm

ANSWERS = {
    "choice": (VERDICT, verdict_of),
    "scale": (QUALITY, lambda n: [1, 5, 2, 4][n % 4]),
    "multi-label": (FLAWS, lambda n: [(), ("rude",), ("rude", "wrong"), ("long",)][n % 4]),
}


def answers_of(project, task, version):
    stored = project.frames.answers(task, version, with_learned=True)
    return {row: task.decode(value) for row, value in stored.iter_rows()}


@pytest.mark.parametrize("kind", ANSWERS)
def test_it_learns_each_kind_of_task_and_runs_as_any_judge_does(project, kind):
    task, label = ANSWERS[kind]
    task = fill(project, 48, task, label)
    report = align(project, task.name, local=True)
    assert (report.judge, report.gained) == (f"{task.name} (local)", True)
    add_rows(project, 4, question=lambda n: "Is it fine?", answer=text_of)
    assert not run(project, RunOptions()).short
    assert answers_of(project, task, report.version) == {n: label(n) for n in range(1, 53)}


@pytest.mark.parametrize("kind", ANSWERS)
def test_no_gain_is_claimed_on_shuffled_labels(project, kind):
    task, label = ANSWERS[kind]
    labels = random.Random(0).sample([label(n) for n in range(120)], 120)
    fill(project, 120, task, lambda n: labels[n - 1])
    assert not align(project, task.name, local=True).gained


def test_a_scale_without_a_step_gets_numbers_within_its_range(project):
    task = fill(project, 30, Task(name="share", kind=Scale(min=0, max=1)), lambda n: [0, 1, 0.3, 0.8][n % 4])
    report = align(project, "share", local=True)
    for row, answer in answers_of(project, task, report.version).items():
        assert 0 <= answer <= 1 and answer == pytest.approx([0, 1, 0.3, 0.8][row % 4], abs=0.1)


def test_labels_that_are_all_alike_give_that_answer_and_no_gain(project):
    task = fill(project, 24, label=lambda n: "bad")
    report = align(project, "verdict", local=True)
    assert set(answers_of(project, task, report.version).values()) == {"bad"}
    assert not report.gained
    json.dumps(report.to_json(), allow_nan=False)


def test_its_weights_outlast_a_rename_and_an_export(project, tmp_path):
    task = fill(project, 24)
    align(project, "verdict", local=True)
    renamed = Choice(outcomes=(Outcome(id=2, name="no"), Outcome(id=1, name="yes")))
    task = project.tasks.save(task.model_copy(update={"name": "fine", "kind": renamed}))
    export_project(project, tmp_path / "moved")
    moved = open_project(tmp_path / "moved")
    run(moved, RunOptions())
    expected = {n: "yes" if verdict_of(n) == "good" else "no" for n in range(1, 25)}
    assert answers_of(moved, task, moved.judges.get("verdict (local)").version) == expected
    assert align(moved, "fine", local=True).judge == "verdict (local)"


def test_no_score_counts_a_row_that_it_learned_from_or_a_later_copy_of_one(project, tmp_path):
    task = fill(project, 40)
    report = align(project, "verdict", local=True)
    taught = min(project.judges.learned(report.version))
    (tmp_path / "more.csv").write_text(f'id,question,answer\ncopy,Is it fine?,"{text_of(taught)}"\n')
    import_rows(project, read_table(tmp_path / "more.csv"))
    add_labels(project, task, "first", {project.rows.find("copy").id: verdict_of(taught)})
    run(project, RunOptions())
    scored = project.rows.get(Evidence(project, task).answers(report.version)["row"])
    assert sorted(row.original_id for row in scored) == sorted(report.sealed_ids)


def test_the_grouping_is_fixed_by_the_first_alignment(project):
    fill(project, 24)
    sealed = align(project, "verdict", local=True).sealed_ids
    add_rows(project, 60, question=lambda n: f"Article {n // 2}")
    assert sealing_of(project).by == "content"
    assert align(project, "verdict", local=True).sealed_ids == sealed


def test_the_queue_offers_open_unlabelled_rows_and_first_those_unlike_any_that_is_labelled(project):
    task = fill(project, 24)
    add_rows(project, 30, question=lambda n: "Is it fine?", answer=text_of)
    novel = add_rows(project, 6, question=lambda n: "Is it fine?", answer=lambda n: f"The senate passed law {n}.")

    def best():
        return Job(project, "embedding", "", lambda job: teaching_rows(job, task, 100)).run()

    rows = best()
    sealing = sealing_of(project)
    assert {row.id for row in rows} == {row.id for row in project.rows.scan() if row.id > 24 and not sealing.seals(row)}
    assert rows[0].id in novel

    request_labels(project, [rows[0].id], "targeted")
    assert rows[0] not in best()


def test_offline_without_the_model_it_says_so_and_changes_nothing(project, tmp_path):
    fill(project, 24)
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "calibrant", "align", str(project.place), "verdict", "--local"]
    finished = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert finished.returncode == 1
    assert "could not be downloaded" in finished.stderr and "Traceback" not in finished.stderr
    assert project.judges.all() == []


def test_on_stars_it_reaches_a_pearson_of_055_on_sealed_rows(shared_data, tmp_path):
    stars, folder = shared_data / "stars", tmp_path / "stars"
    calibrant("init", folder, "--task", stars / "task.yaml", "--data", stars / "rows.csv")
    calibrant("import", folder, stars / "humans.csv", "--annotator-column", "annotator")
    result = calibrant("align", folder, "stars", "--local", "--json").json
    pearson = next(score for score in result["after"] if score["metric"] == "pearson")
    assert pearson["value"] >= 0.55
    assert pearson["rows"] == len(result["sealed_ids"]) == 711 - result["train_rows"]
    scored = calibrant("score", folder, "--json").json
    assert (
        next(s for s in scored if (s["rater"], s["metric"]) == ("stars (local)", "pearson"))["value"]
        == pearson["value"]
    )


def test_a_judge_that_learned_nothing_is_not_excused_by_few_sealed_rows(project):
    task = project.tasks.save(VERDICT)
    keys = add_rows(project, 40, question=str, answer=lambda n: "The same words.")
    add_labels(project, task, "first", dict.fromkeys(keys, "good") | {keys[0]: "bad"})
    assert align(project, task.name, local=True).headline.startswith("No gain is shown: even over 40 labelled rows")
