"""What is done differently for many rows, people, judges or outcomes gives the same results."""

import random
import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from rapidfuzz import process
from rapidfuzz.distance import Indel

from calibrant.analysis import study
from calibrant.analysis.alt_test import AltTest
from calibrant.analysis.evidence import Evidence
from calibrant.analysis.leaderboard import leaderboard
from calibrant.analysis.people import MOST_PAIRS, most_different_first, pairwise_agreement
from calibrant.analysis.reference import Reference
from calibrant.metrics import form_of, lead_of, memo, overlap
from calibrant.metrics.corrected import corrected_shares
from calibrant.metrics.outcomes import of_outcome
from calibrant.names import fold
from calibrant.tasks import Goals
from tests.support.builders import NOTE, QUALITY, VERDICT, add_answers, add_labels
from tests.support.frames import RIGHT, wrong_on


def test_texts_are_compared_once_in_either_order(monkeypatch):
    dice, compared, cpdist = random.Random(0), [], process.cpdist
    texts = ["".join(dice.choices('aAßs é"\\,\n', k=dice.randrange(12))) for _ in range(200)]
    monkeypatch.setattr(memo, "AT_ONCE", 16)
    monkeypatch.setattr(process, "cpdist", lambda *sides, **how: compared.extend(sides[0]) or cpdist(*sides, **how))

    def check(first, second):
        stored = [pl.Series(map(NOTE.encode, side)) for side in (first, second)]
        expected = [Indel.normalized_similarity(fold(a), fold(b)) for a, b in zip(first, second, strict=True)]
        assert form_of(NOTE.kind, stored[0]).closeness(*stored).tolist() == expected

    check(texts[:100], texts[100:])
    compared.clear()
    check([*texts[100:], "One more label"], [*texts[:100], "and its answer"])
    assert compared == ["one more label"]


@pytest.mark.parametrize("count", [0, 1, 500])
def test_repeated_keys_are_told_apart_as_any_are(count):
    keys = np.random.default_rng(0).choice(np.array([2**64 - 1, 0, 2**63, 7], np.uint64), count)

    places, which = memo.few_distinct(keys)

    assert keys[places].tolist() == sorted(set(keys.tolist()))
    assert which.tolist() == memo.distinct(keys)[1].tolist()


def test_a_hurried_verdict_is_the_same(project, task, monkeypatch):
    monkeypatch.setattr(study, "MANY_LABELS", 1)
    for person in range(3):
        add_labels(project, task, f"person {person}", wrong_on([person + 1]))
    add_answers(project, task, "judge", wrong_on(range(1, 9)))
    plain, hurried = study.Study(Evidence(project, task)), study.Study(Evidence(project, task)).hurried()

    assert hurried.verdict(hurried.judges[0]) == plain.verdict(plain.judges[0])


def test_a_goal_that_embeds_stays_on_the_thread_that_shows_its_progress():
    def cores(figure):
        return lead_of(NOTE.model_copy(update={"goals": Goals(bars=[{"figure": figure, "bar": 0.5}])})).cores

    assert cores("semantic_similarity") == 1 < cores("text_similarity")


def test_a_users_own_metric_stays_on_one_thread():
    recall = of_outcome("recall", "good")
    assert replace(recall, compute=lambda pairs: pairs.total).cores == 1 < recall.cores


def test_the_interval_on_rows_in_buckets_is_as_wide_as_students():
    errors = np.random.default_rng(0).exponential(0.3, 5000).clip(max=4)
    rows = np.arange(1, len(errors) + 1)
    reference = Reference(QUALITY, pl.DataFrame({"row": rows, "rater": 1, "value": "1.0"}))

    score = reference.score(pl.DataFrame({"row": rows, "value": 1 + errors}), "mae")

    assert score.value == pytest.approx(errors.mean())
    assert score.high - score.low == pytest.approx(2 * 1.96 * errors.std() / len(errors) ** 0.5, rel=0.1)


def test_many_judges_tie_on_the_leaderboard_as_they_do_when_compared(project, task):
    add_labels(project, task, "ann", RIGHT)
    for judge in range(10):
        add_answers(project, task, f"judge {judge}", wrong_on(range(1, 20 + judge)))
    evidence = Evidence(project, task)

    pairs = list(combinations(leaderboard(evidence).standings, 2))

    tied = [second.version.judge in first.ties for first, second in pairs]
    answers = ([evidence.answers(each.version) for each in pair] for pair in pairs)
    assert tied == [evidence.blind.difference(*both, "balanced_accuracy").winner is None for both in answers]
    assert 10 < sum(tied) < 35


def test_of_many_people_the_pairs_that_differ_most_are_scored(project, task):
    for person in range(10):
        add_labels(project, task, f"person {person}", wrong_on([person + 1]))
    add_labels(project, task, "early", wrong_on(range(11, 31)))
    add_labels(project, task, "late", wrong_on(range(61, 81)))

    scored, pairs = pairwise_agreement(project, task)

    assert (len(scored), pairs) == (MOST_PAIRS, 66)
    first, *others = most_different_first(scored)
    assert (first.first, first.second, first.score.value) == ("early", "late", pytest.approx(0.6))
    assert all({pair.first, pair.second} & {"early", "late"} for pair in others[:20])


def test_corrected_rates_of_many_outcomes_hold_the_truth():
    dice, outcomes = np.random.default_rng(0), 60
    shares = (weights := 1 / np.arange(1, outcomes + 1)) / weights.sum()
    held = []
    for _ in range(3):
        own, other = dice.choice(outcomes, (2, 20_000), p=shares)
        said = np.where(dice.random(len(own)) < 0.2, other, own)
        counts, truth = np.bincount(said).astype(float), np.eye(outcomes)[own[:3000]]
        rates = corrected_shares(counts, said[:3000], truth, np.ones(3000), np.eye(outcomes))
        held += [rate.low <= share <= rate.high for rate, share in zip(rates, shares, strict=True)]

    assert np.mean(held) > 0.9


@pytest.mark.parametrize("against", ["pooled", "individual_average", "majority_vote"])
@pytest.mark.parametrize("task", [VERDICT, QUALITY, NOTE], ids=lambda task: task.name)
def test_a_part_scores_as_its_rows_do_alone(task, against):
    dice, options = random.Random(0), {"verdict": ["good", "bad"], "quality": [1, 2, 5], "note": ["so", "so so", "no"]}

    def any_answer():
        return task.encode(dice.choice(options[task.name]))

    given = [(row, rater, any_answer()) for row in range(1, 60) for rater in range(dice.randint(1, 3))]
    whole = Reference(task, pl.DataFrame(given, ["row", "rater", "value"], orient="row"), against)
    answers = pl.DataFrame({"row": range(1, 55), "value": [any_answer() for _ in range(54)]})
    for rows in map(pl.Series, (range(1, 60, 2), [7], [58, 59])):
        part, alone = whole.part(rows, answers), whole.only(rows)
        for scored in (lambda each: each.score(answers, whole.lead), lambda each: each.human(whole.lead)):
            # Majorities come in no order, so their sums may differ in the last digit.
            assert scored(part).record() == pytest.approx(scored(alone).record(), abs=1e-12)


def test_a_crowd_of_writers_is_compared_in_panels_and_says_so(monkeypatch):
    dice = random.Random(0)
    given = [
        (row, rater, NOTE.encode("Fine." if dice.random() < 0.4 else "".join(dice.choices("abc ", k=12))))
        for row in range(1, 61)
        for rater in range(45 if row % 2 else 4)
    ]
    labels = pl.DataFrame(given, ["row", "rater", "value"], orient="row")
    answers = pl.DataFrame({"row": range(1, 61), "value": NOTE.encode("Fine!")})
    exact = Reference(NOTE, labels)
    exact_score, exact_test = exact.human("text_similarity"), AltTest(exact, answers)
    monkeypatch.setattr(overlap, "MOST_COMPARED", 1000)

    crowd = Reference(NOTE, labels)

    score, pairs, test = crowd.human("text_similarity"), crowd.overlap.pairs.frame, AltTest(crowd, answers)
    assert pairs["weight"].sum() == pytest.approx(30 * (45 * 44 + 4 * 3)) and len(pairs) < 30 * (45 * 8 + 4 * 3)
    assert score.value == pytest.approx(exact_score.value, abs=0.01)
    assert test.scores()[1].value == pytest.approx(exact_test.scores()[1].value, abs=0.05)
    assert overlap.IN_PANELS in score.note and overlap.IN_PANELS in test.caveats
    assert overlap.IN_PANELS not in exact_score.note + exact_test.caveats


def test_folding_takes_every_kind_of_white_space_for_one_space():
    for space in filter(str.isspace, map(chr, range(sys.maxunicode))):
        assert {fold(f"A{space}b"), fold(f"{space}a {space}B{space}"), fold(f"{space}a b")} == {"a b"}
