import math

import pytest

from calibrant.models import Layout, Rating
from calibrant.monitoring import spans
from calibrant.monitoring.pending import judge_pending
from calibrant.monitoring.results import log_result
from calibrant.monitoring.spans import read_delivery, store_spans
from calibrant.monitoring.traces import MOST_REVISIONS, collect_traces
from calibrant.store import Project
from tests.support.command import calibrant
from tests.support.folders import bytes_kept
from tests.support.spans import STEPS, TRACE, agent_run, chat, request, said, span, tool
from tests.support.traffic import EVAL, deploy


def send(project, *sent, judges=(EVAL,)):
    refused = store_spans(project, read_delivery(request(*sent)).spans, judges)
    collect_traces(project, math.inf)
    return refused


def cells(project):
    return project.rows.find(TRACE, "logs").cells


def reply(number):
    return span(number, 1, chat([said("user", "Weather in Oslo?")], [said("assistant", f"Reply {number}.")]))


def test_a_trace_becomes_one_log_under_the_projects_own_columns(project, llm):
    deploy(project, llm)
    for each in [*reversed(agent_run()), *agent_run()]:
        send(project, each)
    assert project.rows.count("logs") == 1
    assert [cells(project)[name] for name in ("question", "answer", "steps")] == [
        "Weather in Oslo?",
        "It rains.",
        STEPS,
    ]
    judge_pending(project)
    assert (log_result(project, TRACE).status, len(list(project.calls.history()))) == ("done", 1)


def test_a_project_of_chats_gets_the_whole_conversation(project):
    project.settings.save(Layout(columns=("messages",), outputs=("messages",)))
    send(project, *agent_run())
    assert [turn["role"] for turn in cells(project)["messages"]] == ["system", "user", "assistant", "tool", "assistant"]


def test_a_trace_waits_longer_while_it_lacks_its_root(project):
    store_spans(project, read_delivery(request(*agent_run()[1:], *agent_run("b" * 32))).spans, [])
    collect_traces(project, project.traces.get(["b" * 32])["b" * 32].due_at)
    assert (list(project.rows.keys("logs")), project.traces.without_log()) == (["b" * 32], (1, 0))


def test_late_spans_are_judged_again_only_so_often_and_no_paid_answer_goes(project, llm):
    deploy(project, llm)
    send(project, span(1), reply(2))
    judge_pending(project)
    send(project, span(3, 1, tool("weather", {}, "rain")))  # the judge reads no steps
    assert (log_result(project, TRACE).status, len(cells(project)["steps"])) == ("done", 2)
    for number in range(4, 10):
        send(project, reply(number))
        judge_pending(project)
    assert len(list(project.calls.history())) == len(list(project.ratings.history())) == 1 + MOST_REVISIONS
    assert (cells(project)["answer"], cells(project)["late"]["answer"]) == ("Reply 6.", "Reply 9.")
    assert len(log_result(project, TRACE).scores) == 1


def test_an_answer_about_the_text_before_a_late_span_does_not_settle_the_log(project, llm, monkeypatch):
    deploy(project, llm)
    send(project, span(1), reply(2))
    storing = project.calls.add
    with monkeypatch.context() as patched:
        patched.setattr(project.calls, "add", lambda new: (send(project, reply(3)), storing(new)))
        judge_pending(project)
    assert log_result(project, TRACE).status == "pending"
    judge_pending(project)
    assert log_result(project, TRACE).status == "done"
    assert [call.current for call in project.calls.history()] == [False, True]


def test_a_labelled_log_stays_as_its_person_saw_it(project, llm):
    deploy(project, llm)
    send(project, span(1), reply(2))
    task, row = project.tasks.all()[0], project.rows.find(TRACE, "logs")
    project.ratings.add([Rating(row.id, task.id, project.annotators.ensure("Ann").rater, task.encode("good"))])
    send(project, reply(3))
    assert (cells(project)["answer"], cells(project)["late"]["answer"]) == ("Reply 2.", "Reply 3.")
    assert len(project.ratings.of_rows([row.id])) == 1


def test_secrets_are_masked_before_a_span_is_stored(project):
    given = {"input.value": {"question": "Hi", "api_key": "sk-1"}, "app.auth.token": "sk-2", "max_tokens": 5}
    send(project, span(1, 0, given), span(2, 1, tool("login", {"user": "ann", "password": "sk-3"}, {"token": "sk-4"})))
    assert "sk-" not in "".join(project.traces.spans(TRACE))
    assert cells(project)["input"] == {"question": "Hi", "api_key": "<secret>"}
    assert cells(project)["metadata"]["max_tokens"] == 5


def test_a_full_trace_refuses_spans_but_not_its_root(project, monkeypatch):
    monkeypatch.setattr(spans, "MOST_SPANS", 2)
    assert send(project, reply(2), reply(3), reply(4), span(1, 0, {"output.value": "End."})) == 1
    assert cells(project)["output"] == "End."


def test_spans_that_wait_survive_an_export(project, tmp_path):
    store_spans(project, read_delivery(request(*agent_run())).spans, [])
    assert calibrant("export", project.place, tmp_path / "out").status == 0
    assert calibrant("status", tmp_path / "out").status == 0
    collect_traces(copy := Project.open(tmp_path / "out"), math.inf)
    assert cells(copy)["steps"] == STEPS


@pytest.mark.parametrize("command", [("delete-rows", TRACE), ("redact", 'Zoë "Z" Lund')])
def test_a_late_span_brings_back_nothing_that_was_erased(project, llm, command):
    deploy(project, llm)
    run = agent_run(question='I am Zoë "Z" Lund.')
    send(project, *run[:3])
    assert calibrant(command[0], project.place, command[1]).status == 0
    send(project, *run)
    assert b"Lund" not in bytes_kept(project)
