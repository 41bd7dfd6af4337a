import csv
import io
import re

from playwright.sync_api import expect

from calibrant.annotation.requests import requested_rows
from calibrant.ui.judges.model_picker import OWN_SERVER
from tests.support.aligning import fill
from tests.support.browser import PATIENCE, choose, press, settle
from tests.support.builders import QUALITY, VERDICT, add_labels
from tests.support.minilm import needs_minilm
from tests.support.uploading import type_in, upload

pytestmark = needs_minilm

AWKWARD = "$5 and $6 ![x](http://localhost/x.png) <b>"
FIRST_USE = 3 * PATIENCE * 1000
"""For steps at which the server first loads litellm, scikit-learn or the embedding model."""


def twenty_articles(shared_data):
    with (shared_data / "newsroom" / "annotated.csv").open(newline="", encoding="utf-8") as source:
        header, *records = csv.reader(source)
    text = io.StringIO()
    csv.writer(text).writerows([header, *list({record[0]: record for record in records[::2]}.values())[:20]])
    return text.getvalue()


def test_twenty_annotated_rows_go_from_upload_to_analyze_eval(project, server, page, llm, shared_data):
    page.goto(f"{server.url}/data?project=sample")
    upload(page, "annotated.csv", twenty_articles(shared_data))
    press(page, "Import 20 rows")
    expect(page.get_by_text("Imported 20 rows")).to_be_visible()

    press(page, "Align", "link")
    press(page, "Create LLM Eval")
    choose(page, "Provider", OWN_SERVER)
    type_in(page, "Model", "scripted")
    type_in(page, "Address (api_base)", llm.url)
    expect(page.get_by_text(re.compile(r"Expect \d+ calls"))).to_be_visible(timeout=FIRST_USE)
    assert llm.requests == []
    page.get_by_role("button", name="Create", exact=True).click()

    expect(page.get_by_text("Preliminary: all 20 labelled rows")).to_be_visible(timeout=FIRST_USE)
    expect(page.get_by_text("Judge said")).to_be_visible()
    expect(page.get_by_role("cell", name="Pearson")).to_be_visible()
    assert [judge.id for judge in project.judges.all()] == [f"{project.tasks.all()[0].name} (LLM)"]


def test_a_local_eval_is_created_realigned_and_switched(project, server, page):
    task = fill(project, 24, VERDICT.model_copy(update={"name": AWKWARD}))
    add_labels(project, project.tasks.save(QUALITY), "first", [3] * 7)
    page.goto(f"{server.url}/align?project=sample")
    expect(page.get_by_text("7 of the 20 labelled rows")).to_be_visible()
    expect(page.get_by_role("link", name="Upload an annotated CSV")).to_be_visible()
    page.get_by_role("button", name="Create local eval").click()
    expect(page.get_by_text("Preliminary: all 24 labelled rows")).to_be_visible(timeout=FIRST_USE)
    settle(page)
    page.get_by_text(re.compile(r"It fixed \d+ rows")).click()
    expect(page.get_by_text("· Commonest answer").first).to_be_visible()

    fill(project, 9, task)
    project.rows.add((f"new{n}", {"question": "Is it fine?", "answer": f"Unlabelled {n}."}) for n in range(6))
    press(page, "Improve", "tab")
    expect(page.get_by_text("9 new labels")).to_be_visible()
    press(page, "Queue the best")
    expect(page.get_by_role("link", name=re.compile("queued row"))).to_be_visible()
    assert requested_rows(project, draw="targeted")
    page.get_by_role("button", name="Re-align").click()
    expect(page.get_by_text("Version 2 is not in use")).to_be_visible()

    press(page, "Versions", "tab")
    press(page, "Use version 2")
    expect(page.get_by_role("button", name="Roll back to version 1")).to_be_visible()
    assert project.judges.get(f"{AWKWARD} (local)").version.number == 2
    press(page, "Run Eval", "tab")
    expect(page.get_by_text("eval_func_names")).to_be_visible()
