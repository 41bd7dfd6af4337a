import pytest
from playwright.sync_api import expect

from calibrant.store import Project
from tests.support.browser import choose, settle
from tests.support.builders import add_rows


@pytest.mark.folder
def test_a_project_is_created_switched_to_and_deleted(tmp_path, server, page):
    page.goto(server.url)
    page.get_by_label("Project name").fill("../outside")
    page.get_by_role("button", name="Create project").click()
    expect(page.get_by_text("do as a folder's name")).to_be_visible()

    page.get_by_label("Project name").fill("first one")
    page.get_by_role("button", name="Create project").click()
    page.wait_for_url("**/data?project=first+one")

    add_rows(Project.create(tmp_path / "projects" / "second"), 3)
    page.get_by_role("link", name="Home").click()
    expect(page.get_by_role("button", name="Upload rows")).to_be_visible()
    settle(page)
    choose(page, "Project", "second")
    expect(page.get_by_role("button", name="Read rows")).to_be_visible()
    assert page.url.endswith("?project=second")

    Project.open(tmp_path / "projects" / "second").rows.add([("log", {})], "logs")
    page.get_by_role("button", name="Delete project").click()
    expect(page.get_by_role("dialog")).to_contain_text("3 rows")
    expect(page.get_by_role("dialog")).to_contain_text("1 logged call")
    page.get_by_role("button", name="Delete it").click()
    expect(page.get_by_role("heading", name="first one")).to_be_visible()
    assert not (tmp_path / "projects" / "second").exists()

    (damaged := tmp_path / "projects" / "damaged").mkdir()
    (damaged / "calibrant_export.json").write_text("{")
    page.goto(f"{server.url}/?project=damaged")
    expect(page.get_by_text("It is not valid JSON")).to_be_visible()
    page.get_by_role("button", name="Delete project").click()
    page.get_by_role("button", name="Delete it").click()
    expect(page.get_by_role("heading", name="first one")).to_be_visible()
    assert not damaged.exists()
