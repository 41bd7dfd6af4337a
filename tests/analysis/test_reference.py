from dataclasses import replace

import pytest

from calibrant.analysis.pictures import Spot
from calibrant.analysis.results import Score
from calibrant.metrics.forms import tied_rows
from calibrant.metrics.outcomes import of_outcome
from calibrant.tasks import Choice, Scale, Task
from tests.support.builders import FLAWS, NOTE, QUALITY, VERDICT
from tests.support.frames import answers, by_metric, reference

G, B = "good", "bad"
FREE = Task(name="free", kind=Scale(min=0, max=20))


def test_a_tied_row_is_left_out_of_the_majority_and_counted():
    labels = reference(VERDICT, [G, G, B, G], [G, G, B, B], against="majority_vote")

    score = labels.score(answers(VERDICT, [G, G, B, G]), "accuracy")

    assert (score.value, score.rows) == (1, 3)
    assert score.note == "1 tied row is left out; with ties included, the score is 88%."
    assert tied_rows(VERDICT, labels.labels) == [4]


def test_an_adjudication_settles_its_row_under_the_majority_only():
    people, settled, judge = ([G, G], [G, B]), [B, B], answers(VERDICT, [B, B])
    majority = reference(VERDICT, *people, against="majority_vote", adjudicated=settled)

    assert majority.score(judge, "accuracy").value == 1
    assert majority.human("accuracy").value == 0.5
    assert reference(VERDICT, *people, adjudicated=settled).score(judge, "accuracy").value == 0.25


def test_the_majority_goes_slot_by_slot_and_one_tied_slot_ties_the_row():
    people = [("rude", "wrong"), ("rude",)], [("rude", "long"), ("rude", "long")], [("wrong",), None]
    labels = reference(FLAWS, *people, against="majority_vote")

    score = labels.score(answers(FLAWS, [("rude", "wrong"), ()]), "accuracy")

    assert (score.value, score.rows, labels.tied.to_list()) == (1, 1, [2])


def test_the_majority_of_a_scale_is_its_mean_which_is_rounded_only_for_classes():
    labels = reference(QUALITY, [1, 4], [2, 5], [2, 5], against="majority_vote")

    scores = by_metric(labels.scores(answers(QUALITY, [2, 5])))

    assert scores["mae"].value == pytest.approx(1 / 3)
    assert scores["accuracy"].value == 1


def test_text_similarity_counts_shared_characters_whatever_their_case():
    assert reference(NOTE, ["abcd", "Same "]).score(answers(NOTE, ["abxy", "same"]), "text_similarity").value == 0.75


def test_coverage_stands_beside_every_score():
    scores = by_metric(reference(VERDICT, [G, B] * 50).scores(answers(VERDICT, [G, B] + [None] * 90)))

    assert (scores["accuracy"].value, scores["coverage"].value) == (1, 0.02)
    for score in scores.values():
        assert score.note.startswith(
            "The judge answered 2 of 100 labelled rows; it failed on 90 and has not been run on 8."
        )


@pytest.mark.parametrize(
    ("task", "people", "judge", "metric", "reason"),
    [
        (VERDICT, [[G, G, G]], [G, G, G], "cohens_kappa", 'Every label is "good"'),
        (VERDICT, [[G, G, G]], [G, B, G], "cohens_kappa", 'Every label is "good"'),
        (QUALITY, [[3, 3, 3]], [1, 2, 3], "pearson", "Every label is 3"),
        (QUALITY, [[3, 3, 3]], [1, 2, 3], "weighted_kappa", 'Every label is "3"'),
        (QUALITY, [[1, 2, 3]], [4, 4, 4], "spearman", "Every answer is 4"),
        (VERDICT, [[G, B]], [None, None], "accuracy", "failed on 2"),
        (VERDICT, [[None, None, G]], [G, B], "accuracy", "has not been run on 1"),
        (VERDICT, [], [G, B], "accuracy", "No row has a label"),
        (FLAWS, [[(), ()]], [(), ()], "f1_macro", "Neither side selected any outcome"),
        (VERDICT, [[G, B]], [G, G], of_outcome("precision", B), 'The judge never gave "bad"'),
        (FLAWS, [[(), ()]], [(), ("rude",)], of_outcome("kappa", "rude"), 'People never selected "rude"'),
    ],
)
@pytest.mark.parametrize("against", ["pooled", "individual_average", "majority_vote"])
def test_an_undefined_score_says_why(task, people, judge, metric, reason, against):
    score = reference(task, *people, against=against).score(answers(task, judge), metric)

    assert (score.value, score.low, score.high) == (None, None, None)
    assert reason in score.note


@pytest.mark.parametrize(
    ("people", "reason"), [([[G, B]], "one annotator"), ([[G, None], [None, B]], "No two annotators"), ([], "No row")]
)
def test_agreement_among_people_says_what_it_lacks(people, reason):
    assert all(score.value is None and reason in score.note for score in reference(VERDICT, *people).humans())


def test_a_constant_judge_is_told_from_a_missing_value():
    kappa = reference(VERDICT, [G, B, G]).score(answers(VERDICT, [G, G, G]), "cohens_kappa")

    assert kappa.value == pytest.approx(0)
    assert "exactly as good as chance" in kappa.note


def test_a_class_that_only_the_judge_used_is_named_and_charted():
    task = Task(name="mood", kind=Choice.of(["up", "down", "flat", "unused"]))
    labels, judge = reference(task, ["up", "up", "down"]), answers(task, ["up", "flat", "down"])

    scores, (matrix,) = by_metric(labels.scores(judge)), labels.picture(judge).matrices

    assert scores["balanced_accuracy"].value == 0.75
    assert 'Only the judge used "flat". "up", "down" have fewer than five labels' in scores["f1_macro"].note
    assert (matrix.names, matrix.counts.tolist()) == (["up", "down", "flat"], [[1, 0, 1], [0, 1, 0], [0, 0, 0]])


def test_a_scale_is_a_matrix_up_to_ten_distinct_labels_and_a_scatter_plot_from_eleven():
    ten, eleven = reference(FREE, range(10)), reference(FREE, range(11))
    judge = answers(FREE, range(11))

    assert ten.picture(judge).matrices and "accuracy" in ten.metric_names
    assert not eleven.picture(judge).matrices and "accuracy" not in eleven.metric_names


def test_finer_answers_go_to_the_nearest_label_in_the_matrix_and_stay_as_given_in_the_plot():
    labels, judge = reference(FREE, [1, 2, 2]), answers(FREE, [1.4, 1.5, 6.6])

    picture = labels.picture(judge)

    assert picture.matrices[0].names == ["1", "2"]
    assert picture.matrices[0].counts.tolist() == [[1, 0], [0, 2]]
    assert picture.plot.rows_at(picture.plot.mistakes(1)[0]) == [3]
    assert labels.picture(answers(FREE, [1, 2, 7])).matrices[0].names == ["1", "2", "7"]
    assert labels.score(judge, "accuracy").value == pytest.approx(2 / 3)
    assert "rounded" in labels.score(judge, "accuracy").note


def test_a_slow_metric_is_measured_on_a_sample_and_says_so():
    labels = reference(VERDICT, [G, B] * 50)

    score = labels.score(answers(VERDICT, [G] * 100), replace(labels.metric("accuracy"), most_rows=20))

    assert (score.rows, score.note) == (20, "Measured on a random 20 of 100 rows.")


def test_each_slot_has_its_own_matrix_and_rows():
    picture = reference(FLAWS, [("rude",), ("long",)]).picture(answers(FLAWS, [("rude",), ("wrong",)]))

    assert [(matrix.slot, matrix.counts.tolist()) for matrix in picture.matrices] == [
        ("rude", [[1, 0], [0, 1]]),
        ("wrong", [[1, 1], [0, 0]]),
        ("long", [[1, 0], [1, 0]]),
    ]
    assert picture.rows_at(Spot(1, 0, panel=2)) == [2]


def test_a_crowded_scatter_plot_is_gathered_and_loses_no_row():
    numbers = [n / 200 for n in range(4000)]
    picture = reference(FREE, numbers).picture(answers(FREE, numbers[::-1]))

    assert picture.gathered and len(picture.points) < 100
    assert sum(len(picture.rows_at(Spot(t, a))) for t, a, _ in picture.points.iter_rows()) == 4000


@pytest.mark.parametrize(
    ("metric", "numbers", "text"),
    [
        ("accuracy", (0.861, 0.842, 0.879), "86% (84–88%)"),
        ("accuracy", (0.861, 0.859, 0.863), "86.1% (85.9–86.3%)"),
        ("accuracy", (0.9999, 0.98, 1.0), "99.9% (98–100%)"),
        ("pearson", (-0.001, -0.2, 0.2), "0.00 (−0.20 to 0.20)"),
    ],
)
def test_a_score_never_reads_as_more_certain_than_it_is(metric, numbers, text):
    assert Score("task", "judge", metric, *numbers, 10).text == text
