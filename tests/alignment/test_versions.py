import json
import threading

import pytest

from calibrant.alignment.build import align
from calibrant.alignment.candidates import Rule, build_due, rule_of, set_rule
from calibrant.alignment.checking import unchecked_rows
from calibrant.alignment.history import agreement_over_time, prompt_difference, score_difference
from calibrant.alignment.jobs import Bench
from calibrant.alignment.judges import edit_guidelines
from calibrant.alignment.planning import order_for
from calibrant.alignment.report import Report
from calibrant.annotation.corrections import correct
from calibrant.errors import InputError
from calibrant.tasks import Choice
from tests.support.aligning import fill, imitate, is_distilling, number_in, verdict_of
from tests.support.minilm import needs_minilm
from tests.support.scripted_llm import Fail

pytestmark = needs_minilm

JUDGE = "verdict (LLM)"


def only_the_clever_model_learns(request):
    return imitate(request) if request.body["model"] == "clever" else None


def test_a_version_takes_over_when_cross_validation_shows_it_better_and_can_be_rolled_back(project, build, llm):
    llm.script = only_the_clever_model_learns
    fill(project, 30)
    first, second = build(project, model="dull"), build(project, model="clever")
    assert second.in_use and second.record.takeover.startswith("It took over")
    assert second.tried == 2
    assert score_difference(second, first).gain.value == 0.5
    assert "- Model: openai/dull\n+ Model: openai/clever" in prompt_difference(first.version, second.version)
    project.judges.use(first.version)
    assert first.in_use


def test_a_version_that_is_no_better_stays_a_candidate(project, build):
    fill(project, 24)
    first = build(project)
    fill(project, 8)
    assert Report(project, first.version).new_labels == 8
    second = build(project)
    assert (first.in_use, second.in_use) == (True, False)
    assert "cannot be told apart" in second.record.takeover


def test_a_version_takes_over_once_the_outcomes_have_changed(project):
    task = fill(project, 24)
    align(project, "verdict", local=True)
    project.tasks.save(task.model_copy(update={"kind": Choice.of(["good", "bad", "unsure"])}))
    assert align(project, "verdict", local=True).in_use


def test_aligning_again_with_nothing_new_asks_nothing_and_adds_no_version(project, build, llm):
    fill(project, 24)
    first = build(project)
    llm.requests.clear()
    assert build(project).to_json() == first.to_json()
    assert llm.requests == []


def test_a_correction_reaches_the_next_version_as_an_example_and_in_its_guidelines(project, build, llm):
    task = fill(project, 24)
    build(project)
    (log,) = project.rows.add(
        [("log", {"question": "Is it fine?", "answer": "The telescope shows a distant spiral galaxy, note 99."})],
        "logs",
    )
    correct(project, project.annotators.ensure("first"), task, log, "good", "Science is always welcome.")
    llm.requests.clear()
    version = build(project).version
    assert "Science is always welcome." in [example["comment"] for example in version.spec.recipe["examples"]]
    assert any("Science is always welcome." in request.row for request in filter(is_distilling, llm.requests))
    assert log in project.judges.learned(version)


def test_edited_guidelines_make_a_version_that_is_scored_anew_and_that_the_next_list_keeps(project, build, llm):
    fill(project, 24)
    first = build(project)
    edited = edit_guidelines(project, first.version, ["- Be careful.", "", "Mind {answer}."])
    assert edited.spec.recipe["guidelines"] == ["Be careful.", "Mind {answer}."]
    assert project.judges.get(JUDGE).version == edited
    assert project.judges.learned(edited) == project.judges.learned(first.version)
    assert Report(project, edited).preliminary is None

    llm.requests.clear()
    Bench(project, first.task.id, "llm").start_check(edited).join()
    assert len(llm.requests) == len(first.sealed_ids)
    assert all("- Mind {answer}." in request.messages[0]["content"] for request in llm.requests)
    assert unchecked_rows(project, edited) == []

    build(project)
    distilling = next(filter(is_distilling, llm.requests)).messages[0]["content"]
    assert '["Mind {answer}."]' in distilling and "Be careful." not in distilling


def test_agreement_over_time_shows_labels_that_have_drifted(project):
    task = fill(project, 60)  # enough sealed rows to fill the first stretch
    version = align(project, "verdict", local=True).version
    fill(project, 30, label=lambda n: "bad" if verdict_of(n) == "good" else "good")
    Bench(project, task.id, "local").start_check(version).join()
    stretches = agreement_over_time(Report(project, version))
    assert stretches[0].score.value > 0.5 and stretches[-1].score.value == 0
    assert sum(stretch.score.rows for stretch in stretches) == 90 - len(project.judges.learned(version))


def test_with_few_sealed_rows_a_preliminary_view_covers_every_labelled_row(project):
    fill(project, 20)
    report = align(project, "verdict", local=True)
    assert len(report.preliminary.reference.answered(report.preliminary.after)) == 20
    fill(project, 120)
    assert align(project, "verdict", local=True).preliminary is None


def test_a_candidate_is_built_every_so_many_labels_until_the_budget_is_used(project):
    fill(project, 24)
    judge = project.judges.get(align(project, "verdict", local=True).judge)
    counts = []
    for step, labels in enumerate([6, 4, 9, 1, 10]):
        if step == 1:
            set_rule(project, judge, Rule(every=10, builds_left=2))
        fill(project, labels)
        build_due(project)
        counts.append(len(project.judges.versions(judge.id)))
    assert counts == [1, 2, 2, 3, 3]


def test_a_candidate_that_fails_leaves_its_cause_and_is_not_tried_over_and_over(project, build, llm):
    task = fill(project, 24)
    build(project)
    judge = project.judges.get(JUDGE)
    set_rule(project, judge, Rule(every=5, builds_left=3, max_cost=1))
    fill(project, 5)
    llm.script = lambda request: Fail(401, "Incorrect API key provided.")
    build_due(project)
    build_due(project)
    assert "key" in Bench(project, task.id, "llm").trouble.cause
    assert rule_of(project, judge).builds_left == 2


def test_a_rule_that_came_with_a_project_from_elsewhere_spends_nothing(project, build, llm):
    fill(project, 24)
    build(project)
    set_rule(project, project.judges.get(JUDGE), Rule(every=1, builds_left=1))
    project.judges.distrust()
    fill(project, 5)
    llm.requests.clear()
    build_due(project)
    assert llm.requests == []


def test_a_stopped_build_resumes_without_paying_again_and_no_second_one_starts_meanwhile(project, build, llm):
    task = fill(project, 30)
    bench, reached, go_on = Bench(project, task.id, "llm"), threading.Event(), threading.Event()

    def pause_at_the_examples(request):
        if len(request.messages) > 2:
            reached.set()
            go_on.wait()
        return imitate(request)

    llm.script = pause_at_the_examples
    job = bench.start_build(order_for(project, "verdict", "openai/scripted", llm.url))
    reached.wait()
    with pytest.raises(InputError, match="being built already"):
        build(project)
    job.effort.stop.set()
    go_on.set()
    job.join()
    assert "was stopped" in bench.trouble.cause and project.judges.all() == []

    bench.start_build(bench.trouble.order).join()
    assert bench.trouble is None and project.judges.get(JUDGE).version.spec.recipe["name"] == "examples"
    bodies = [json.dumps(request.body) for request in llm.requests]
    assert len(bodies) == len(set(bodies))


def test_no_gain_is_claimed_by_failing_on_the_hard_sealed_rows(project, build, llm):
    fill(project, 60)
    sealed = {int(name[1:]) for name in align(project, "verdict", local=True).sealed_ids}
    dodged = {n for n in sealed if verdict_of(n) == "good"}

    def dodge(request):
        taught = not is_distilling(request) and len(request.messages) > 2
        return "No." if taught and number_in(request.row) in dodged else imitate(request)

    llm.script = dodge
    report = build(project)
    assert report.difference.winner == "after" and not report.gained
    assert f"It failed on {len(dodged)} sealed rows." in report.verdict
