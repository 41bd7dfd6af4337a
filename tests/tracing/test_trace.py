import asyncio
import datetime
import inspect
import subprocess
import sys
import textwrap
import warnings
from dataclasses import dataclass

import pytest

from calibrant import Calibrant, trace
from calibrant.monitoring.logs import Intake, collect_queued
from calibrant.monitoring.pending import judge_pending
from calibrant.monitoring.queue import LogQueue
from calibrant.tracing.warn import TraceWarning
from tests.support.browser import free_port
from tests.support.traffic import AWKWARD, EVAL, deploy, eventually, rest_server

pytestmark = pytest.mark.folder


@pytest.fixture(autouse=True)
def fresh_start(monkeypatch, tmp_path):
    monkeypatch.setattr(Calibrant, "latest", None)
    monkeypatch.setattr("calibrant.tracing.warn._given", set())
    monkeypatch.setenv("CALIBRANT_QUEUE_DIR", str(tmp_path / "queue"))


@pytest.fixture
def local(project, llm):
    deploy(project, llm)
    client = Calibrant(project=project.folder)
    yield client
    client.flush()


def logged(project):
    collect_queued(project)
    return [row.cells for row in project.rows.scan("logs")]


def script(connect, evals=(EVAL,), then=""):
    """Runs a program that makes one traced call and ends. Returns its standard error."""
    program = f"""
        import os, sys
        from calibrant import Calibrant, trace
        Calibrant({connect})
        respond = trace(eval_func_names={list(evals)!r})(lambda question: question.upper())
        assert respond("why?") == "WHY?"
        assert not {{"streamlit", "litellm"}} & set(sys.modules)
        {then}
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(program)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_functions_and_methods_log_their_arguments_by_name(project, llm, local):
    traced = trace(eval_func_names=[EVAL])

    @traced
    def plain(question, tone="dry", **more):
        return AWKWARD

    class Bot:
        @trace(eval_func_names=EVAL, columns={"text": "question", "private": None})
        async def reply(self, text, private):
            return "async"

        @traced
        @classmethod
        def of_class(cls, question):
            return "class"

    assert plain("a", user=7) == AWKWARD and plain.__name__ == "plain"
    assert inspect.iscoroutinefunction(Bot.reply) and asyncio.run(Bot().reply("b", "mine")) == "async"
    assert Bot.of_class(question="c") == "class"
    assert llm.requests == []
    assert logged(project) == [
        {"question": "a", "tone": "dry", "user": 7, "answer": AWKWARD},
        {"question": "b", "answer": "async"},
        {"question": "c", "answer": "class"},
    ]
    assert judge_pending(project).judged == 3


def test_arguments_are_logged_as_they_came_in_and_without_secrets(project, local):
    @dataclass
    class Config:
        day: datetime.date
        api_key: str

    @trace
    def respond(question, stream, config, openai_api_key, odd):
        question.append("later")
        return sum(stream)

    loop = [float("nan"), "\ud800"]
    loop.append(loop)
    assert respond(["first"], iter([1, 2]), Config(datetime.date(2025, 1, 2), "sk-1"), "sk-2", loop) == 3
    assert logged(project) == [
        {
            "question": ["first"],
            "stream": "<list_iterator>",
            "config": {"day": "2025-01-02", "api_key": "<secret>"},
            "odd": ["nan", "?", "<list>"],
            "answer": 3,
        }
    ]


def test_the_functions_own_error_passes_through_and_logs_nothing(project, local):
    with pytest.raises(ZeroDivisionError):
        trace(lambda question: 1 / 0)("a")
    assert logged(project) == []


def test_a_sample_rate_logs_that_share_of_calls(project, local):
    for rate in (0, 0.25):
        respond = trace(sample_rate=rate)(lambda question: "a")
        assert [respond(rate) for _ in range(400)] == ["a"] * 400
    assert 45 < len(logs := logged(project)) < 160 and {log["question"] for log in logs} == {0.25}
    with pytest.raises(ValueError, match="from 0 to 1"):
        trace(sample_rate=10)


def test_trouble_with_logging_warns_and_never_fails_the_function(tmp_path, caplog):
    respond = trace(lambda question: "fine")
    with pytest.warns(TraceWarning, match=r"Calibrant\(project="):
        assert respond("a") == "fine"
    Calibrant(project=tmp_path / "mistyped")
    with warnings.catch_warnings(action="error"):
        assert respond("a") == respond("b") == "fine"
    assert caplog.text.count("there is no project") == 1 and not (tmp_path / "mistyped").exists()
    with pytest.warns(TraceWarning, match="whole answer"):
        assert list(trace(lambda question: iter("ab"))("a")) == ["a", "b"]


def test_a_log_that_does_not_fit_is_kept_aside_with_the_cause(project, local):
    with pytest.warns(TraceWarning, match='lacks the input "question"'):
        trace(eval_func_names=[EVAL])(lambda query: "a")("b")
        local.flush(60)
    assert logged(project) == []
    count, cause = LogQueue.of_project(project.folder).refused()
    assert count == 1 and '"query"' in cause


def test_a_short_script_is_warned_of_a_misspelt_eval_and_keeps_its_log(project, llm):
    deploy(project, llm)
    assert f'Did you mean "{EVAL}"' in script(f"project={str(project.folder)!r}", [EVAL, "Coverage - Continous (LLM)"])
    assert judge_pending(project).judged == 1


def test_logs_outlast_a_dead_server_and_a_killed_program(project, llm):
    deploy(project, llm)
    port, token = free_port(), project.tokens.create("rest", "")
    connect = f"url='http://127.0.0.1:{port}', project='sample', api_key={token!r}"
    assert "is not taking logs" in script(connect)
    script(connect, then="os._exit(0)")
    with rest_server(project.place.parent, port):
        said = script(connect.replace(token, "cal_wrong"))
        assert "token" in said and "cal_wrong" not in said and logged(project) == []
        assert f'Did you mean "{EVAL}"' in script(
            connect, [EVAL, "coverage" + EVAL[8:]], then="Calibrant.latest.flush(60)"
        )
    assert judge_pending(project).judged == 4


def test_a_running_program_sends_its_logs_when_the_server_returns(project, llm, tmp_path):
    deploy(project, llm)
    port, token = free_port(), project.tokens.create("rest", "")
    client = Calibrant(url=f"http://127.0.0.1:{port}/", project="sample", api_key=token)
    respond = trace(eval_func_names=[EVAL])(lambda **inputs: "a")
    with pytest.warns(TraceWarning) as given:
        respond(query="does not fit")
        respond(question="fits")
        assert not client.flush(60)
        assert not any(token in file.read_text() for file in (tmp_path / "queue").rglob("*.json"))
        with rest_server(project.place.parent, port):
            assert eventually(lambda: logged(project)) == [{"question": "fits", "answer": "a"}]
            assert client.flush(60)
    assert 'lacks the input "question"' in str(given[-1].message)


def test_waiting_logs_go_in_batches_that_a_strict_proxy_and_a_damaged_file_cannot_block(project, llm, monkeypatch):
    deploy(project, llm)
    port, sizes, store = free_port(), [], Intake.store
    monkeypatch.setattr(Intake, "store", lambda self, logs: sizes.append(len(logs)) or store(self, logs))
    monkeypatch.setattr("calibrant.server.rest.MOST_LOGS", 40)
    client = Calibrant(url=f"http://127.0.0.1:{port}", project="sample", api_key=project.tokens.create("rest", ""))
    with pytest.warns(TraceWarning):
        client._destination.queue.put(b'{"output": \n')
        for number in range(59):
            client.queue_log({"question": number}, "a", [EVAL])
        with rest_server(project.place.parent, port):
            eventually(client.flush)
    assert sizes == [29, 30] and [log["question"] for log in logged(project)] == list(range(59))
    assert client._destination.queue.refused()[0] == 1


def test_the_import_loads_nothing_heavy():
    program = "import sys; from calibrant import Calibrant, trace; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert not loaded & {"streamlit", "litellm", "polars", "sqlalchemy", "numpy"}
