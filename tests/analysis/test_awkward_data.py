"""Whatever the ratings, every part of the analysis gives numbers or reasons."""

import json

import pytest

from calibrant import charts
from calibrant.analysis.gate import Bar, misses
from calibrant.analysis.leaderboard import leaderboard
from calibrant.analysis.length import length_check
from calibrant.analysis.slices import slices
from calibrant.analysis.verdict import verdict_on
from calibrant.report.comparing import score_project
from calibrant.tasks import Scale, Task
from tests.support.builders import FLAWS, NOTE, VERDICT, add_answers, add_labels, add_rows

ROWS = 32
KINDS = [
    (VERDICT, ["good", "bad"], "majority_vote"),
    (Task(name="free", kind=Scale(min=0, max=50)), list(range(16)), "individual_average"),
    (FLAWS, [(), ("rude", "long")], "majority_vote"),
    (NOTE, ["a", "b c"], "pooled"),
]


def label_sets(answers):
    varied = answers * (ROWS // len(answers))
    return {
        "none": [],
        "one row": [varied[:1]],
        "one class": [answers[:1] * ROWS] * 2,
        "no overlap": [varied[:16], dict(list(enumerate(varied, 1))[16:])],
        "all tied": [varied, varied[::-1]],
    }


@pytest.mark.parametrize(("task", "answers", "against"), KINDS, ids=[kind[0].name for kind in KINDS])
def test_awkward_data_gives_reasons(project, monkeypatch, task, answers, against):
    monkeypatch.setattr("calibrant.embeddings.is_downloaded", lambda: False)
    add_rows(project, ROWS)
    cases = {
        project.tasks.save(task.model_copy(update={"name": name})): people
        for name, people in label_sets(answers).items()
    }
    for each, people in cases.items():
        for number, labels in enumerate(people):
            add_labels(project, each, f"person {number}", labels)
        add_answers(project, each, "constant", [*answers[:1] * (ROWS - 1), None])
        add_answers(project, each, "failed", [None] * ROWS)

    report = score_project(project, against=against)

    for record in json.loads(report.encode("json")):
        assert record["note"] if record["value"] is None else record["low"] < record["high"], record
    for study in report.studies:
        assert len(leaderboard(study.evidence).standings) == 2
        missed = misses(study.assessments, [Bar("alt_test_advantage", 0.1), Bar(study.evidence.blind.lead.name, 0.5)])
        assert sum(sentence.startswith("failed on") for sentence in missed) == 2
        for judge in study.assessments:
            assert verdict_on(judge).level in ("no", "cannot tell")
            assert not length_check(judge).biased
            assert sum(len(each.rows) for each in slices(judge, "answer")) == judge.reference.row_count
            assert judge.picture is None or charts.picture_figure(judge.picture).data
