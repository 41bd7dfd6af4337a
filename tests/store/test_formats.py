"""Projects as each release stored them. The files in `formats/` never change: migrations must carry them forward."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from calibrant.alignment.report import report_on
from calibrant.judging.results import usage
from calibrant.judging.run_list import resumable, runs_of
from calibrant.store import Project, migrations
from tests.support.command import calibrant
from tests.support.folders import records_in

STORED = sorted((Path(__file__).parent / "formats").glob("*.sql"))


@pytest.fixture(params=STORED, ids=lambda file: file.stem)
def stored(request, tmp_path):
    """The opened project, and how many records each table held before."""
    with closing(sqlite3.connect(tmp_path / "calibrant.db")) as db:
        db.executescript(request.param.read_text("utf-8"))
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        counts = {name: db.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for name in tables}
    with closing(Project.open(tmp_path)) as project:
        yield project, counts


def test_every_format_has_a_stored_project():
    assert [file.stem for file in STORED] == migrations.FORMATS


def test_no_record_is_lost(stored):
    project, counts = stored
    if "runs" in counts:  # they became jobs, whose ids need no counter
        counts |= {"jobs": counts.pop("runs"), "sqlite_sequence": counts["sqlite_sequence"] - 1}
        counts["settings"] += 1  # the marks of what the migration changed
    assert {name: len(records_in(project)[name]) for name in counts} == counts


def test_past_runs_stay_listed_and_can_be_resumed(stored):
    project, _ = stored
    last, first = runs_of(project, project.judges.get("j"))
    assert [(run.report.state, run.report.done, run.options.limit) for run in (first, last)] == [
        ("done", 1, 1),
        ("done", 2, 2),
    ]
    assert (resumable(project, first), resumable(project, last)) == ((), ("j",))


def test_rows_tasks_and_labels_read_as_they_were_given(stored):
    project, _ = stored
    assert project.rows.find("r2").cells == {"question": "Question 2?", "answer": "Answer 2.", "topic": "007"}
    tasks = {task.id: task for task in project.tasks.all()}
    assert project.tasks.guideline_history(project.tasks.get("verdict")) == {1: "", 2: "Is it right?"}
    people = {person.rater: person.name for person in project.annotators.all()}
    given = [
        (people[rating.rater], rating.role, tasks[rating.task].decode(rating.value), rating.reason, rating.current)
        for rating in project.ratings.history()
        if rating.row == 1 and rating.role != "answer"
    ]
    assert given == [
        ("first", "label", "good", None, False),
        ("first", "label", "bad", "Changed my mind.", True),
        ("second", "label", "good", None, True),
        ("first", "label", ("rude", "long"), None, True),
        ("first", "label", 4, None, True),
        ("first", "label", "=1+1", None, True),
        ("owner", "adjudication", "good", "It is right.", True),
    ]
    correction = project.ratings.of_rows([2], rater=project.annotators.find("owner").rater)
    assert [(rating.reason, rating.blind) for rating in correction] == [("It is wrong.", False)]


def test_judges_logs_and_scores_are_whole(stored):
    project, _ = stored
    versions = project.judges.versions("j")
    assert [version.spec.prompt for version in versions] == ["Judge it.", "Judge it well."]
    assert usage(project, versions[0]).calls == 1
    report = report_on(project, project.judges.get("verdict (LLM)").version)
    assert report.train_rows + len(report.sealed_ids) == 20
    assert [log.cells["answer"] for log in project.rows.scan("logs")] == ["One.", "Two."]
    assert [token.name for token in project.tokens.active("rest")] == ["app"]
    assert calibrant("status", project.folder, "--json").json["judges"]["imported"] == {"answered": 1, "failed": 1}
    scores = calibrant("score", project.folder, "--task", "verdict", "--json").json
    assert next(s["value"] for s in scores if (s["rater"], s["metric"]) == ("imported", "accuracy")) == 0.5
