"""What is done differently for many rows, people, judges or outcomes gives the same results."""

import random
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from rapidfuzz import process
from rapidfuzz.distance import Indel

from calibrant.analysis.evidence import Evidence
from calibrant.analysis.leaderboard import leaderboard
from calibrant.analysis.people import MOST_PAIRS, most_different_first, pairwise_agreement
from calibrant.analysis.reference import Reference
from calibrant.metrics import form_of, memo
from calibrant.metrics.corrected import corrected_shares
from calibrant.names import fold
from tests.support.builders import NOTE, QUALITY, add_answers, add_labels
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
