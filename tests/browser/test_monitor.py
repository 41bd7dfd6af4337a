import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from calibrant.models import Layout
from calibrant.monitoring.audits import audit_labels, awaiting_labels
from calibrant.monitoring.cap import standing
from calibrant.monitoring.results import log_result
from tests.support.browser import choose, press, settle, type_in
from tests.support.builders import VERDICT
from tests.support.onlooker import look_as
from tests.support.traffic import AWKWARD, add_judged_logs, deploy, eventually


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def shown_code(page, containing):
    return page.locator("code").filter(has_text=containing).text_content()


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("bash")), reason="the snippets need curl and bash")
def test_the_snippets_work_as_the_page_shows_them(project, llm, server, page, tmp_path):
    columns = ("User's Question", "class", "answer")
    project.settings.save(Layout(columns=columns, inputs=columns[:2], outputs=columns[2:]))
    project.rows.add([("1", dict.fromkeys(columns, AWKWARD))])
    project.tasks.save(VERDICT)
    deploy(project, llm)
    page.goto(f"{server.url}/monitor?project=sample")
    commands = [[sys.executable, "-c", shown_code(page, "Calibrant(project=")]]
    page.get_by_text("My application runs on another machine").click()
    commands.append([sys.executable, "-c", shown_code(page, "Calibrant(url=")])
    page.get_by_text("REST", exact=True).click()
    commands.append(["bash", "-c", shown_code(page, "curl ")])
    page.get_by_role("tab", name="TypeScript").click()
    if shutil.which("node"):
        commands.append(["node", "-e", shown_code(page, "await fetch")])
    settle(page)
    page.get_by_role("button", name="Make a token").click()
    export = shown_code(page, "export CALIBRANT_TOKEN")

    for command in commands:
        shell = ["bash", "-c", f'{export}; export CALIBRANT_QUEUE_DIR=queue; "$@"', "bash"]
        subprocess.run([*shell, *command], check=True, cwd=tmp_path)
    eventually(lambda: project.rows.count("logs") == len(commands))
    logs = list(project.rows.scan("logs"))
    eventually(lambda: all(log_result(project, log.original_id).status == "done" for log in logs))
    assert all(log.cells == logs[0].cells for log in logs) and logs[0].cells["class"].startswith(AWKWARD[:40])

    page.get_by_role("button", name="Revoke").click()
    eventually(lambda: not project.tokens.active("rest"))
    page.get_by_text("Source", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download judge.py").click()
    assert "def evaluate(**columns" in download.value.path().read_text(encoding="utf-8")
    page.get_by_role("button", name="Refresh").click()
    expect(page.get_by_text(f"{len(commands)} judged")).to_be_visible()


def test_an_audit_goes_to_an_annotator_blind_and_corrects_the_rate(project, llm, server, page):
    judge, task = deploy(project, llm), project.tasks.get("verdict")
    add_judged_logs(project, judge, task, ["good", "good", "good", "bad"] * 2, apart=3600)
    look_as(page, project, "ann")
    page.goto(f"{server.url}/monitor?project=sample")
    expect(page.get_by_text('The judge says "bad" for 25% of 8 rows.')).to_be_visible()
    expect(page.get_by_text("sample data")).to_be_visible()

    open_tab(page, "Audits")
    page.get_by_label("Logs", exact=True).and_(page.locator("input")).fill("3")
    page.get_by_role("button", name="Start an audit").click()
    expect(page.get_by_text("Audited logs that still need a label: 3")).to_be_visible()
    open_tab(page, "Logs")
    expect(page.get_by_text("In an audit")).to_have_count(3)
    expect(page.get_by_text(re.compile("Because of row"))).to_have_count(5)

    page.goto(f"{server.url}/annotate?project=sample&annotator=ann")
    for labelled in range(3):
        expect(page.get_by_text(re.compile(r"Reply \d"))).to_be_visible()
        page.keyboard.press("2")
        eventually(lambda labelled=labelled: len(audit_labels(project, task)) > labelled)
    assert not awaiting_labels(project)

    page.goto(f"{server.url}/monitor?project=sample")
    expect(page.get_by_text(re.compile('"bad" for 25% of 8 rows; corrected by 3 audited rows'))).to_be_visible()
    open_tab(page, "Logs")
    choose(page, "Outcome", "bad")
    expect(page.get_by_text(re.compile("Because of row"))).to_have_count(2)
    page.get_by_role("button", name="Confirm").first.click()
    eventually(lambda: any(not rating.blind for rating in project.ratings.history()))

    choose(page, "Period", "Last 7 days")
    page.reload()
    expect(page.get_by_role("combobox", name="Period")).to_have_value("Last 7 days")
    press(page, "Daily cap")
    type_in(page, "Calls a day, where the price is unknown", "7")
    press(page, "Save the cap")
    assert standing(project).calls == 7
