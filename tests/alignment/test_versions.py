import json
import threading
from itertools import islice

import pytest

from calibrant.alignment.build import align, align_jobs, build_job, check_job, resumed
from calibrant.alignment.candidates import Rule, build_due, rule_of, set_rule
from calibrant.alignment.checking import unchecked_rows
from calibrant.alignment.history import agreement_over_time, prompt_difference, score_difference
from calibrant.alignment.judges import edit_guidelines
from calibrant.alignment.planning import order_for
from calibrant.alignment.report import Report
from calibrant.annotation.corrections import correct
from calibrant.errors import InputError
from calibrant.export.whole import export_project
from calibrant.importing.opening import open_project
from calibrant.jobs import ending
from calibrant.projects.sealing import sealed_among
from calibrant.report.alignment import before_after_table
from calibrant.tasks import Choice, Goal, Goals
from tests.support.aligning import examples_in, fill, imitate, is_distilling, number_in, text_of, verdict_of
from tests.support.builders import add_labels, add_rows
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
    sealed = len(sealed_among(project, range(25, 33)))
    assert 0 < sealed < 8 and Report(project, first.version).new_labels == (8 - sealed, sealed)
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
    assert "Science is always welcome." in [example.comment for example in version.spec.recipe.examples]
    assert any("Science is always welcome." in request.row for request in filter(is_distilling, llm.requests))
    assert log in project.judges.learned(version)


def test_edited_guidelines_make_a_version_that_is_scored_anew_and_that_the_next_list_keeps(project, build, llm):
    fill(project, 24)
    first = build(project)
    edited = edit_guidelines(project, first.version, ["- Be careful.", "", "Mind {answer}."])
    assert edited.spec.recipe.guidelines == ("Be careful.", "Mind {answer}.")
    assert project.judges.get(JUDGE).version == edited
    assert project.judges.learned(edited) == project.judges.learned(first.version)
    assert Report(project, edited).preliminary is None
    assert Report(project, edited).unchecked == len(first.sealed_ids)

    llm.requests.clear()
    check_job(project, edited).run()
    assert len(llm.requests) == len(first.sealed_ids)
    assert all("- Mind {answer}." in request.messages[0]["content"] for request in llm.requests)
    assert unchecked_rows(project, edited) == [] and Report(project, edited).unchecked == 0

    build(project)
    distilling = next(filter(is_distilling, llm.requests)).messages[0]["content"]
    assert '["Mind {answer}."]' in distilling and "Be careful." not in distilling


def test_agreement_over_time_shows_labels_that_have_drifted(project):
    fill(project, 60)  # enough sealed rows to fill the first stretch
    version = align(project, "verdict", local=True).version
    fill(project, 30, label=lambda n: "bad" if verdict_of(n) == "good" else "good")
    check_job(project, version).run()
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
    task = fill(project, 24)
    judge = project.judges.get(align(project, "verdict", local=True).judge)
    counts = []
    spare = add_rows(project, 60, question=lambda n: "Is it fine?", answer=text_of)
    sealed = sealed_among(project, spare)
    unsealed = (key for key in spare if key not in sealed)
    for step, labels in enumerate([6, 4, 9, 1, 10]):
        if step == 1:
            set_rule(project, judge, Rule(every=10, builds_left=2))
        keys = [*islice(unsealed, labels), *(sealed if step == 2 else ())]  # those on sealed rows do not count
        add_labels(project, task, "first", {key: verdict_of(key) for key in keys})
        build_due(project)
        counts.append(len(project.judges.versions(judge.id)))
    assert counts == [1, 2, 2, 3, 3]


def test_a_candidate_that_fails_leaves_its_cause_and_is_not_tried_over_and_over(project, build, llm):
    fill(project, 24)
    build(project)
    judge = project.judges.get(JUDGE)
    set_rule(project, judge, Rule(every=5, builds_left=3, max_cost=1))
    fill(project, 12)
    llm.script = lambda request: Fail(401, "Incorrect API key provided.")
    build_due(project)
    build_due(project)
    assert "key" in ending(align_jobs(project)[0])
    assert rule_of(project, judge).builds_left == 2


def test_a_rule_that_came_with_a_project_from_elsewhere_sends_no_key(project, build, llm, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "sk-own")
    fill(project, 24)
    build(project, api_key_env="JUDGE_KEY")
    set_rule(project, project.judges.get(JUDGE), Rule(every=1, builds_left=1))
    project.judges.distrust()
    fill(project, 12)
    llm.requests.clear()
    build_due(project)
    with pytest.raises(InputError, match="came from elsewhere"):
        build(project, api_key_env="JUDGE_KEY")
    assert llm.requests == []


def test_a_reopened_export_aligns_again_at_an_address_that_is_sent_no_key(project, build, llm, tmp_path):
    fill(project, 24)
    build(project)
    export_project(project, tmp_path / "moved")
    moved = open_project(tmp_path / "moved")
    moved.judges.distrust()
    fill(moved, 8)
    assert build(moved).version.number == 2


def test_a_version_edited_by_hand_meets_the_next_on_every_tested_row_and_never_sees_its_own(project, build, llm):
    def misled(request):
        """The edit turns every answer round."""
        if is_distilling(request) or "Invert." not in request.messages[0]["content"]:
            return imitate(request)
        assert all(number_in(text) != number_in(request.row) for text, _ in examples_in(request))
        shown.append(len(examples_in(request)))
        return request.valid(verdict="bad" if verdict_of(number_in(request.row)) == "good" else "good")

    shown = []
    fill(project, 30)
    first = build(project)
    edit_guidelines(project, first.version, ["Invert."])
    llm.script = misled
    second = build(project)
    rows = len(first.record.tested)
    assert second.in_use and f"100% against 0% for version 2, on the same {rows} rows" in second.record.takeover
    assert shown == [6] * rows


def test_a_correction_on_a_sealed_row_is_no_new_label_and_aligning_again_says_that_it_made_nothing(project):
    task = fill(project, 24)
    first = align(project, "verdict", local=True)
    assert first.unchanged_note == ""
    correct(project, project.annotators.ensure("second"), task, project.rows.find(first.sealed_ids[0]).id, "bad")
    assert Report(project, first.version).new_labels == (0, 1)
    again = align(project, "verdict", local=True)
    assert again.version == first.version and "made no new version" in again.unchanged_note


def test_goals_choose_the_recipe_and_measure_the_gain(project, build, llm):
    """Unprompted, the model calls everything bad. With examples it is better balanced, but misses half the bad."""

    def cautious(request):
        if is_distilling(request):
            return imitate(request)
        return request.valid(verdict="good" if examples_in(request) and number_in(request.row) % 4 != 1 else "bad")

    llm.script = cautious
    task = fill(project, 32)
    first = build(project)
    assert first.recipe == "fixed examples"
    goals = Goals(failure=2, bars=(Goal(figure="recall", outcome=2, bar=0.8),))
    project.tasks.save(task.model_copy(update={"goals": goals}))
    second = build(project)
    assert (second.recipe, second.in_use, second.metric) == ("plain", True, "goal_margin")
    assert second.record.contenders[0].score == pytest.approx(0.2)
    assert before_after_table(second).rows[0][0].text == second.score.title
    assert Report(project, first.version).ranked_by == "balanced_accuracy"


def test_a_stopped_build_resumes_without_paying_again_and_no_second_one_starts_meanwhile(project, build, llm):
    fill(project, 30)
    reached, go_on = threading.Event(), threading.Event()

    def pause_at_the_examples(request):
        if len(request.messages) > 2:
            reached.set()
            go_on.wait()
        return imitate(request)

    llm.script = pause_at_the_examples
    job = build_job(project, order_for(project, "verdict", "openai/scripted", llm.url)).start()
    reached.wait()
    with pytest.raises(InputError, match="under way already"):
        build(project)
    job.stop.set()
    go_on.set()
    job.join()
    [stopped] = align_jobs(project)
    assert "was stopped" in ending(stopped) and project.judges.all() == []

    resumed(project, stopped).start().join()
    assert align_jobs(project) == [] and project.judges.get(JUDGE).version.spec.recipe.name == "fixed examples"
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
