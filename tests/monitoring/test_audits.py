import time

import pytest

from calibrant.annotation.corrections import correct
from calibrant.errors import InputError
from calibrant.judging.engine import run
from calibrant.models.runs import RunOptions
from calibrant.monitoring.audits import audit_labels, awaiting_labels, close_audits, start_audit
from calibrant.monitoring.drift import Baseline, drift
from calibrant.monitoring.traffic import Traffic
from tests.support.builders import QUALITY, VERDICT, add_labels
from tests.support.traffic import add_judged_logs, deploy


def built(project, llm, task=VERDICT, labels=("good",) * 54 + ("bad",) * 6):
    """A judge that always gives the first possible answer, scored on 60 rows."""
    judge, task = deploy(project, llm, task=task, rows=60), project.tasks.get(task.name)
    run(project, RunOptions())
    add_labels(project, task, "ann", list(labels))
    return judge, task


def audit(project, judge, task, labels, said="good"):
    since = time.time() - 0.001
    add_judged_logs(project, judge, task, [said] * 100, start=since, apart=0)
    rows = start_audit(project, judge, len(labels), since, seed=0).rows
    add_labels(project, task, "ann", dict(zip(rows, labels, strict=True)))
    return latest(project, judge, task)


def latest(project, judge, task):
    return drift(project, task, judge.version, Baseline(project, task, judge.version)).latest


def test_a_drop_is_called_only_beyond_chance_and_is_not_hidden_by_earlier_audits(project, llm):
    judge, task = built(project, llm)
    assert latest(project, judge, task) is None
    assert audit(project, judge, task, ["good"] * 4 + ["bad"]).finding == "unknown"
    assert audit(project, judge, task, ["good"] * 85 + ["bad"] * 15).finding == "steady"
    result = audit(project, judge, task, ["good"] * 18 + ["bad"] * 12)
    assert (result.finding, result.score.value) == ("dropped", pytest.approx(0.6))
    assert "60%" in result.sentence and "against 90%" in result.sentence
    assert audit(project, judge, task, ["good"]).finding == "dropped", "one more label does not clear the alarm"


def test_on_a_scale_a_larger_error_is_a_drop(project, llm):
    judge, task = built(project, llm, QUALITY, [1, 1, 2] * 20)
    assert audit(project, judge, task, [2, 3, 4] * 10, said=1).finding == "dropped"


def test_an_audit_of_one_version_says_nothing_about_the_next(project, llm):
    judge, task = built(project, llm)
    audit(project, judge, task, ["bad"] * 30)
    assert latest(project, deploy(project, llm, prompt="Try harder."), task) is None


def test_a_score_is_withheld_from_every_list_until_its_audit_has_a_label(project, llm):
    judge, task = deploy(project, llm), project.tasks.get("verdict")
    logs = add_judged_logs(project, judge, task, ["good", "bad"] * 5)
    drawn = start_audit(project, judge, 4).rows
    traffic = Traffic(project, judge, task)
    assert {entry.row.id for entry in traffic.reveal(traffic.select()) if entry.answer is None} == set(drawn)
    assert set(traffic.select(outcome="good") + traffic.select(outcome="bad")) == logs.keys() - set(drawn)
    add_labels(project, task, "ann", {drawn[0]: "good"})
    (entry,) = Traffic(project, judge, task).reveal(drawn[:1])
    assert task.decode(entry.answer.value) == logs[drawn[0]]


def test_browsing_the_flagged_logs_does_not_tilt_the_next_audit(project, llm):
    judge, task = deploy(project, llm), project.tasks.get("verdict")
    logs = add_judged_logs(project, judge, task, ["good", "good", "good", "bad"] * 250)
    traffic = Traffic(project, judge, task)
    seen = traffic.select(outcome="bad")[:150]
    traffic.reveal(seen)
    drawn = start_audit(project, judge, 300, seed=1).rows
    assert len(set(drawn)) == 300 and not set(drawn) & set(seen)
    # Passing over the logs that were seen would give 12%.
    assert sum(logs[row] == "bad" for row in drawn) / 300 == pytest.approx(0.25, abs=0.05)


def test_an_audit_that_was_largely_seen_beforehand_gives_no_verdict(project, llm):
    judge, task = built(project, llm)
    logs = add_judged_logs(project, judge, task, ["good"] * 20 + ["bad"] * 10)
    traffic = Traffic(project, judge, task)
    traffic.reveal(traffic.select(outcome="bad"))
    start_audit(project, judge, 30)
    add_labels(project, task, "ann", {row: "good" for row, said in logs.items() if said == "good"})
    close_audits(project)
    result = latest(project, judge, task)
    assert result.finding == "unknown" and "no fair sample" in result.sentence


def test_stopping_an_audit_keeps_its_labels_and_frees_the_other_logs(project, llm):
    judge, task = deploy(project, llm), project.tasks.get("verdict")
    add_judged_logs(project, judge, task, ["good"] * 10)
    first = start_audit(project, judge, 10).rows
    with pytest.raises(InputError, match="no logs to audit"):
        start_audit(project, judge, 10)
    add_labels(project, task, "ann", dict.fromkeys(first[:3], "good"))
    close_audits(project)
    assert not awaiting_labels(project) and len(audit_labels(project, task)) == 3
    assert set(start_audit(project, judge, 10).rows) == set(first[3:]) == awaiting_labels(project)


def test_a_correction_on_a_log_is_feedback_and_no_part_of_an_audit(project, llm):
    judge, task = deploy(project, llm), project.tasks.get("verdict")
    (row,) = add_judged_logs(project, judge, task, ["good"])
    correct(project, project.annotators.ensure("ann"), task, row, "bad", "It is rude.")
    start_audit(project, judge, 1)
    assert audit_labels(project, task).is_empty()
    assert [(r.row, r.reason) for r in project.ratings.history() if not r.blind] == [(row, "It is rude.")]


def test_the_rate_over_time_and_the_filters(project, llm):
    judge, task = deploy(project, llm), project.tasks.get("verdict")
    midnight = 1_700_006_400
    answers = ["good"] * 4 + ["good", "bad"] * 2 + ["bad"] * 4
    logs = list(add_judged_logs(project, judge, task, answers, start=midnight, apart=6 * 3600))
    step, points = Traffic(project, judge, task).over_time()
    bad = points.filter(outcome="bad")
    assert (step, bad["value"].to_list(), bad["logs"].to_list()) == ("day", [0, 0.5, 1], [4, 4, 4])
    assert (bad["low"] < bad["high"]).all()
    assert Traffic(project, judge, task, since=midnight + 86400).select(outcome="good") == [logs[6], logs[4]]
