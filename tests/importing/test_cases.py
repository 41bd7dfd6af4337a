"""Files as people make them, through the commands and through Python."""

import csv
from contextlib import closing

import pytest
import yaml

from calibrant import DataLoader, EvalTask, MetaEvaluator
from calibrant.errors import FileError
from calibrant.store import Project
from tests.support.command import calibrant
from tests.support.tables import stored_ratings

QUIZ = {"prompt_columns": ["question"], "response_columns": ["answer"], "task_schemas": {"verdict": ["pass", "fail"]}}
REVIEWS = {
    "response_columns": ["review"],
    "task_schemas": {
        "sentiment": ["Positive", "Negative", "unknown"],
        "stars": {"min": 1, "max": 5, "step": 1},
        "useful": ["yes", "no"],
    },
}
FLAGS = {"annotator_id": "--annotator", "annotator_column": "--annotator-column", "id_column": "--id-column"}


class Commands:
    def __init__(self, folder, config, rows, **options):
        self.folder, task = folder, folder.with_suffix(".yaml")
        task.write_text(yaml.safe_dump(config))
        assert calibrant("init", folder, "--task", task, "--data", rows, *self.flags(options)).status == 0

    def flags(self, options):
        values = [f"--value={old}={new}" for old, new in options.pop("values", {}).items()]
        return values + [f"{FLAGS.get(name, f'--{name}')}={value}" for name, value in options.items()]

    def add(self, file, **options):
        """The refusal, if any."""
        done = calibrant("import", self.folder, file, *self.flags(options))
        return done.err if done.status else ""


class Python:
    tasks_first = True

    def __init__(self, folder, config, rows, id_column=None, **options):
        self.folder, self.evaluator = folder, MetaEvaluator(folder)
        steps = [
            lambda: self.evaluator.add_eval_task(EvalTask(**config)),
            lambda: self.evaluator.add_data(DataLoader.load_csv(rows, id_column=id_column), **options),
        ]
        for step in steps if self.tasks_first else reversed(steps):
            step()

    def add(self, file, judge=None, **options):
        try:
            if judge:
                self.evaluator.add_external_judge_results(file, judge, **options)
            else:
                self.evaluator.add_external_annotation_results(file, **options)
        except FileError as refusal:
            return str(refusal)
        return ""


class PythonWithRowsFirst(Python):
    tasks_first = False


@pytest.fixture(params=[Commands, Python, PythonWithRowsFirst])
def start(request, tmp_path):
    return lambda *arguments, **options: request.param(tmp_path / "p", *arguments, **options)


@pytest.fixture
def cases(shared_data):
    return shared_data.parent / "cases"


def stored(user, task):
    with closing(Project.open(user.folder)) as project:
        return project.rows.count(), stored_ratings(project, task)


def lines(file):
    with file.open(newline="") as text:
        return list(csv.DictReader(text))


def test_one_line_for_each_rater(cases, start):
    file = cases / "one-line-per-rater" / "labels.csv"
    user = start(QUIZ, file)
    assert user.add(file, annotator_column="rater") == ""
    expected = {(line["question"][-1], line["rater"]): line["verdict"] for line in lines(file)}
    assert stored(user, "verdict") == (6, expected)


def test_one_column_for_each_rater(cases, start):
    file = cases / "people-as-columns" / "labels.csv"
    user = start(QUIZ, file)
    assert user.add(file) == ""
    expected = {(str(n), who): line[who] for n, line in enumerate(lines(file), 1) for who in ("Alice", "Bob")}
    assert stored(user, "verdict") == (24, expected)


def test_marks_of_missing_values(cases, start):
    folder = cases / "missing-value-markers"
    user = start(yaml.safe_load((folder / "task.yaml").read_text()), folder / "rows.csv")
    assert user.add(folder / "people.csv", annotator_id="ann") == ""
    assert '"unreadable" is not an outcome' in user.add(folder / "judge.csv", judge="j")
    assert user.add(folder / "judge.csv", judge="j", values={"unreadable": ""}) == ""
    assert stored(user, "score") == (3, {("1", "ann"): "0.5", ("1", "j"): "1", ("2", "j"): "0.5", ("3", "j"): "0"})
    assert set(stored(user, "verdict")[1]) == {("1", "ann"), ("3", "ann"), ("1", "j"), ("3", "j")}


@pytest.mark.parametrize("options", [{}, {"id_column": "Review ID", "repeats": "rename"}])
def test_a_first_upload_with_slips(cases, start, options):
    file, values = cases / "first-upload" / "labels.csv", {"Postive": "Positive", "44": "4", "yes;": "yes", "Y": "yes"}
    user = start(REVIEWS, file, **options)
    refusal = user.add(file, annotator_id="ann", **options)
    assert [value for value in values if f'"{value}" is not' in refusal] == list(values)
    assert user.add(file, annotator_id="ann", values=values, **options) == ""
    rows, stars = stored(user, "stars")
    assert (rows, list(stars.values())) == (40, [line["stars"][0] for line in lines(file)[:40]])
