from threading import Event, current_thread

import httpx
import pytest

from calibrant.errors import ConnectionLost
from calibrant.monitoring.results import log_result
from calibrant.server import loop
from calibrant.server.loop import background
from calibrant.server.workspace import Workspace
from calibrant.store.vectors import Vectors
from tests.support.browser import Server, free_port
from tests.support.scripted_llm import Fail
from tests.support.traffic import add_logs, deploy, eventually, log_body


def test_logs_are_judged_once_the_endpoint_is_back(project, llm):
    deploy(project, llm)
    llm.script = lambda request: Fail(401, "Incorrect API key")
    (log,) = add_logs(project, "An answer.")
    with background(Workspace(project.place.parent)):
        assert "key was refused" in eventually(lambda: log_result(project, log).note)
        assert log_result(project, log).status == "pending"
        llm.script = lambda request: None
        eventually(lambda: log_result(project, log).status == "done")


@pytest.mark.folder
def test_work_that_found_the_database_away_at_its_start_is_started_again(project, monkeypatch):
    struck, attended, real = Event(), Event(), Vectors.shelf

    def away_once(vectors):
        if current_thread().name != "calibrant-build" or struck.is_set():
            return real(vectors)
        struck.set()
        raise ConnectionLost("It is away.")

    monkeypatch.setattr(loop, "TICK", 0.02)
    monkeypatch.setattr(loop, "build_due", lambda *_: attended.set())
    monkeypatch.setattr(Vectors, "shelf", away_once)
    with background(Workspace(project.place.parent)):
        assert attended.wait(60) and struck.is_set()


@pytest.mark.folder
def test_a_stuck_judge_and_a_broken_project_hold_up_no_other(project, llm):
    (project.place.parent / "broken").mkdir()
    (project.place.parent / "broken" / "calibrant.db").write_text("not a database" * 100)
    release = Event()
    deploy(project, llm, "slow", model="slow")
    deploy(project, llm, "dead", api_base=f"http://127.0.0.1:{free_port()}/v1")
    deploy(project, llm, "quick")
    llm.script = lambda request: request.valid() if request.body["model"] != "slow" or release.wait(90) else None
    (log,) = add_logs(project, "An answer.", evals=["slow", "dead", "quick"])
    with background(Workspace(project.place.parent)):
        assert [score.name for score in eventually(lambda: log_result(project, log).scores)] == ["quick"]
        assert "dead: Cannot reach" in eventually(lambda: log_result(project, log).note)
        release.set()


@pytest.mark.folder
def test_the_exit_waits_for_a_call_in_flight_and_a_second_signal_gives_it_up(project, llm):
    deploy(project, llm)
    release = Event()
    llm.script = lambda request: request.valid() if release.wait(90) else None
    (log,) = add_logs(project, "An answer.")
    with Server(project.place.parent) as server:
        eventually(lambda: llm.requests)
        server.process.terminate()
        eventually(lambda: "calls in flight" in server.log)
        server.process.terminate()
        assert (server.process.wait(60), log_result(project, log).status) == (0, "pending")
        server.start()
        eventually(lambda: len(llm.requests) == 2)
        server.process.terminate()
        eventually(lambda: server.log.count("calls in flight") == 2)
        release.set()
        assert (server.process.wait(60), log_result(project, log).status) == (0, "done")


@pytest.mark.folder
def test_an_accepted_log_is_judged_after_a_kill(project, llm):
    deploy(project, llm)
    killed = Event()
    llm.script = lambda request: request.valid() if killed.wait(90) else None
    headers = {"Authorization": f"Bearer {project.tokens.create('rest', '')}"}
    with Server(project.place.parent) as server:
        logs = f"{server.url}/api/projects/sample/logs"
        log = httpx.post(logs, json=log_body(), headers=headers, timeout=60).json()["id"]
        server.kill()
        killed.set()
        server.start()
        eventually(lambda: httpx.get(f"{logs}/{log}", headers=headers, timeout=60).json()["status"] == "done")
