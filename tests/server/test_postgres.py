"""A database in place of a folder: for servers, commands and Python."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.testclient import TestClient

from calibrant import MetaEvaluator
from calibrant.errors import ConnectionLost, InputError, NotFoundError
from calibrant.server.access import Access
from calibrant.server.deployment import Deployment
from calibrant.server.guard import Guard
from calibrant.server.workspace import Workspace
from calibrant.store.tokens import Tokens
from tests.support.browser import free_port
from tests.support.command import calibrant

PUBLIC = "https://labels.example.org"
SECRET = "hunter2-7741"


def started(place, public_url=None):
    """A client of a server's guard, with no socket, and that server's `Access`."""
    deployment = Deployment(Workspace(place), "127.0.0.1", 8501, public_url)
    (access := Access(deployment)).notice_invites()
    routes = [Route("/{any:path}", lambda request: PlainTextResponse(request.url.path))]
    app = Starlette(routes=routes, middleware=[Middleware(Guard, deployment=deployment)])
    return TestClient(app, base_url=deployment.url, client=("127.0.0.1", 1)), access


def test_servers_see_each_other_s_projects_come_and_go(database):
    one, other = Workspace(database), Workspace(database)
    first = one.create("Résumés (2026)").about.uid
    assert other.open("Résumés (2026)").about.uid == first
    one.delete("Résumés (2026)")
    assert other.names() == []
    second = one.create("Résumés (2026)").about.uid
    assert other.open("Résumés (2026)").about.uid == second != first
    with pytest.raises(NotFoundError, match="no project in"):
        Workspace(database / "missing")


def test_a_link_and_its_cookie_work_on_every_server(database, project):
    (one, access), (other, _) = started(database, PUBLIC), started(replace(database, options="keepalives=1"), PUBLIC)
    assert other.get(access.owner_path("/data")).text == "/data"
    one.cookies = other.cookies
    assert one.get("/team").text == "/team"


def test_once_a_server_is_shared_nobody_is_the_owner_of_another_unasked(database, project):
    local, _ = started(database)
    assert local.get("/data").status_code == 200
    _, of_one_project = started(project.place, PUBLIC)
    assert local.get("/data").status_code == 401
    assert local.get(of_one_project.owner_path()).status_code == 401


def test_an_invite_is_not_called_ended_while_the_database_is_away(database, project, monkeypatch):
    client, access = started(database, PUBLIC)
    assert client.get("/signin?" + urlsplit(access.invite(project, "ann")).query).text == "/annotate"

    def away(*_):
        raise ConnectionLost(f"{database} cannot be reached.")

    monkeypatch.setattr(Tokens, "check", away)
    refused = client.get("/annotate")
    assert refused.status_code == 503 and database.server not in refused.text


def test_commands_and_python_write_only_the_files_that_are_named(database, llm, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    given = {
        "task.yaml": "response_columns: [answer]\ntask_schemas:\n  ok: [good, bad]\n",
        "rows.csv": "id,answer\n1,One\n2,Two\n3,Three\n",
        "labels.csv": "id,ok\n1,good\n2,bad\n",
        "judges.yaml": f"judges:\n- {{id: j, llm_client: openai, model: m, api_base: '{llm.url}', prompt: Rate}}",
    }
    for name, text in given.items():
        Path(name).write_text(text)
    url = str(database / "my project")
    for command in (
        ["init", url, "--task", "task.yaml", "--data", "rows.csv"],
        ["import", url, "labels.csv", "--annotator", "ann"],
        ["run", url, "--judges", "judges.yaml"],
        ["score", url, "--report", "scores.csv"],
        ["delete-rows", url, "3"],
        ["export", url, "out"],
    ):
        assert (done := calibrant(*command)).status == 0, done.err
    assert "use `calibrant copy`" in calibrant("export", url, str(database / "other")).err
    assert "already a project" in calibrant("init", url, "--data", "rows.csv").err

    evaluator = MetaEvaluator(Path(url), load=True)  # a Path makes one slash of the two
    assert evaluator.status() == MetaEvaluator("out", load=True).status()
    assert evaluator.status()["judges"] == {"j": {"answered": 2, "failed": 0}}
    evaluator.score_report.save("report.json")
    evaluator.save_state()
    assert "export(folder)" in caplog.text
    with pytest.raises(InputError, match="has no folder"):
        _ = evaluator.paths
    evaluator.close()
    assert {path.name for path in tmp_path.iterdir()} == {*given, "scores.csv", "report.json", "out"}


@pytest.mark.parametrize(
    "command",
    ["status URL/p", "serve URL", "demo URL", "export p URL", "status p URL", "init p --data=URL", "redact URL/p text"],
)
def test_a_password_in_a_url_is_refused_unseen_wherever_it_stands(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = calibrant(*command.replace("URL", f"postgresql://ann:{SECRET}@127.0.0.1:{free_port()}/db").split())
    assert done.status == 1 and "PGPASSWORD" in done.err and SECRET not in done.out + done.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["serve {}", "status {}/p"])
def test_a_database_that_is_out_of_reach_is_named_with_a_remedy(database, command, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", SECRET)
    absent = replace(database, server=f"ann@127.0.0.1:{free_port()}")
    done = calibrant(*command.format(absent).split())
    assert done.status == 1 and "PostgreSQL is running" in done.err and SECRET not in done.err
