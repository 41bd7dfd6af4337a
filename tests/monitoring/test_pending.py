import time
from threading import Event

import pytest

from calibrant.monitoring.pending import adopt_unnamed, ask_again, judge_due, judge_pending
from calibrant.monitoring.results import log_result
from calibrant.tasks import Scale, Task
from tests.support.builders import add_answers, add_labels
from tests.support.command import calibrant
from tests.support.scripted_llm import Fail
from tests.support.traffic import EVAL, add_logs, deploy


@pytest.mark.parametrize("method", ["structured", "instructor", "xml"])
def test_run_judges_logs_by_every_answering_method(project, llm, method):
    deploy(project, llm, task=Task(name="Coverage - Continuous", kind=Scale(min=0, max=1)), answering_method=method)
    llm.script = lambda request: request.valid(Coverage_Continuous=0.5, reason="Half of it.")
    (log,) = add_logs(project, "An answer.")
    assert log_result(project, log).status == "pending"
    finished = calibrant("run", project.place)
    assert finished.status == 0 and "Logs: 1 judged" in finished.err
    assert log_result(project, log).model_dump() == {
        "id": log,
        "status": "done",
        "scores": [{"name": EVAL, "task": "Coverage - Continuous", "value": 0.5, "reason": "Half of it."}],
        "note": None,
    }


def test_logs_change_neither_the_data_set_nor_its_scores(project, llm):
    deploy(project, llm)
    add_labels(project, project.tasks.get("verdict"), "ann", ["good", "bad", "good"])
    calibrant("run", project.place)
    commands = [["status"], ["score"], ["estimate", "verdict", "--judge", EVAL]]
    before = [calibrant(name, project.place, *more, "--json").json for name, *more in commands]
    add_logs(project, "One.", "Two.")
    assert judge_pending(project).judged == 2
    assert [calibrant(name, project.place, *more, "--json").json for name, *more in commands] == before


def test_a_log_waits_with_the_cause_while_the_key_is_missing(project, llm, monkeypatch):
    deploy(project, llm, api_key_env="LATE_KEY")
    (log,) = add_logs(project, "An answer.")
    assert judge_pending(project).waiting == 1
    waiting = log_result(project, log)
    assert waiting.status == "pending" and "LATE_KEY is not set" in waiting.note
    monkeypatch.setenv("LATE_KEY", "sk-here-at-last")
    assert judge_due(project, EVAL, Event())
    assert (log_result(project, log).status, log_result(project, log).note) == ("done", None)


def test_a_log_that_the_provider_fails_on_waits_its_turn_and_holds_up_no_other(project, llm, monkeypatch):
    monkeypatch.setattr("calibrant.llm.client.FIRST_WAIT", 0.001)
    monkeypatch.setattr("calibrant.monitoring.pending.FIRST_WAIT", 1000)
    deploy(project, llm)
    llm.script = lambda request: Fail(503, "Overloaded.") if "Unlucky" in request.row else None
    unlucky, lucky = add_logs(project, "Unlucky.", "Lucky.")
    judge_due(project, EVAL, Event())
    assert log_result(project, lucky).status == "done"
    assert log_result(project, unlucky).status == "pending" and "Overloaded" in log_result(project, unlucky).note
    assert project.logs.judges_due(time.time()) == []
    llm.script = lambda request: None
    assert judge_pending(project).judged == 1


def test_an_unreadable_reply_fails_the_log_until_someone_asks_again(project, llm):
    judge = deploy(project, llm)
    llm.script = lambda request: "I would rather not say."
    (log,) = add_logs(project, "An answer.")
    assert judge_pending(project).failed == 1
    (score,) = log_result(project, log).scores
    assert score.value is None and "not in the form" in score.reason
    assert judge_pending(project).summary() == "" and len(llm.requests) == 2
    llm.script = lambda request: None
    ask_again(project, judge)
    judge_pending(project)
    assert [score.value for score in log_result(project, log).scores] == ["good"]


def test_a_log_keeps_its_score_when_the_judge_gets_a_new_version(project, llm):
    deploy(project, llm)
    (old,) = add_logs(project, "Old.")
    judge_pending(project)
    deploy(project, llm, prompt="Be harsh.")
    llm.script = lambda request: request.valid(verdict="bad")
    (new,) = add_logs(project, "New.")
    judge_pending(project)
    assert [[score.value for score in log_result(project, log).scores] for log in (old, new)] == [["good"], ["bad"]]


def test_a_log_is_not_judged_without_a_column_that_the_prompt_came_to_name(project, llm):
    deploy(project, llm)
    (log,) = add_logs(project, "An answer.")
    project.settings.save(project.layout.replace(columns=("question", "answer", "topic")))
    deploy(project, llm, prompt="On {topic}: {answer}")
    judge_pending(project)
    assert log_result(project, log).status == "failed" and '"topic"' in log_result(project, log).note
    assert llm.requests == []


def test_an_imported_judge_fails_a_log_at_once_and_the_others_still_answer(project, llm):
    deploy(project, llm)
    add_answers(project, project.tasks.get("verdict"), "old", ["good"])
    (log,) = add_logs(project, "An answer.", evals=[EVAL, "old"])
    judge_pending(project)
    result = log_result(project, log)
    assert [score.value for score in result.scores] == ["good", None]
    assert result.status == "failed" and "imported" in result.note


def test_logs_that_name_no_eval_can_be_given_to_one(project, llm):
    judge = deploy(project, llm)
    (log,) = add_logs(project, "An answer.", evals=[])
    assert (log_result(project, log).status, log_result(project, log).scores) == ("done", [])
    adopt_unnamed(project, judge)
    assert judge_pending(project).judged == 1 and project.logs.without_evals() == []
