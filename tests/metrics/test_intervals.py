import numpy as np
import pytest
from scipy import stats

from calibrant.metrics.outcomes import of_outcome
from calibrant.tasks import Scale, Task
from tests.support.builders import VERDICT
from tests.support.frames import answers, reference

LABELS = ["good", "bad"] * 10


def test_a_perfect_judge_on_twenty_rows_gets_jeffreys_interval():
    score = reference(VERDICT, LABELS).score(answers(VERDICT, LABELS), "accuracy")

    assert (score.value, score.high, score.rows) == (1, 1, 20)
    assert score.low == pytest.approx(stats.beta.ppf(0.025, 20.5, 0.5), abs=0.015)


def test_one_class_gets_jeffreys_interval_on_its_own_labels():
    score = reference(VERDICT, LABELS).score(answers(VERDICT, LABELS), of_outcome("recall", "bad"))

    assert score.low == pytest.approx(stats.beta.ppf(0.025, 10.5, 0.5), abs=0.025)


def test_three_labels_on_a_row_are_not_three_samples():
    judge = answers(VERDICT, ["good"] * 4 + LABELS[4:])
    one, three = (reference(VERDICT, *[LABELS] * people).score(judge, "accuracy") for people in (1, 3))

    assert (three.low, three.high) == pytest.approx((one.low, one.high))


def test_rows_summed_into_buckets_keep_the_textbook_width():
    task = Task(name="score", kind=Scale(min=-50, max=50))
    random = np.random.default_rng(0)
    truth, error = random.normal(size=(2, 5000))

    score = reference(task, truth).score(answers(task, truth + error), "mean_bias")

    assert score.value == pytest.approx(error.mean())
    assert score.high - score.low == pytest.approx(2 * 1.96 * stats.sem(error), rel=0.12)


def test_alpha_on_twenty_rows_is_not_bounded_too_low():
    task, random = Task(name="score", kind=Scale(min=-50, max=50)), np.random.default_rng(0)
    samples = random.normal(size=(200, 1, 20)) + 0.5 * random.normal(size=(200, 3, 20))

    highs = np.array([reference(task, *labels).human("krippendorff_alpha").high for labels in samples])

    assert np.mean(highs < 1 / (1 + 0.5**2)) <= 0.06


def test_judges_that_differ_on_one_row_of_six_cannot_be_told_apart():
    first, second = answers(VERDICT, LABELS[:6]), answers(VERDICT, ["bad", *LABELS[1:6]])

    difference = reference(VERDICT, LABELS[:6]).difference(second, first, "accuracy", ("old", "new"))

    assert difference.winner is None
    assert difference.gain.value == pytest.approx(-1 / 6)
    assert difference.sentence.startswith("new and old cannot be told apart. Accuracy is 100% against 83%")
    assert "About 20 more labelled rows would halve" in difference.sentence


def test_identical_judges_still_have_an_interval_on_their_difference():
    same = answers(VERDICT, LABELS)
    gain = reference(VERDICT, LABELS).difference(same, same, "accuracy").gain

    assert gain.low < gain.value == 0 < gain.high


def test_pairing_finds_a_gain_that_the_two_intervals_hide():
    labels = LABELS * 10
    wrong = {"good": "bad", "bad": "good"}
    better, worse = ([*map(wrong.get, labels[:n]), *labels[n:]] for n in (60, 70))

    difference = reference(VERDICT, labels).difference(answers(VERDICT, better), answers(VERDICT, worse), "accuracy")

    assert difference.first.low < difference.second.high
    assert difference.winner == "A"


def test_the_smaller_error_is_the_gain():
    task = Task(name="score", kind=Scale(min=0, max=50))
    truth = np.arange(40.0)

    difference = reference(task, truth).difference(answers(task, truth + 1), answers(task, truth + 9), "mae")

    assert (difference.winner, difference.gain.value) == ("A", 8)
