import httpx
import pytest
from playwright.sync_api import expect

from calibrant.store import Project
from tests.support.browser import Server, settle
from tests.support.builders import VERDICT, add_rows


@pytest.fixture(autouse=True)
def rows(project):
    add_rows(project, 5)
    project.tasks.save(VERDICT)


def invite(page, url, name):
    page.goto(f"{url}/team?project=sample")
    page.get_by_label("Name of the person to invite").fill(name)
    page.get_by_role("button", name="Make invite link").click()
    return page.locator("code", has_text="/signin?").inner_text()


def test_an_invited_annotator_reaches_only_their_own_screen_until_revoked(project, place, browser, new_page):
    Project.create(place / "other").close()
    owner, guest = new_page(), new_page()
    server = Server(place)
    server.command += ["--public-url", server.url]
    with server:
        assert owner.goto(f"{server.url}/data?project=sample").status == 401
        owner.goto(server.url + server.owner_path)
        guest.goto(invite(owner, server.url, "ann"))
        expect(guest.get_by_text("Question", exact=False).first).to_be_visible()
        assert "token" not in guest.url

        for path in ("/", "/agreement?project=sample", "/annotate?project=other&annotator=somebody"):
            guest.goto(server.url + path)
            expect(guest.get_by_role("radio", name="good")).to_be_visible()
            expect(guest.get_by_test_id("stSidebar")).to_have_count(0)
        guest.get_by_role("radio", name="good").click()
        expect(guest.get_by_text("All saved")).to_be_visible()
        assert [person.name for person in project.annotators.all()] == ["ann"]

        owner.get_by_role("button", name="Revoke").click()
        settle(owner)
        guest.get_by_role("radio", name="bad").click()
        expect(guest.get_by_role("heading", name="Sign in")).to_be_visible()
        assert len(list(project.ratings.history())) == 1
        assert guest.reload().status == 401


def test_the_first_invite_on_loopback_locks_out_everyone_but_its_maker(server, page):
    with page.expect_response(lambda response: "/signin" in response.url):
        invite(page, server.url, "ann")
    assert httpx.get(server.url, trust_env=False).status_code == 401
    server.kill()
    server.start()
    page.goto(f"{server.url}/team?project=sample")
    expect(page.get_by_role("button", name="Revoke")).to_be_visible()
