import re
import time

import pytest

from benchmarks.audits import CASES, simulate
from calibrant.annotation.corrections import correct
from calibrant.annotation.requests import requested_rows
from calibrant.errors import InputError
from calibrant.judging.engine import run
from calibrant.judging.upkeep import delete_judge
from calibrant.models.runs import RunOptions
from calibrant.monitoring.audits import audit_labels, auditable, awaiting_labels, close_audits, start_audit
from calibrant.monitoring.drift import Baseline, drift
from calibrant.monitoring.rates import estimate_logs
from calibrant.monitoring.traffic import Traffic
from calibrant.tasks.goals import Goal, Goals
from tests.support.builders import FLAWS, NOTE, QUALITY, VERDICT, add_labels
from tests.support.labelling import desk_of, entry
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
    llm.script = lambda request: request.valid(verdict="bad") if re.search(r"Answer [45]\d\.", request.row) else None
    judge, task = built(project, llm, labels=["good"] * 39 + ["bad"] * 20 + ["good"])
    assert latest(project, judge, task) is None
    assert audit(project, judge, task, ["good"] * 4).finding == "unknown"
    assert audit(project, judge, task, ["good"] * 40).finding == "steady"
    result = audit(project, judge, task, ["good"] * 45 + ["bad"] * 5)
    assert (result.finding, result.score.value, result.plain.value) == ("dropped", 0.5, pytest.approx(0.9))
    assert "Balanced accuracy on the traffic is 50%" in result.sentence and "against 100%" in result.sentence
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
    traffic, owner = Traffic(project, judge, task), lambda: project.annotators.ensure("owner").rater
    assert {entry.row.id for entry in traffic.reveal(owner, traffic.select()) if entry.answer is None} == set(drawn)
    assert set(traffic.select(outcome="good") + traffic.select(outcome="bad")) == logs.keys() - set(drawn)
    add_labels(project, task, "ann", {drawn[0]: "good"})
    (entry,) = Traffic(project, judge, task).reveal(owner, drawn[:1])
    assert task.decode(entry.answer.value) == logs[drawn[0]]


def read(project, task, rows):
    project.ratings.expose(project.annotators.ensure("ann").rater, rows, task.id, to_judge=True)


def finish(project, task, truth, name="ann", most=None):
    """Labels the logs that the queue deals, and returns them."""
    desk, done = desk_of(project, name), []
    while len(done) != most and (row := next((row for row in desk.deal() if row in truth), None)):
        desk.record([entry(row, (task, truth[row]))])
        done.append(row)
    return done


def flagged_traffic(project, judge, task):
    """The judge flags 10 of 40 logs, 4 of them rightly, and misses 3. Returns the flagged, and each log's truth."""
    logs = list(add_judged_logs(project, judge, task, ["bad"] * 10 + ["good"] * 30))
    return logs[:10], dict(zip(logs, ["bad"] * 4 + ["good"] * 33 + ["bad"] * 3, strict=True))


def test_someone_who_has_read_the_flagged_logs_finishes_an_audit_alone(project, llm):
    judge, task = built(project, llm)
    flagged, truth = flagged_traffic(project, judge, task)
    read(project, task, flagged)
    start_audit(project, judge, 40)
    assert len(finish(project, task, truth)) == 40 and not awaiting_labels(project)
    result, rate = latest(project, judge, task), estimate_logs(project, task, judge.version)[1]
    assert (result.score.value, result.plain.value) == pytest.approx(((4 / 7 + 27 / 33) / 2, 31 / 40))
    assert rate.value == pytest.approx(7 / 40)
    assert all("10 logs labelled after the score was seen" in note for note in (result.note, rate.note))


def test_blind_labels_are_preferred_and_stand_for_all_traffic_with_their_answer(project, llm):
    judge, task = built(project, llm)
    flagged, truth = flagged_traffic(project, judge, task)
    seen = flagged[:3] + flagged[7:]
    read(project, task, seen)
    start_audit(project, judge, 40)
    finish(project, task, truth | dict.fromkeys(seen, "bad"))
    result = latest(project, judge, task)
    assert result.plain.value == pytest.approx((10 * 1 / 4 + 27) / 40) and "only widen" in result.note
    assert "With them, accuracy is 85%" in result.plain.note and result.plain.high > 0.9

    assert set(finish(project, task, truth, "bob")) == set(seen), "whoever can still label them blind is asked to"
    result = latest(project, judge, task)
    assert result.plain.value == pytest.approx(31 / 40) and "was seen" not in result.note


def test_an_answer_without_a_label_widens_the_intervals_to_all_that_it_could_hide(project, llm):
    judge, task = built(project, llm)
    logs = add_judged_logs(project, judge, task, ["good"] * 60 + ["bad"] * 40)
    start_audit(project, judge, 100)
    add_labels(project, task, "ann", {row: "good" for row, said in logs.items() if said == "good"})
    close_audits(project)
    result, rate = latest(project, judge, task), estimate_logs(project, task, judge.version)[1]
    assert result.plain.low < 0.6 and result.plain.high == 1 and 'says "bad" has a label' in result.note
    assert result.score.low < 0.3 and rate.low < 0.001 and rate.high > 0.4


@pytest.mark.parametrize(
    ("task", "labelled", "other"),
    [(QUALITY, 5, 1), (FLAWS, ("rude",), ("long",)), (NOTE, "Fine.", "Wrong.")],
)
def test_so_it_does_for_every_kind_of_task(project, llm, task, labelled, other):
    judge, task = built(project, llm, task, [labelled] * 20)
    logs = add_judged_logs(project, judge, task, [labelled, other] * 30)
    start_audit(project, judge, 60)
    add_labels(project, task, "ann", {row: said for row, said in logs.items() if said == labelled})
    score = latest(project, judge, task).score
    if task.name == "quality":
        (rate,) = estimate_logs(project, task, judge.version)
        assert (score.value, rate.value) == (0, 3) and score.high > 2 and rate.high == 5
    else:
        assert score.value == 1 and score.low < 0.5


def test_traffic_that_repeats_training_rows_is_part_of_the_audit_and_the_rate(project, llm):
    judge, task = built(project, llm)
    _, truth = flagged_traffic(project, judge, task)
    project.judges.mark_learned(judge.version, list(truth)[10:30])
    start_audit(project, judge, 40)
    finish(project, task, truth)
    result, rate = latest(project, judge, task), estimate_logs(project, task, judge.version)[1]
    assert (rate.raw, rate.value, rate.judged) == (0.25, pytest.approx(7 / 40), 40)
    assert (result.labelled, result.plain.value) == (40, pytest.approx(31 / 40))


def test_drift_goes_by_the_goals_where_a_task_has_them(project, llm):
    goals = Goals(bars=[Goal(figure="recall", outcome=VERDICT.kind.id_of("bad"), bar=0.8)])
    judge, task = built(project, llm, VERDICT.model_copy(update={"goals": goals}))
    _, truth = flagged_traffic(project, judge, task)
    start_audit(project, judge, 40)
    finish(project, task, truth)
    score = latest(project, judge, task).score
    assert (score.metric, score.value) == ("goal_margin", pytest.approx(4 / 7 - 0.8))


def test_a_finished_audit_says_when_it_is_sealed_rows_that_are_too_few(project, llm):
    judge, task = built(project, llm, labels=["good", "bad"] * 30)
    project.judges.mark_learned(judge.version, range(7, 61))
    result = audit(project, judge, task, ["good", "bad"] * 20)
    assert result.finding == "unknown" and "only 6 sealed rows" in result.sentence
    assert "15 more labelled rows" in result.sentence


def test_a_deleted_judges_audit_leaves_the_queue(project, llm):
    judge, task = deploy(project, llm), project.tasks.get("verdict")
    logs = add_judged_logs(project, judge, task, ["good"] * 3)
    start_audit(project, judge, 3)
    delete_judge(project, judge)
    assert not awaiting_labels(project) and logs.keys().isdisjoint(desk_of(project, "ann").deal())


@pytest.mark.parametrize("case", ["every flagged log read", "twenty flagged logs read", "repeats, and flagged read"])
def test_a_lone_audit_covers_the_truth_in_simulation(tmp_path, case):
    coverage, error, width = simulate(CASES[case], 6, tmp_path)[0].T
    assert coverage.mean() > 0.85 and abs(error).max() < 0.07 and width.max() < 0.45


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


def test_a_correction_counts_only_once_an_audit_has_drawn_its_log_and_reached_it(project, llm):
    judge, task = deploy(project, llm), project.tasks.get("verdict")
    truth = add_judged_logs(project, judge, task, ["good"] * 8)
    start_audit(project, judge, 7, seed=0)
    order = requested_rows(project, "logs")
    for row in (order[1], order[5], *truth.keys() - set(order)):
        correct(project, project.annotators.ensure("ann"), task, row, "bad")
    assert audit_labels(project, task).is_empty()
    assert finish(project, task, truth, most=2) == [order[0], order[2]]
    close_audits(project)
    assert dict(audit_labels(project, task).select("row", "blind").rows()) == dict(
        zip(order, [True, False, True], strict=False)
    )
    assert len(auditable(project, judge)) == 5


def test_after_a_rollback_the_version_in_use_comes_first(project, llm):
    first, task = deploy(project, llm), project.tasks.get("verdict")
    second = deploy(project, llm, prompt="Try harder.")
    for start, judge in enumerate((first, second, first), 1_700_000_000):
        project.judges.use(judge.version)
        add_judged_logs(project, judge, task, ["good"], start=start)
    traffic = Traffic(project, first, task)
    assert [version.number for version in traffic.versions_on_offer] == [1, 2]
    assert traffic.takeovers() == [(2, 1_700_000_001), (1, 1_700_000_002)]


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
