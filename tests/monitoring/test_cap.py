from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

from calibrant.llm.catalog import price
from calibrant.models.logs import DailyCap
from calibrant.monitoring.cap import Allowance, change_cap, standing
from calibrant.monitoring.pending import judge_due, judge_pending
from calibrant.monitoring.results import log_result
from calibrant.store import Depends, Project
from tests.support.command import calibrant
from tests.support.scripted_llm import COMPLETION_TOKENS, PROMPT_TOKENS
from tests.support.traffic import EVAL, add_logs, deploy

PRICED = "gpt-4o"


def answers(count):
    return [f"Answer {n}." for n in range(count)]


def test_logs_past_the_cap_wait_with_the_cause_until_it_is_raised_or_the_day_ends(project, llm, monkeypatch):
    deploy(project, llm)
    assert calibrant("cap", project.place, "--calls", 3).status == 0
    logs = add_logs(project, *answers(8))
    assert not judge_due(project, EVAL, Event())
    assert [log_result(project, log).status for log in logs] == ["done"] * 3 + ["pending"] * 5
    (late,) = add_logs(project, "Late.")
    assert "daily cap of 3 calls" in log_result(project, late).note

    with closing(Project.open(project.place)) as restarted:
        assert (judge_pending(restarted).waiting, len(llm.requests)) == (6, 3)
    raised = calibrant("cap", project.place, "--calls", 4, "--json").json
    assert raised == {"dollars": 5, "calls": 4, "dollars_today": 0, "calls_today": 3}
    assert log_result(project, late).note is None
    assert judge_pending(project).judged == 1
    monkeypatch.setattr("calibrant.monitoring.cap.today", lambda: "tomorrow")
    assert judge_pending(project).judged == 4


def test_a_project_has_a_cap_that_nobody_set_and_a_crash_does_not_free_it(project, llm):
    spec = deploy(project, llm).version.spec
    assert Allowance(project, spec, 10**6).logs == DailyCap().calls
    add_logs(project, "An answer.")
    assert (judge_pending(project).waiting, llm.requests) == (1, [])


@pytest.mark.parametrize("model", ["scripted", PRICED])
def test_judges_that_work_side_by_side_share_one_cap(project, llm, model):
    each = price("openai", PRICED).of(PROMPT_TOKENS, COMPLETION_TOKENS)
    names = [deploy(project, llm, name, model=model).id for name in "abc"]
    change_cap(project, dollars=12.5 * each, calls=12)
    add_logs(project, *answers(20), evals=names)
    with ThreadPoolExecutor() as pool:
        assert not any(pool.map(lambda name: judge_due(project, name, Event()), names))
    assert "daily cap" in judge_pending(project).summary()
    paid, used = len(llm.requests), standing(project)
    # A priced call is sent only if there is room for a longer reply than these.
    assert 7 <= paid <= 12
    assert (used.dollars_today, used.calls_today) == ((pytest.approx(paid * each), 0) if model == PRICED else (0, 12))


def test_a_judge_that_cannot_be_called_uses_none_of_the_cap(project, llm):
    deploy(project, llm, api_key_env="ABSENT_KEY")
    add_logs(project, *answers(3))
    revision = project.settings.revision(Depends("labels", "answers"))
    assert "ABSENT_KEY" in judge_pending(project).summary()
    assert (standing(project).calls_today, project.settings.revision(Depends("labels", "answers"))) == (0, revision)


def test_a_budget_given_to_a_run_takes_the_place_of_the_cap(project, llm):
    deploy(project, llm, model=PRICED)
    change_cap(project, dollars=0)
    add_logs(project, "An answer.")
    assert judge_pending(project).judged == 0
    assert judge_pending(project, max_cost=1).judged == 1


@pytest.mark.parametrize("option", [("--dollars", "-1"), ("--dollars", "nan"), ("--calls", "-1")])
def test_an_impossible_cap_is_refused(project, option):
    finished = calibrant("cap", project.place, *option)
    assert finished.status == 1 and "from 0" in finished.err
    assert project.settings.get(DailyCap) == DailyCap()
