"""What a run asks, and what it leaves alone."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

from calibrant import jobs
from calibrant.errors import InputError, StoreError
from calibrant.judging.asking import Question, ask_all
from calibrant.judging.engine import Run, run
from calibrant.judging.estimates import estimate_questions, estimate_run
from calibrant.judging.plan import prompter
from calibrant.judging.results import usage
from calibrant.judging.run_list import recent_runs, run_jobs, what_is_left
from calibrant.judging.sampling import stratified
from calibrant.judging.upkeep import delete_judge, trial_rows, what_would_go
from calibrant.models.runs import RunOptions, Sample
from calibrant.tasks import Choice
from tests.support.builders import FLAWS, NOTE, QUALITY, VERDICT, add_answers, add_labels, add_rows
from tests.support.judging import add_judge, answers, fill, number_of, results, run_one, wait_until

CALL_COST = (100 * 0.15 + 10 * 0.60) / 1e6
"""Of the scripted server's tokens, at gpt-4o-mini's price."""


def test_one_call_answers_all_four_kinds_of_task(project, llm):
    tasks = fill(project, 1, [VERDICT, FLAWS, QUALITY, NOTE])
    judge = add_judge(project, llm.judge(model="gpt-4o-mini"))
    llm.script = lambda _: {"reason": "Curt.", "verdict": "BAD", "flaws": ["rude"], "quality": 2, "note": "Hm \ud83d"}
    run_one(project, run_id="first")
    result = results(project)["r1"]
    assert [result.answers[task.id] for task in tasks] == ["bad", ("rude",), 2, "Hm ?"]
    assert (result.reason, result.status, result.run, result.prompt_tokens) == ("Curt.", "success", "first", 100)
    assert usage(project, judge.version).cost_per_row == pytest.approx(CALL_COST)


def test_the_next_run_asks_only_new_and_failed_rows(project, llm):
    fill(project, 3)
    add_judge(project, llm.judge())
    llm.script = lambda request: "Eh?" if number_of(request) == 2 else None
    run_one(project)
    add_rows(project, 1)
    llm.script, llm.requests = lambda _: None, []
    progress = run_one(project)
    assert sorted(map(number_of, llm.requests)) == [2, 4]
    assert (progress.skipped, progress.cost) == (2, None)
    assert progress.notes == ["Asking again about 1 row that failed before."]
    assert run_one(project).total == 0


@pytest.mark.parametrize(("change", "why"), [({"prompt": "Be strict."}, "the prompt"), ({"model": "m2"}, "the model")])
def test_a_changed_judge_is_a_new_version_whose_answers_stay_apart(project, llm, change, why):
    [task] = fill(project, 2)
    add_judge(project, llm.judge())
    run_one(project)
    add_judge(project, llm.judge(), **change)
    llm.script = lambda request: request.valid(verdict="bad")
    assert f"because {why} changed" in run_one(project, limit=1).notes[0]
    assert list(answers(project, task).values()) == ["bad"]
    add_judge(project, llm.judge(), timeout=5)
    assert run_one(project).total == 0
    assert list(answers(project, task).values()) == ["good", "good"]


def test_new_outcomes_ask_again_and_a_rename_does_not(project, llm):
    [task] = fill(project, 1)
    add_judge(project, llm.judge())
    run_one(project)
    project.tasks.save(task.model_copy(update={"kind": Choice.of(["fine", "poor"])}))
    assert (run_one(project).total, answers(project, task)) == (0, {"r1": "fine"})
    project.tasks.save(task.model_copy(update={"kind": Choice.of(["fine", "poor", "unsure"])}))
    assert 'the outcomes of "verdict" changed' in run_one(project).notes[0]


def test_a_new_task_leaves_the_other_answers_current(project, llm):
    [verdict] = fill(project, 2)
    add_judge(project, llm.judge())
    run_one(project, consistency=2)
    quality = project.tasks.save(QUALITY)
    llm.script = lambda request: request.valid(verdict="bad", quality=4)
    assert 'the task "quality" was added' in run_one(project).notes[0]
    assert results(project)["r1"].answers == {verdict.id: "good", quality.id: 4}
    project.tasks.delete(quality)
    assert run_one(project, consistency=2).total == 0


def test_asking_again_supersedes_answers_but_a_failure_does_not(project, llm):
    [task] = fill(project, 2)
    add_judge(project, llm.judge())
    run_one(project, consistency=3)
    llm.script = lambda request: request.valid(verdict="bad") if number_of(request) == 1 else "Eh?"
    assert run_one(project, skip_duplicates=False).failed == 1
    assert answers(project, task) == {"r1": "bad", "r2": "good"}
    assert results(project)["r1"].prompt_tokens == 100
    assert [rating.value for rating in project.ratings.history() if rating.row == 1] == ["1", "2"]


def test_without_saving_nothing_is_stored_and_every_result_is_returned(project, llm):
    [task] = fill(project, 3)
    add_judge(project, llm.judge())
    Run(project, RunOptions(rows=(2,)), trial=True).execute()
    llm.script = lambda request: request.valid(verdict="bad")
    report = run(project, RunOptions(save_results=False))
    assert [result.answers[task.id] for result in report.results["j"]] == ["bad", "good", "bad"]
    assert (len(list(project.calls.history())), list(results(project)), recent_runs(project)) == (1, ["r2"], [])


def test_a_limit_takes_labelled_rows_first_and_a_trial_spares_the_annotators_next_rows(project, llm):
    [task] = fill(project, 40)
    add_labels(project, task, "ann", {7: "good", 31: "bad"})
    judge = add_judge(project, llm.judge())
    trial = trial_rows(project, judge, RunOptions())
    run_one(project, limit=2)
    assert list(results(project)) == ["r7", "r31"]
    run_one(project, limit=20)
    assert len(trial) == 5
    assert {result.row for result in results(project).values()} & set(trial) == {7, 31}


def test_a_sample_takes_its_share_of_each_stratum(project, llm):
    fill(project, 43, topic=lambda n: "a" if n <= 30 else "b" if n <= 40 else None)
    add_judge(project, llm.judge())
    run_one(project, sample=Sample(share=0.1, columns=("Topic",)))
    numbers = sorted(map(number_of, llm.requests))
    assert [(n > 30) + (n > 40) for n in numbers] == [0, 0, 0, 1, 2]
    assert set(stratified("aab" * 20, 0.2, seed=1)) < set(stratified("aab" * 20, 0.5, seed=1))


def test_a_run_stops_within_its_budget(project, llm):
    fill(project, 100)
    add_judge(project, llm.judge(model="gpt-4o-mini"))
    progress = run_one(project, max_cost=20.5 * CALL_COST)
    assert len(llm.requests) == progress.answered == 20
    assert progress.cost == pytest.approx(20 * CALL_COST)
    assert "budget" in progress.halted


def test_a_budget_is_refused_where_the_price_is_unknown(project, llm):
    fill(project, 1)
    add_judge(project, llm.judge())
    with pytest.raises(InputError, match="price of openai/scripted is unknown"):
        run_one(project, max_cost=1)


def test_an_estimate_counts_only_the_calls_that_are_missing(project, llm):
    fill(project, 10)
    add_judge(project, llm.judge(model="gpt-4o-mini"))
    run_one(project, limit=4)
    estimate = estimate_run(project, RunOptions(consistency=2))["j"]
    assert (estimate.rows, estimate.calls, estimate.completion_tokens) == (10, 16, 160)
    assert estimate.cost == pytest.approx(16 * CALL_COST, rel=0.7)


def test_one_call_at_a_time_holds_over_all_judges_and_inside_an_event_loop(project, llm):
    fill(project, 6)
    add_judge(project, llm.judge(), "a")
    add_judge(project, llm.judge("anthropic"), "b")

    async def notebook():
        return run(project, RunOptions(concurrency=1))

    assert asyncio.run(notebook()).done == 12
    assert llm.most_in_flight == 1


def test_an_imported_judge_is_never_called(project, llm):
    [task] = fill(project, 1)
    add_answers(project, task, "old", ["good"])
    add_judge(project, llm.judge())
    assert list(run(project, RunOptions()).judges) == ["j"]
    with pytest.raises(InputError, match="cannot be called"):
        run_one(project, "old")


def test_two_runs_of_one_judge_never_do_the_same_rows(project, llm):
    fill(project, 20)
    add_judge(project, llm.judge())
    runs = [Run(project, RunOptions()) for _ in range(2)]
    llm.script = lambda _: wait_until(lambda: any(one.report.judges["j"].notes for one in runs))
    with ThreadPoolExecutor() as pool:
        assert sorted(report.done for report in pool.map(Run.execute, runs)) == [0, 20]
    assert len(llm.requests) == 20


def test_a_stopped_run_keeps_its_calls_in_flight_and_resumes_where_it_was(project, llm):
    [task] = fill(project, 30)
    judge = add_judge(project, llm.judge())
    run_one(project)
    started, ended = Run(project, RunOptions(skip_duplicates=False)), threading.Event()
    llm.requests = []
    llm.script = lambda request: wait_until(lambda: started.control.stopping) or request.valid(verdict="bad")
    started.start(then=lambda report: ended.set())
    wait_until(lambda: len(llm.requests) == 8)
    with pytest.raises(InputError, match="is running"):
        delete_judge(project, judge)
    jobs.stop(project, run_jobs(project)[0])
    assert started.job.join(60) and ended.is_set()
    record = recent_runs(project)[0]
    assert (record.report.state, record.report.done) == ("stopped", 8)
    assert Run(project, what_is_left(record), resumes=record).execute().done == 22
    assert (set(answers(project, task).values()), len(llm.requests)) == ({"bad"}, 30)


@pytest.mark.folder
def test_a_full_disk_ends_the_run_at_once_and_the_next_does_the_rest(project, llm):
    fill(project, 60)
    add_judge(project, llm.judge())
    llm.script = lambda request: request.valid(reason="Long. " * 60)
    with project.db.read() as sql:
        pages = sql.exec_driver_sql("PRAGMA page_count").scalar() + 4

    def fill_up(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {pages}")

    event.listen(project.db.engine, "checkout", fill_up)
    with pytest.raises(StoreError, match="disk is full"):
        run_one(project, concurrency=4)
    kept = len(results(project))
    assert kept < len(llm.requests) <= kept + 12
    pages = 10**6
    assert run_one(project).answered == 60 - kept


def test_deleting_a_judge_says_what_goes(project, llm):
    fill(project, 3)
    judge = add_judge(project, llm.judge(model="gpt-4o-mini"))
    run_one(project, consistency=2)
    assert "1 version, 3 answers and 6 stored calls, which cost $0.00013." in what_would_go(project, judge)
    delete_judge(project, judge)
    assert list(project.ratings.history()) == list(project.calls.history()) == []


def test_a_task_deleted_during_a_run_costs_the_others_nothing(project, llm):
    verdict, quality = fill(project, 3, [VERDICT, QUALITY])
    add_judge(project, llm.judge())
    llm.script = lambda _: project.tasks.delete(quality)
    assert run_one(project).answered == 3
    assert set(answers(project, verdict).values()) == {"good"}


def test_questions_outside_a_run_are_paid_for_once(project, llm):
    [task] = fill(project, 2)
    spec, connection = (judge := add_judge(project, llm.judge())).version.spec, judge.connection
    questions = [Question.about(prompter(spec, [task]), row.cells) for row in project.rows.get([1, 2, 1])]
    llm.script = lambda request: request.valid(verdict=["good", "bad"][number_of(request) - 1])
    for _ in range(2):
        calls = ask_all(project, spec, connection, questions)
        assert [q.answers(call)[task.id] for q, call in zip(questions, calls, strict=True)] == ["good", "bad", "good"]
    assert len(llm.requests) == 2
    assert estimate_questions(project, spec, questions).calls == 0
    assert estimate_questions(project, spec.replace(model="other"), questions).calls == 2
