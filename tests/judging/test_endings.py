"""Runs that end early, and what resuming them does; and what must leave no trace."""

import threading

import pytest

from calibrant.errors import InputError, ProviderError
from calibrant.judging.asking import Question, ask_all
from calibrant.judging.consent import consent_needed
from calibrant.judging.engine import Run, run
from calibrant.judging.estimates import estimate_run
from calibrant.judging.plan import prompter
from calibrant.judging.run_list import recent_runs, resumable, runs_of, what_is_left
from calibrant.judging.upkeep import delete_judge, trial_rows
from calibrant.judging.wording import ending, progress_line
from calibrant.llm import control
from calibrant.models.runs import RunOptions
from tests.support.builders import QUALITY
from tests.support.judging import add_judge, everything_stored, fill, number_of, run_one, wait_until
from tests.support.scripted_llm import Fail, Reply


def ask_about_every_row(project, judge):
    asker = prompter(judge.version.spec, judge.version.tasks)
    questions = [Question.about(asker, row.cells) for row in project.rows.scan()]
    return ask_all(project, judge.version.spec, judge.connection, questions)


@pytest.mark.parametrize(
    ("reply", "remedy"), [("Eh?", "another answering method"), (Reply("{", "length"), "max_tokens")]
)
def test_a_judge_whose_every_reply_is_bad_halts_after_eight_rows(project, llm, reply, remedy):
    fill(project, 100)
    judge = add_judge(project, llm.judge())
    llm.script = lambda _: reply
    report = run(project, RunOptions())
    assert (len(llm.requests), report.judges["j"].failed, ending(report)) == (16, 8, "Ended early")
    assert remedy in report.judges["j"].halted
    with pytest.raises(ProviderError, match=remedy):
        ask_about_every_row(project, judge)
    assert len(llm.requests) == 32


def test_rows_that_always_fail_block_no_others(project, llm):
    fill(project, 30)
    add_judge(project, llm.judge())
    llm.script = lambda _: "Eh?"
    assert ending(run(project, RunOptions(limit=3))) == "Failed"
    run_one(project)
    hopeless = set(map(number_of, llm.requests))
    llm.script = lambda request: "Eh?" if number_of(request) in hopeless else None
    for answered in (19, 0):
        progress = run_one(project)
        assert (progress.answered, progress.causes, progress.halted) == (answered, {"off form": 11}, None)


def test_stop_waits_for_a_slow_call_however_quick_the_others_were(project, llm, monkeypatch):
    monkeypatch.setattr(control, "TICK", 0.01)
    fill(project, 5)
    add_judge(project, llm.judge())
    stop, lines = threading.Event(), []

    def script(request):
        if len(llm.requests) == 2:
            stop.set()
            wait_until(lambda: lines.count("1 of 5 rows, price unknown, waiting for 1 call already sent") > 20, 20)

    llm.script = script
    report = run(project, RunOptions(concurrency=1), stop=stop, on_progress=lambda r: lines.append(progress_line(r)))
    assert (report.state, report.done) == ("stopped", 2)
    assert (run_one(project).answered, len(llm.requests)) == (3, 5)


def test_a_rate_limit_is_named_while_it_lasts(project, llm):
    fill(project, 1)
    add_judge(project, llm.judge())
    limited, lines = "0 of 1 row, waiting because the provider is limiting the rate of calls", []
    llm.script = lambda _: None if limited in lines else Fail(429)
    assert run(project, RunOptions(), on_progress=lambda report: lines.append(progress_line(report))).done == 1
    assert "waiting" not in lines[-1]


def test_resuming_after_a_spent_budget_gets_further(project, llm):
    fill(project, 10)
    add_judge(project, llm.judge(model="gpt-4o-mini"))
    assert run_one(project, max_cost=1.3e-5).halted.startswith("The budget of $0.000013 does not cover one call")
    for _ in range(2):
        record = recent_runs(project)[0]
        progress = Run(project, what_is_left(record), resumes=record).execute().judges["j"]
        assert progress.answered > 0
        assert progress.cost <= what_is_left(record).max_cost
        assert "is spent" in progress.halted


def test_only_an_unchanged_judge_is_resumed_and_a_new_one_has_no_past(project, llm):
    fill(project, 2)
    judges = [add_judge(project, llm.judge(), name) for name in ("kept", "moved", "reborn", "gone")]
    llm.script = lambda _: Fail(401)
    assert run(project, RunOptions()).judges["kept"].needs_key
    add_judge(project, llm.judge() | {"api_base": f"{llm.url}/other"}, "moved")
    for judge in judges[2:]:
        delete_judge(project, judge)
    assert runs_of(project, add_judge(project, llm.judge(), "reborn")) == []
    [record] = runs_of(project, judges[0])
    assert resumable(project, record) == ("kept",)


def test_an_estimate_or_a_refused_run_makes_no_version(project, llm):
    fill(project, 4)
    judge = add_judge(project, llm.judge())
    run_one(project)
    quality = project.tasks.save(QUALITY)
    before = everything_stored(project)
    assert estimate_run(project, RunOptions(consistency=2))["j"].calls == 8
    assert len(trial_rows(project, judge, RunOptions())) == 4
    with pytest.raises(InputError, match="price"):
        run_one(project, max_cost=1)
    assert everything_stored(project) == before
    assert (run_one(project).version, project.judges.get("j").version.number) == (2, 2)
    project.tasks.delete(quality)
    assert estimate_run(project, RunOptions())["j"].calls == 0
    assert project.judges.get("j").version.number == 2


def test_a_project_from_elsewhere_asks_only_before_a_key_or_unasked_money_goes_out(project, llm):
    fill(project, 1)
    add_judge(project, llm.judge(), "keyless")
    add_judge(project, llm.judge(), "keyed", api_key_env="TEAM_KEY")
    add_judge(project, {"llm_client": "openai", "model": "gpt-4o-mini"}, "hosted")
    project.judges.distrust()
    keyless, keyed, _ = judges = project.judges.all()
    assert [bool(consent_needed(judge)) for judge in judges] == [False, True, False]
    assert [bool(consent_needed(judge, unattended=True)) for judge in judges] == [False, True, True]
    assert ask_about_every_row(project, keyless)[0].status == "success"
    with pytest.raises(InputError, match="sends TEAM_KEY"):
        ask_about_every_row(project, keyed)
