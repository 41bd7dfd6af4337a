"""Which stored ratings count, and in which figure."""

import pytest

from calibrant.analysis.evidence import Evidence
from calibrant.analysis.leaderboard import best_first, leaderboard
from calibrant.analysis.people import pairwise_agreement
from calibrant.report.comparing import score_project
from tests.support.builders import NOTE, QUALITY, add_answers, add_labels
from tests.support.frames import RIGHT, by_metric, wrong_on


def scores_of(project, rater, **options):
    return by_metric(score for score in score_project(project, **options).records if score.rater == rater)


def see_the_judge(project, task, name, rows):
    project.ratings.expose(project.annotators.ensure(name).rater, rows, task.id, to_judge=True)


def test_labels_changed_after_seeing_the_judge_give_a_second_figure(project, task):
    add_labels(project, task, "ann", wrong_on(range(1, 11)))
    add_answers(project, task, "gpt", RIGHT)
    assert "accuracy_after_review" not in scores_of(project, "gpt")

    see_the_judge(project, task, "ann", range(1, 6))
    add_labels(project, task, "ann", RIGHT[:5])

    scores = scores_of(project, "gpt")
    assert (scores["accuracy"].value, scores["accuracy_after_review"].value) == (0.9, 0.95)
    assert "after review" in scores["accuracy_after_review"].note


def test_rows_picked_for_being_hard_are_reported_apart(project, task):
    add_labels(project, task, "ann", RIGHT[:80])
    add_labels(project, task, "ann", dict(list(enumerate(RIGHT, 1))[80:]), draw="targeted")
    add_answers(project, task, "gpt", wrong_on(range(91, 101)))

    scores = scores_of(project, "gpt")

    assert (scores["accuracy"].value, scores["accuracy"].rows) == (1, 80)
    assert (scores["accuracy_targeted"].value, scores["accuracy_targeted"].rows) == (0.5, 20)


def test_an_adjudication_counts_as_blind_only_if_made_without_seeing_a_judge(project, task):
    add_labels(project, task, "ann", RIGHT)
    add_labels(project, task, "bo", wrong_on([1, 2]))
    add_answers(project, task, "gpt", RIGHT)
    see_the_judge(project, task, "cy", [2])
    add_labels(project, task, "cy", RIGHT[:2], role="adjudication", draw="targeted")

    scores = scores_of(project, "gpt", against="majority_vote")

    assert (scores["accuracy"].rows, scores["accuracy_after_review"].rows) == (99, 100)
    assert "accuracy_targeted" not in scores
    assert scores_of(project, "humans", against="majority_vote")["accuracy"].value == 0.98


def test_rows_that_a_judge_learned_from_never_count(project, task):
    add_labels(project, task, "ann", RIGHT)
    add_labels(project, task, "bo", RIGHT)
    project.judges.mark_learned(add_answers(project, task, "aligned", wrong_on(range(71, 86))), range(1, 71))
    add_answers(project, task, "plain", wrong_on(range(1, 61)))

    scores, board = scores_of(project, "aligned"), leaderboard(Evidence(project, task))

    assert (scores["accuracy"].value, scores["coverage"].value) == (0.5, 1)
    assert {score.rows for score in scores.values()} == {30}
    assert [[(s.version.judge, s.score.value, s.score.rows) for s in each.standings] for each in board.boards] == [
        [("plain", 0.4, 100)],
        [("plain", 1, 30), ("aligned", 0.5, 30)],
    ]


def test_an_aligned_judge_leaves_the_others_ranks_as_they_were(project, task):
    add_labels(project, task, "ann", RIGHT)
    add_answers(project, task, "good late", wrong_on(range(1, 41)))
    add_answers(project, task, "good", wrong_on(range(91, 99)))
    before = leaderboard(Evidence(project, task)).standings
    project.judges.mark_learned(add_answers(project, task, "aligned", wrong_on(range(71, 73))), range(1, 71))

    board = leaderboard(Evidence(project, task))

    assert board.standings == before
    assert [(s.version.judge, s.score.rows) for s in board.held_out.standings] == [
        ("good late", 30),
        ("aligned", 30),
        ("good", 30),
    ]
    assert [version.judge for version in best_first(Evidence(project, task))] == ["good", "aligned", "good late"]


def test_the_leaderboard_shows_ties_and_puts_a_judge_that_failed_last(project, task):
    add_labels(project, task, "ann", RIGHT)
    add_answers(project, task, "lucky", RIGHT[:2] + [None] * 98)
    add_answers(project, task, "weak", wrong_on(range(1, 41)))
    add_answers(project, task, "second", wrong_on(range(10, 16)))
    add_answers(project, task, "first", [*wrong_on(range(1, 6))[:99], None])
    evidence = Evidence(project, task)

    standings = leaderboard(evidence).standings

    assert [(s.version.judge, s.rank, s.ties, s.score.rows) for s in standings] == [
        ("first", 1, ["second"], 99),
        ("second", 1, ["first"], 99),
        ("weak", 3, [], 99),
        ("lucky", None, [], 2),
    ]
    assert best_first(evidence) == [standing.version for standing in standings]


def test_the_leaderboard_says_when_judges_share_too_few_rows(project, task):
    add_labels(project, task, "ann", RIGHT)
    for name, learned in (("one", range(1, 51)), ("two", range(51, 101))):
        project.judges.mark_learned(add_answers(project, task, name, RIGHT), learned)

    board = leaderboard(Evidence(project, task))

    assert "too few rows to be ranked" in board.note
    assert [(standing.rank, standing.score.rows) for standing in board.standings] == [(None, 50)] * 2


def test_each_two_people_who_overlap_get_a_score(project, task):
    add_labels(project, task, "ann", RIGHT[:50])
    add_labels(project, task, "bo", wrong_on(range(1, 6)))
    add_labels(project, task, "cy", {100: "bad"})

    pairs = [
        (pair.first, pair.second, pair.score.value, pair.score.rows)
        for pair in pairwise_agreement(project, task).scored
    ]

    assert pairs == [("ann", "bo", pytest.approx((44 / 49 + 46 / 51) / 2), 50), ("bo", "cy", 1, 1)]


@pytest.mark.parametrize("text", ["two\nlines\r\n", 'tab\t"quote" \\n', "nul\x00 \u2028 é 😀", "NA"])
def test_any_text_comes_out_of_the_store_as_it_went_in(project, task, text):
    note = project.tasks.save(NOTE)
    add_labels(project, note, "ann", [text, "next"], draw=None)

    labels = project.frames.labels(note).sort("row")

    assert [(note.decode(value), draw) for value, draw in labels["value", "draw"].iter_rows()] == [
        (text, None),
        ("next", None),
    ]


def test_a_scale_ranks_a_near_miss_above_a_constant_that_is_often_exact(project, task):
    scale = project.tasks.save(QUALITY)
    add_labels(project, scale, "ann", [1, 1, 4, 5] * 25)
    add_answers(project, scale, "constant", [1] * 100)
    add_answers(project, scale, "near", [2, 2, 4, 4] * 25)

    standings = leaderboard(Evidence(project, scale)).standings

    assert [(s.version.judge, s.rank, s.score.value) for s in standings] == [("near", 1, 0.75), ("constant", 2, 1.75)]
