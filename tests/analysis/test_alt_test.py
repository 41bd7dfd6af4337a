import numpy as np
import pytest
from scipy import stats

from calibrant.analysis.alt_test import AltTest
from tests.support.builders import FLAWS, NOTE, VERDICT
from tests.support.frames import answers, reference

G, B = "good", "bad"
EVEN = [G, B] * 20


def test_each_annotators_p_value_is_that_of_the_t_test():
    random = np.random.default_rng(1)
    judge, *people = (
        [str(x) for x in np.where(random.random(40) < 0.2, random.choice([G, B], 40), EVEN)] for _ in range(4)
    )

    results = AltTest(reference(VERDICT, *people), answers(VERDICT, judge), epsilon=0.1).annotators()

    for own, result in zip(people, results, strict=True):
        others = np.array([person for person in people if person is not own])
        ours, theirs = (others == judge).mean(axis=0), (others == own).mean(axis=0)
        differences = (theirs >= ours).astype(int) - (ours >= theirs)
        assert result.p_value == pytest.approx(stats.ttest_1samp(differences, 0.1, alternative="less").pvalue)


@pytest.mark.parametrize(
    ("task", "labels", "wrong"),
    [
        (VERDICT, EVEN, EVEN[::-1]),
        (FLAWS, [("rude",), ("long",)] * 20, [()] * 40),
        (NOTE, ["aaa", "bbb"] * 20, ["z"] * 40),
    ],
)
def test_equal_differences_are_decided_by_the_comparison_itself(task, labels, wrong):
    people = reference(task, labels, labels, labels)

    assert AltTest(people, answers(task, labels)).outcome == "passes"
    assert AltTest(people, answers(task, labels), epsilon=0).winning_rate == 0
    assert AltTest(people, answers(task, wrong)).outcome == "fails"


def test_on_lopsided_labels_the_values_stand_but_the_test_is_uninformative():
    labels = ([G] * 19 + [B]) * 10
    test = AltTest(reference(VERDICT, labels, labels, labels), answers(VERDICT, labels))

    rate, advantage = test.scores()

    assert (test.outcome, rate.value, advantage.value) == ("uninformative", 1, 1)
    assert rate.note == 'The Alt-Test is uninformative at ε = 0.2: always answering "good" passes it.'


def test_an_annotator_with_few_rows_is_skipped_but_serves_as_a_reference():
    test = AltTest(reference(VERDICT, EVEN, EVEN[:20], [None] * 20 + EVEN[20:]), answers(VERDICT, EVEN))

    assert [(each.rater, each.rows) for each in test.annotators()] == [(1, 40)]
    assert test.skipped == {2: 20, 3: 20}
    assert "(Calderon et al., 2025) ask for three annotators" in test.scores()[0].note


@pytest.mark.parametrize(
    ("people", "judge", "missing"),
    [
        ([EVEN], EVEN, "Ask a second annotator"),
        ([EVEN, EVEN[:22]], EVEN, "label 8 more of the same rows"),
        ([EVEN, EVEN], [None] * 40, "The judge has not answered"),
        ([], EVEN, "Ask a second annotator"),
    ],
)
def test_it_says_what_is_missing(people, judge, missing):
    for score in AltTest(reference(VERDICT, *people), answers(VERDICT, judge)).scores():
        assert score.value is None and missing in score.note
