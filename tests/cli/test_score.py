import json

import pytest

from calibrant.tasks import Scale, Task
from tests.support.builders import QUALITY, VERDICT, add_answers, add_labels, add_rows
from tests.support.command import calibrant
from tests.support.frames import RIGHT, wrong_on


@pytest.fixture
def task(project):
    add_rows(project, 100)
    task = project.tasks.save(VERDICT)
    for name in ("ann", "bo", "cy"):
        add_labels(project, task, name, RIGHT)
    return task


def test_the_public_values_come_out_of_the_command(tmp_path, shared_data):
    data, folder = shared_data / "mtbench", tmp_path / "mtbench"
    calibrant("init", folder, "--task", data / "task.yaml", "--data", data / "rows.jsonl")
    calibrant("import", folder, data / "humans.csv", "--annotator-column", "annotator")
    calibrant("import", folder, data / "judges" / "gpt-4o.csv", "--judge", "gpt-4o")
    expected = json.loads((data / "expected.json").read_text())

    records = calibrant("score", folder, "--json").json

    assert {tuple(record) for record in records} == {
        ("task", "rater", "metric", "value", "low", "high", "rows", "note")
    }
    values = {(record["rater"], record["metric"]): record["value"] for record in records}
    assert len(values) == len(records)
    assert values["gpt-4o", "cohens_kappa"] == pytest.approx(expected["judges"]["gpt-4o"]["cohens_kappa"], abs=1e-6)
    assert values["humans", "accuracy"] == pytest.approx(expected["humans"]["accuracy"], abs=1e-6)
    assert calibrant("score", folder, "--json").json == records


@pytest.mark.folder
def test_the_terminal_leads_with_the_verdict_and_shows_names_as_typed(project, task):
    add_answers(project, task, "[bold]x[/] :smile:", wrong_on([1]))

    done = calibrant("score", project.place)

    assert done.status == 0
    assert "Yes: [bold]x[/] :smile: can stand in for people" in done.out
    assert "Agrees with people on 99% of rows" in done.out
    assert (project.folder / "scores" / "alt_test" / "verdict.json").is_file()


@pytest.mark.parametrize(
    ("judge", "bar", "cause"),
    [
        (wrong_on(range(1, 21)), "accuracy=0.8", None),
        (wrong_on(range(1, 22)), "accuracy=0.8", "is 0.79, which misses the bar of 0.8"),
        (RIGHT[:80] + [None] * 20, "accuracy=0.8", None),
        (RIGHT[:79] + [None] * 21, "accuracy=0.8", "21 rows without an answer could make it 0.79"),
        (RIGHT[:2], "cohens_kappa=0.5", "undefined"),
        (RIGHT[:80], "cohens_kappa=0.7", "could make it 0.6"),
        (RIGHT[:40], "alt_test_winning_rate=0.5", "60 rows without an answer could make it 0"),
        ([None] * 100, "accuracy=0", "undefined"),
        (RIGHT[:90], "coverage=0.9", None),
        (wrong_on([3, 4, 7]), "recall:bad=0.95", "is 0.94"),
    ],
)
def test_min_is_a_gate(project, task, judge, bar, cause):
    add_answers(project, task, "gpt", judge)

    done = calibrant("score", project.place, "--min", bar, "--json")

    assert done.status == (3 if cause else 0), done.err
    assert done.json and (cause or "") in done.err


def test_a_bar_on_an_error_is_a_ceiling(project, task):
    quality = project.tasks.save(QUALITY)
    add_labels(project, quality, "ann", [1, 2, 3, 4])
    add_answers(project, quality, "gpt", [2, 2, 3, 5])

    assert [calibrant("score", project.place, "--min", f"mae={bar}").status for bar in (0.5, 0.4)] == [0, 3]


def test_a_bar_passes_over_tasks_that_lack_its_metric(project, task):
    free = project.tasks.save(Task(name="free", kind=Scale(min=0, max=100)))
    add_labels(project, free, "ann", range(50))
    add_answers(project, free, "gpt", range(1, 51))
    add_answers(project, task, "gpt", RIGHT)

    assert calibrant("score", project.place, "--min", "accuracy=0.8").status == 0
    assert calibrant("score", project.place, "--min", "accuracy=0.8", "--task", "free").status == 3


def test_an_uninformative_alt_test_misses_its_bar(project, task):
    lopsided = (["good"] * 19 + ["bad"]) * 5
    for name in ("ann", "bo", "cy"):
        add_labels(project, task, name, lopsided)
    add_answers(project, task, "gpt", lopsided)

    done = calibrant("score", project.place, "--min", "alt_test_winning_rate=0.5")

    assert done.status == 3 and "uninformative" in done.err


def test_a_gate_with_no_judge_to_hold_is_missed_and_judge_narrows_it(project, task):
    assert calibrant("score", project.place, "--min", "accuracy=0.8").status == 3
    add_answers(project, task, "good", RIGHT)
    add_answers(project, task, "poor", wrong_on(range(50)))

    assert calibrant("score", project.place, "--min", "accuracy=0.8").status == 3
    assert calibrant("score", project.place, "--min", "accuracy=0.8", "--judge", "good").status == 0


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--min", "acuracy=0.8"], 1, 'Did you mean "accuracy"?'),
        (["--min", "accuracy"], 2, "METRIC=NUMBER"),
        (["--min", "accuracy=nan"], 2, "METRIC=NUMBER"),
        (["--min", "accuracy=80"], 2, "0.8"),
        (["--task", "verdic"], 1, 'Did you mean "verdict"?'),
        (["--epsilon", "2"], 1, "below 1"),
        (["--against", "mode"], 2, "pooled"),
    ],
)
def test_a_wrong_flag_is_refused_before_anything_is_written(project, task, flags, status, message):
    done = calibrant("score", project.place, *flags)

    assert (done.status, done.out) == (status, "")
    assert message in done.err
    assert not (project.folder and (project.folder / "scores").exists())
