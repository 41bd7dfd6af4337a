import time
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from calibrant.errors import InputError
from calibrant.server.access import OWNER_DAYS, Access
from calibrant.server.deployment import Deployment, parse_public_url
from calibrant.server.guard import Guard
from calibrant.server.workspace import Workspace

PAGE = {"accept": "text/html"}


async def stream(websocket):
    await websocket.accept()
    await websocket.send_text("open")


@pytest.fixture
def serve(project):
    """The guard in front of an app that echoes its path. Nothing here opens a socket."""

    def serve(host="127.0.0.1", public_url=None, peer="127.0.0.1"):
        deployment = Deployment(Workspace(project.place.parent), host, 8501, public_url)
        routes = [WebSocketRoute("/ws", stream), Route("/{any:path}", lambda r: PlainTextResponse(r.url.path))]
        app = Starlette(routes=routes, middleware=[Middleware(Guard, deployment=deployment)])
        return TestClient(app, base_url=public_url or "http://127.0.0.1:8501", client=(peer, 1)), Access(deployment)

    return serve


def path_of(link):
    return "{0.path}?{0.query}".format(urlsplit(link))


@pytest.mark.parametrize("host", ["127.0.0.1:8501", "localhost:8501", "[::1]:8501"])
def test_loopback_needs_no_sign_in(serve, host):
    client, _ = serve()
    response = client.get("/data", headers={"host": host, "origin": f"http://{host}"})
    assert response.text == "/data"
    assert "default-src 'self'" in response.headers["content-security-policy"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "rebound.example"}, 400),
        ({"host": "localhost.example"}, 400),
        ({"host": "[broken"}, 400),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://127.0.0.1:9999"}, 403),
        ({"origin": "null"}, 403),
        ({"x-forwarded-for": "192.0.2.1"}, 403),
        ({"forwarded": "for=192.0.2.1"}, 403),
    ],
)
@pytest.mark.parametrize("path", ["/", "/api/projects/sample/logs"])
@pytest.mark.folder
def test_foreign_hosts_origins_and_proxies_are_refused(serve, headers, status, path):
    client, _ = serve()
    assert client.get(path, headers=headers).status_code == status
    with pytest.raises(WebSocketDisconnect), client.websocket_connect("ws://127.0.0.1:8501/ws", headers=headers):
        pass


def test_another_machine_is_refused_however_the_app_was_started(serve):
    client, _ = serve(peer="192.0.2.1")
    assert client.get("/").status_code == 403


@pytest.mark.parametrize("options", [{"host": "0.0.0.0"}, {"public_url": "https://labels.example"}])
def test_a_shared_server_needs_the_owner_link(serve, options):
    client, access = serve(**options)
    assert client.get("/data").status_code == 401
    assert client.get("/signin?token=wrong").status_code == 401
    assert client.get(access.owner_path("/team")).text == "/team"
    assert client.get("/data", headers={"x-forwarded-for": "192.0.2.1"}).text == "/data"


def test_the_owner_link_outlasts_a_restart_but_not_its_term(serve, monkeypatch):
    client, access = serve(host="0.0.0.0")
    link = access.owner_path()
    assert serve(host="0.0.0.0")[0].get(link).status_code == 200
    later = SimpleNamespace(time=lambda: time.time() + OWNER_DAYS * 86400 + 1)
    monkeypatch.setattr("calibrant.server.access.time", later)
    assert client.get(link).status_code == 401


def test_sign_in_leads_only_to_this_server(serve):
    client, access = serve(host="0.0.0.0")
    response = client.get(access.owner_path("//other.example"), follow_redirects=False)
    assert response.headers["location"] == "/other.example"


def test_an_invite_turns_sign_in_on_and_revoking_it_does_not_turn_it_off(serve, project):
    client, access = serve()
    link = access.invite(project, "ann")
    assert client.get("/").status_code == 401
    assert client.get(path_of(link), headers=PAGE).text == "/annotate"
    assert client.get("/agreement", headers=PAGE).text == "/annotate"
    project.tokens.revoke(project.tokens.active("invite")[0])
    assert client.get("/annotate").status_code == 401


@pytest.mark.folder
def test_a_new_invite_replaces_the_old_and_no_token_is_on_disk(serve, project):
    client, access = serve()
    links = [access.invite(project, "ann"), access.invite(project, "Ann"), access.owner_path()]
    assert [client.get(path_of(link)).status_code for link in links] == [401, 200, 200]
    files = [file for file in project.folder.parent.rglob("*") if file.is_file()]
    stored = b"".join(file.name.encode() + file.read_bytes() for file in files)
    assert not any(link.split("token=")[1].encode() in stored for link in links)


def test_the_owner_stays_the_owner_on_opening_an_invite(serve, project):
    client, access = serve(host="0.0.0.0")
    client.get(access.owner_path())
    assert "lets &lt;b&gt; label in sample" in client.get(path_of(access.invite(project, "<b>")), headers=PAGE).text
    assert client.get("/team", headers=PAGE).text == "/team"


def test_a_person_keeps_an_invite_for_each_project(serve, project):
    client, access = serve()
    other, _ = access.workspace.create("zoo, 2"), access.workspace.create("private")
    for each, name in [(project, "ann"), (other, "Ann B")]:
        client.get(path_of(access.invite(each, name)), headers=PAGE)

    def seat(wanted):
        who = access.visitor(dict(client.cookies), wanted)
        return who and (who.owner, who.project, who.name, who.projects)

    assert seat("sample") == (False, "sample", "ann", ("sample", "zoo, 2"))
    assert seat("zoo, 2")[1:3] == ("zoo, 2", "Ann B")
    assert seat("private")[1] != "private"
    project.tokens.revoke(project.tokens.active("invite")[0])
    assert client.get("/annotate?project=sample", headers=PAGE).status_code == 401
    assert seat(None) == (False, "zoo, 2", "Ann B", ("zoo, 2",))


def test_an_invite_in_the_owners_cookie_still_opens_its_project_and_no_more(serve, project):
    _, access = serve()
    secret = access.invite(project, "ann").split("token=")[1]
    assert access.visitor({access.cookie: f"{secret}.sample"}).name == "ann"
    assert access.visitor({access.cookie: f"{secret}."}) is None


def test_a_project_moved_here_with_invites_turns_sign_in_on(serve, project):
    project.tokens.create("invite", "ann")
    client, access = serve()
    access.notice_invites()
    assert client.get("/").status_code == 401


def test_a_public_url_is_spelt_as_browsers_send_it():
    assert parse_public_url("https://Labels.example:443/") == "https://labels.example"
    for wrong in ("labels.example", "https://labels.example/path", "https://labels.example:port"):
        with pytest.raises(InputError, match="no address to serve at"):
            parse_public_url(wrong)
