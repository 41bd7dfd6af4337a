from random import Random

import numpy as np
import pytest

from calibrant import EvalTask, MetaEvaluator
from calibrant.analysis.assessment import Assessment
from calibrant.analysis.evidence import Evidence
from calibrant.analysis.leaderboard import leaderboard
from calibrant.analysis.results import in_points
from calibrant.analysis.study import Study
from calibrant.analysis.verdict import verdict_on
from calibrant.metrics.goals import bar_keys, stated_goals
from calibrant.metrics.outcomes import of_outcome
from calibrant.models import ImportedSpec, LlmSpec
from calibrant.tasks import Choice, Scale, Task
from tests.support.builders import FLAWS, QUALITY, VERDICT, add_answers, add_labels, add_rows

RARE = ["bad"] * 40 + ["good"] * 560
HUNT = {"recall:bad": 0.8, "recall:good": 0.9}


def judge(missed=0, alarms=0):
    return ["good"] * missed + ["bad"] * (40 - missed + alarms) + ["good"] * (560 - alarms)


def labelled(project, bars, labels=RARE, task=VERDICT, failure="bad"):
    add_rows(project, len(labels))
    task = project.tasks.save(task.model_copy(update={"goals": stated_goals(task, failure, bars)}))
    add_labels(project, task, "expert", labels)
    return task


def assess(project, task, answers, name="gpt"):
    version = add_answers(project, task, name, answers)
    return Assessment(Evidence(project, task), version)


@pytest.mark.parametrize(
    ("bars", "answers", "title", "reason"),
    [
        (HUNT, judge(1, 36), "Yes: gpt catches enough failures, with few enough false alarms", "clears its bar"),
        (HUNT, judge(6, 10), "Cannot tell yet: gpt may or may not meet the goals", "more labelled rows"),
        (HUNT, judge(9, 10), "Cannot tell yet: gpt may or may not meet the goals", "Failures caught: 78%"),
        (HUNT, judge(20, 10), "No: gpt misses too many failures", "at least 80%"),
        (HUNT, judge(6, 112), "No: gpt raises too many false alarms", "False alarms: 20%"),
        (HUNT, [None] * 12 + judge()[12:], "With care: gpt meets the goals on the rows", "could make it 70%"),
        ({"false_alarms:bad": 0.1, "recall:bad": 0.8}, judge(0, 112), "No: gpt raises too many", "at most 10%"),
        ({"recall:bad": 0.8}, judge(0, 560), 'No: gpt does no better than always answering "good"', "meet them too"),
        ({"recall:bad": 0.8}, judge(1, 10), "Yes: gpt meets the goals", 'always answering "bad" would meet them'),
        ({"precision:bad": 0.5}, judge(40), "No: gpt misses a goal", 'Precision of "bad"'),
        ({"recall:bad": 1}, judge(), "Cannot tell yet", "ease that bar"),
        (HUNT | {"coverage": 1}, judge(), "Yes", ""),
        ({"coverage": 1}, judge(), "Cannot tell yet: gpt beats any constant answer", "Ask a second"),
        ({"coverage": 1}, judge()[:-1], "No: gpt misses a goal", "Coverage"),
        (HUNT | {"alt_test_winning_rate": 0.5}, judge(), "Cannot tell yet", "Ask a second"),
    ],
)
def test_one_expert_gets_a_verdict_from_the_goals(project, bars, answers, title, reason):
    verdict = verdict_on(assess(project, labelled(project, bars), answers))

    assert verdict.title.startswith(title), verdict
    assert reason in verdict.reason


def test_the_facts_are_failures_caught_and_false_alarms(project):
    verdict = verdict_on(assess(project, labelled(project, HUNT), judge(2, 28)))

    caught, alarms, _ = map(str, verdict.facts)
    assert caught.startswith('Failures caught: 95% of what people called "bad"')
    assert alarms.startswith("False alarms: 5% of") and alarms.endswith("Goal: at most 10%, met.")
    assert '"bad" is a label on 40 of the 600 compared rows.' in verdict.notes


def test_false_alarms_among_three_outcomes_are_only_the_failures_given_wrongly(project):
    task = Task(name="verdict", kind=Choice.of(["good", "fair", "bad"]))
    task = labelled(project, {}, ["good", "fair", "bad", "good"] * 10, task)

    assessment = assess(project, task, ["fair", "bad", "bad", "good"] * 10)

    assert {score.metric: score.value for score in assessment.records()}["false_alarms:bad"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("bars", "order", "best"),
    [
        ({}, ["eager", "shy", "timid"], (1 + 460 / 560) / 2),
        (HUNT, ["shy", "eager", "timid"], 31 / 40 - 0.8),
    ],
)
def test_the_leaderboard_goes_by_the_lead_measure_and_not_by_accuracy(project, bars, order, best):
    task = labelled(project, bars)
    for name, answers in {"timid": judge(30), "shy": judge(9, 25), "eager": judge(0, 100)}.items():
        add_answers(project, task, name, answers)
    evidence = Evidence(project, task)

    standings = leaderboard(evidence).standings

    assert [each.version.judge for each in standings] == [each.judge for each in Study(evidence).judges] == order
    assert standings[0].score.value == pytest.approx(best)


def test_one_row_does_not_tell_two_judges_recalls_apart(project):
    task = labelled(project, HUNT)
    first, second = assess(project, task, judge(4), "first"), assess(project, task, judge(5), "second")

    for metric in (first.reference.lead, of_outcome("recall", "bad")):
        difference = first.reference.difference(first.answers, second.answers, metric)
        assert difference.gain.value == pytest.approx(1 / 40)
        assert difference.winner is None


@pytest.mark.parametrize(
    ("task", "bars", "labels", "constant"),
    [
        (QUALITY, {}, [1, 1, 1, 3, 4, 5, 5], "3"),
        (QUALITY, {"pearson": 0.5}, [1, 1, 1, 3, 4, 5, 5], "1"),
        (FLAWS, {}, [(), (), (), ("rude",), ("long",)], "rude; long"),
        (VERDICT, {}, ["good", "good", "bad"], "good"),
        (VERDICT, {"recall:bad": 0.8}, ["good", "good", "bad"], "bad"),
    ],
)
def test_the_constant_to_beat_is_the_best_by_the_lead_measure(project, task, bars, labels, constant):
    task = labelled(project, bars, labels, task, failure=None)

    assert task.show(Evidence(project, task).blind.best_constant()) == constant


def test_a_bias_is_held_to_its_bar_on_both_sides(project):
    labels = [2, 3, 4] * 40
    task = labelled(project, {"mean_bias": 0.3}, labels, QUALITY, failure=None)

    assert verdict_on(assess(project, task, [label - 1 for label in labels], "low")).level == "no"
    assert verdict_on(assess(project, task, labels, "fair")).level == "yes"


def test_a_judge_finer_than_people_on_a_scale_is_judged_by_its_error(project):
    random, task = np.random.default_rng(0), project.tasks.save(Task(name="score", kind=Scale(min=0, max=100)))
    add_rows(project, 150)
    truth = random.uniform(25, 85, 150)
    for name in "abc":
        add_labels(project, task, name, (truth + random.normal(0, 6, 150)).round(-1).clip(10, 100).tolist())

    assessment = assess(project, task, (truth + random.normal(0, 3, 150)).round().tolist())

    assert verdict_on(assessment).level == "yes"
    assert len(assessment.picture.matrices[0].names) <= 10 < len(assessment.picture.plot.points)


def test_advice_on_an_aligned_judge_allows_for_the_rows_that_it_will_learn_from(project):
    task = labelled(project, HUNT)
    version = add_answers(project, task, "gpt", judge(9, 10))
    project.judges.mark_learned(version, range(301, 601))

    verdict = verdict_on(Assessment(Evidence(project, task), version))

    assert "About 3,000 more labelled rows (only the sealed ones count: about 900)" in verdict.reason


def test_a_judge_is_never_offered_its_own_answers_to_compare_with(project):
    task = labelled(project, {})
    add_answers(project, task, "gpt", judge())
    project.tasks.save(FLAWS)
    version = project.judges.save("gpt", ImportedSpec(), project.tasks.all())
    assert version.number == 2
    assert Study(Evidence(project, task)).rivals(version) == []

    add_answers(project, task, "other", judge(9))
    assert [each.judge for each in Study(Evidence(project, task)).rivals(version)] == ["other"]


def test_the_verdict_says_when_a_judge_does_not_read_what_people_judged(project):
    task = labelled(project, {})
    spec = LlmSpec(prompt="Is {question} good?", inputs=("question",), outputs=("answer",))

    verdict = verdict_on(Assessment(Evidence(project, task), project.judges.save("gpt", spec, [task])))

    assert 'It does not read "answer", which people judged. Edit its prompt.' in verdict.notes


def test_one_point_is_singular():
    assert [in_points(shown) for shown in ("1%", "11%", "+0.05")] == ["1 point", "11 points", "0.05"]


@pytest.mark.parametrize("against", ["pooled", "individual_average", "majority_vote"])
@pytest.mark.parametrize("task", [VERDICT, FLAWS, QUALITY, Task(name="share", kind=Scale(min=0, max=1))])
def test_every_figure_takes_a_bar_under_every_method(project, task, against):
    random = Random(0)
    answer = {
        "verdict": lambda: random.choice(["good", "bad"]),
        "flaws": lambda: random.choice([(), ("rude",)]),
        "quality": lambda: random.randint(1, 5),
        "share": random.random,
    }[task.name]
    labels = [[answer() for _ in range(35)] for _ in range(3)]
    failure = next(iter(task.outcome_names.values()), None)
    task = labelled(project, dict.fromkeys(bar_keys(task), 0.9), labels[0], task, failure)
    add_labels(project, task, "second", labels[1])
    version = add_answers(project, task, "gpt", labels[2][:-1])

    assessment = Assessment(Evidence(project, task, against), version)

    assert verdict_on(assessment).level == "no"
    assert {score.metric for score in assessment.records()} >= {*task.bars, "goal_margin"}


def test_a_script_states_goals_and_reads_them_back(project):
    add_rows(project, 1)
    goals = {"verdict": {"failure": "bad", "min": {"recall:bad": 0.8}}}
    stated = EvalTask(task_schemas={"verdict": ["good", "bad"]}, response_columns=["answer"], goals=goals)

    MetaEvaluator(project_dir=project.place, load=True).add_eval_task(stated)

    assert MetaEvaluator(project_dir=project.place, load=True).eval_task.goals == stated.goals
