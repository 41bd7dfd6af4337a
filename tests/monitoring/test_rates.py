import random
import time

import numpy as np
import pytest

from benchmarks.corrected_rates import simulate
from calibrant.analysis.rates import Rate, describe_rate, estimate
from calibrant.monitoring.audits import start_audit
from calibrant.monitoring.rates import estimate_logs
from tests.support.builders import FLAWS, NOTE, QUALITY, VERDICT, add_answers, add_labels, add_rows
from tests.support.command import calibrant
from tests.support.traffic import add_judged_logs, deploy


@pytest.fixture
def flagged(project):
    """The judge flags the first 20 of 100 rows."""
    add_rows(project, 100)
    task = project.tasks.save(VERDICT)
    return task, add_answers(project, task, "j", ["bad"] * 20 + ["good"] * 80)


def label_some(project, task, name="ann", **fields):
    """People agree with 5 of 10 flags, and find 1 bad row among 20 that were passed."""
    labels = {n: "bad" if n <= 5 else "good" for n in range(1, 11)} | dict.fromkeys(range(21, 41), "good") | {21: "bad"}
    add_labels(project, task, name, labels, **fields)


def test_the_rate_is_corrected_within_each_of_the_judges_answers(project, flagged):
    label_some(project, flagged[0])
    good, bad = calibrant("estimate", project.place, "verdict", "--judge", "j", "--json").json
    assert list(bad) == ["outcome", "raw", "value", "low", "high", "labelled", "judged", "note"]
    assert (bad["raw"], bad["labelled"], bad["judged"]) == (0.2, 30, 100)
    assert bad["value"] == pytest.approx(0.2 * 0.5 + 0.8 * 0.05) == 1 - good["value"]
    assert 0.05 < bad["low"] < bad["value"] < bad["high"] < 0.3
    sentence = describe_rate(flagged[0], estimate(project, *flagged)[1])
    assert sentence.startswith('The judge says "bad" for 20% of 100 rows; corrected by 30 labelled rows, 14% (')


def test_a_rate_has_the_digits_that_tell_its_ends_apart_and_never_rounds_to_none():
    narrow, rare = Rate("bad", 0.1803, 0.1812, 0.1791, 0.1833, 9, 9, ""), Rate("bad", 0.0, 0.0002, 0.0, 0.02, 9, 9, "")
    assert describe_rate(VERDICT, narrow).endswith("18.0% of 9 rows; corrected by 9 labelled rows, 18.1% (17.9–18.3%).")
    assert describe_rate(VERDICT, rare).endswith(" 0.02% (0–2%).")


def test_a_row_weighs_one_however_many_people_labelled_it(project, flagged):
    label_some(project, flagged[0])
    alone = estimate(project, *flagged)
    label_some(project, flagged[0], "bob")
    assert estimate(project, *flagged) == alone
    add_labels(project, flagged[0], "cy", {1: "good"})
    assert estimate(project, *flagged)[1].value == pytest.approx(0.2 * (4 + 2 / 3) / 10 + 0.8 * 0.05)


@pytest.mark.parametrize("fields", [{"draw": "targeted"}, {"draw": "imported"}, {"blind": False}])
def test_only_blind_labels_on_random_rows_correct_a_rate(project, flagged, fields):
    label_some(project, flagged[0], **fields)
    bad = estimate(project, *flagged)[1]
    assert (bad.raw, bad.value, bad.labelled) == (0.2, None, 0) and "Annotate page" in bad.note


def test_rows_that_the_judge_learned_from_are_left_out(project, flagged):
    label_some(project, flagged[0])
    project.judges.mark_learned(flagged[1], range(1, 6))
    bad = estimate(project, *flagged)[1]
    assert (bad.labelled, bad.judged) == (25, 95) and bad.value == pytest.approx(80 / 95 * 0.05)


def test_rows_that_arrived_after_the_labels_were_drawn_are_left_out(project, flagged):
    label_some(project, flagged[0])
    before = estimate(project, *flagged)[1]
    add_answers(project, flagged[0], "j", dict.fromkeys(add_rows(project, 50), "bad"))
    after = estimate(project, *flagged)[1]
    assert (after.value, after.judged) == (before.value, 100) and "50 that arrived after" in after.note


def test_an_answer_that_no_labelled_row_has_widens_the_interval(project, flagged):
    add_labels(project, flagged[0], "ann", dict.fromkeys(range(21, 101), "good"))
    bad = estimate(project, *flagged)[1]
    assert bad.value == pytest.approx(0.2) and bad.low < 0.02 and "uncorrected" in bad.note


def test_each_slot_of_a_multi_label_task_has_a_rate(project):
    add_rows(project, 8)
    task = project.tasks.save(FLAWS)
    version = add_answers(project, task, "j", [("rude", "long")] * 2 + [("rude",)] * 2 + [()] * 4)
    add_labels(project, task, "ann", {1: ("long",), 3: ("rude",), 5: ("wrong",), 6: ()})
    rates = {rate.outcome: (rate.raw, rate.value) for rate in estimate(project, task, version)}
    assert rates == {"rude": (0.5, 0.25), "wrong": (0, 0.25), "long": (0.25, 0.25)}


@pytest.mark.parametrize(("labels", "mean"), [([1, 2, 3, 4], 3.0), ([2, 2, 2, 2], 2.0)])
def test_a_scale_trusts_the_judge_as_far_as_it_predicts_people(project, labels, mean):
    add_rows(project, 6)
    task = project.tasks.save(QUALITY)
    version = add_answers(project, task, "j", [2, 3, 4, 5, 5, 5])
    add_labels(project, task, "ann", labels)
    (rate,) = estimate(project, task, version)
    assert (rate.outcome, rate.raw, rate.value) == ("mean", 4.0, pytest.approx(mean))
    assert 1 <= rate.low < rate.value < rate.high <= 5


def test_a_text_task_and_a_judge_without_answers_are_explained(project):
    add_rows(project, 2)
    task, _ = project.tasks.save(VERDICT), project.tasks.save(NOTE)
    add_answers(project, task, "j", [None, None])
    assert "text task" in calibrant("estimate", project.place, "note", "--judge", "j").err
    rate, _ = calibrant("estimate", project.place, "verdict", "--judge", "j", "--json").json
    assert (rate["raw"], rate["value"]) == (None, None) and "answered none" in rate["note"]


def test_audits_of_unequal_density_are_weighed_by_the_traffic_that_they_cover(project, llm):
    judge, task = deploy(project, llm), project.tasks.get("verdict")
    add_judged_logs(project, judge, task, ["good"] * 40, start=time.time() - 5000)
    add_labels(project, task, "ann", dict.fromkeys(start_audit(project, judge, 30).rows, "good"))
    add_judged_logs(project, judge, task, ["good"] * 360, start=(later := time.time() - 1000))
    add_labels(project, task, "ann", dict.fromkeys(start_audit(project, judge, 10, since=later).rows, "bad"))
    add_judged_logs(project, judge, task, ["bad"] * 7)
    bad = estimate_logs(project, task, judge.version)[1]
    assert (bad.raw, bad.value, bad.labelled, bad.judged) == (0, pytest.approx(0.9), 40, 400)
    assert "7 that no labelled audit covers" in bad.note
    assert estimate_logs(project, task, judge.version, project.logs.traffic(judge.rater, later))[1].value == 1


def test_the_data_sets_labels_do_not_correct_the_logs(project, llm):
    judge, task = deploy(project, llm), project.tasks.get("verdict")
    calibrant("run", project.place)
    add_labels(project, task, "ann", ["good"] * 3)
    add_judged_logs(project, judge, task, random.Random(0).choices(["good", "bad"], k=20))
    rate, _ = calibrant("estimate", project.place, "verdict", "--judge", judge.id, "--logs", "--json").json
    assert (rate["value"], rate["judged"]) == (None, 20) and "audit" in rate["note"]


def test_the_interval_covers_the_truth_and_is_narrower_than_the_labels_alone():
    coverage, _, width = np.concatenate(list(simulate(repeats=6).values())).mean(axis=0)
    assert coverage >= 0.93 and width < 0.9
