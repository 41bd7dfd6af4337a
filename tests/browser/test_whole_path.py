"""From an annotated file to the verdict, with no code and no YAML."""

import re

from playwright.sync_api import expect

from tests.support.browser import choose, press, settle, type_in
from tests.support.uploading import finish, open_upload_tab, upload

ROWS = 15
LINES = [f'"Article {n},\nat length.",Summary {n}.,{n % 5 + 1},{n % 4 + 1},{1 + n / 4}\n' for n in range(ROWS)]
ANNOTATED = "Article,Summary,Rating 1,Rating 2,Mean rating\n" + "".join(LINES)


def judge(request):
    """Agrees with the people on all rows but the first."""
    n = int(re.search(r"Summary (\d+)", request.row)[1])
    return request.valid(reason=f"Reason {n}.", Rating=n % 5 + 1 if n else 5, Mean_rating=1 + n / 4)


def go_to(page, name):
    page.get_by_test_id("stSidebar").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    settle(page)


def traces(page):
    chart = page.locator(".js-plotly-plot").first
    expect(chart).to_be_visible()
    return chart.evaluate("chart => chart.data.map(trace => trace.type)")


def test_an_annotated_file_goes_to_a_matrix_and_a_scatter_plot(server, page, llm):
    llm.script = judge
    page.goto(server.url)
    page.get_by_label("Project name").fill("news")
    page.get_by_role("button", name="Create project").click()
    page.wait_for_url("**/data?project=news")

    upload(page, "annotated.csv", ANNOTATED)
    expect(page.get_by_role("button", name=f"Import {ROWS} rows and {3 * ROWS} ratings")).to_be_visible()
    press(page, "Rows with one annotation", role="radio")
    finish(page, f"{ROWS} rows and {ROWS} ratings")
    open_upload_tab(page)
    upload(page, "annotated.csv", ANNOTATED)
    press(page, "Rows with one annotation", role="radio")
    choose(page, "Annotation", "Mean rating")
    finish(page, f"{ROWS} ratings")

    go_to(page, "Judges")
    choose(page, "Provider", "Local or other OpenAI-compatible server")
    type_in(page, "Address (api_base)", llm.url)
    type_in(page, "Model", "scripted")
    page.get_by_role("button", name="Add judge").click()
    page.get_by_role("button", name=re.compile(r"\bRun$")).click()
    expect(page.get_by_role("link", name="Compare with people")).to_be_visible()
    assert len(llm.requests) == ROWS
    assert not any("Rating 2" in request.text for request in llm.requests)

    go_to(page, "Agreement")
    expect(page.get_by_text("93%").first).to_be_visible()
    assert "heatmap" in traces(page)
    choose(page, "Task", "Mean rating")
    page.wait_for_function("document.querySelector('.js-plotly-plot')?.data?.every(trace => trace.type != 'heatmap')")
    assert any(kind.startswith("scatter") for kind in traces(page))
