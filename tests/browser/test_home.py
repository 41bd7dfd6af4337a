import pytest
from playwright.sync_api import expect

from calibrant.store import Project
from tests.support.browser import choose, settle
from tests.support.builders import VERDICT, add_answers, add_labels, add_rows
from tests.support.frames import RIGHT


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


def test_plotly_is_loaded_while_home_is_read_and_not_again_for_a_chart(project, server, page):
    add_rows(project, 20)
    task = project.tasks.save(VERDICT)
    add_labels(project, task, "ann", RIGHT[:20])
    add_answers(project, task, "judge", RIGHT[:20])
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    with page.expect_request_finished(lambda request: "PlotlyChart" in request.url):
        page.goto(f"{server.url}/?project=sample")

    page.get_by_test_id("stSidebar").get_by_role("link", name="Agreement").click()
    expect(page.locator(".main-svg").first).to_be_visible()
    assert sum("PlotlyChart" in url for url in asked) == 1
