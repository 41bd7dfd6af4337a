import re
import threading

import pytest
from playwright.sync_api import expect

from calibrant.judging.run_list import recent_runs
from calibrant.projects.sealing import sealed_among
from tests.support.browser import choose, press, type_in
from tests.support.builders import add_labels
from tests.support.judging import add_judge, fill, number_of, results, wait_until
from tests.support.onlooker import look_as
from tests.support.scripted_llm import Fail

KEY = "sk-pasted-0123456789abcdef"


@pytest.mark.folder
def test_a_judge_is_added_tested_tried_run_and_deleted(project, llm, server, page):
    [task] = fill(project, 12)
    project.annotators.ensure("ann")
    look_as(page, project, "ann")

    def script(request):
        if KEY not in request.headers["authorization"]:
            return Fail(401)
        return request.valid(reason="$5 and $6 ![x](http://127.0.0.2/x)") if request.schema else None

    llm.script = script
    page.goto(f"{server.url}/judges?project=sample")
    expect(page.get_by_role("textbox", name="Prompt")).to_have_value(re.compile('Task "verdict"'))
    choose(page, "Provider", "Local or other OpenAI-compatible server")
    type_in(page, "Model", "j")
    type_in(page, "Address (api_base)", llm.url)
    press(page, "Test connection")
    expect(page.get_by_text("The key was refused")).to_be_visible()
    type_in(page, "API key", KEY)
    press(page, "Test connection")
    expect(page.get_by_text("j answered in")).to_be_visible()
    press(page, "Add judge")

    press(page, "Try on five rows")
    expect(page.get_by_text("$5 and $6 ![x](http://127.0.0.2/x)")).to_have_count(5)
    seen = next(iter(results(project).values())).row
    add_labels(project, task, "ann", {seen: "good"})
    assert [rating.blind for rating in project.ratings.of_rows([seen]) if rating.role == "label"] == [False]

    press(page, re.compile("Run$"))
    expect(page.get_by_text("7 rows answered, 5 answered before")).to_be_visible()
    assert len(llm.requests) == 2 + 12
    wait_until(lambda: list(project.folder.glob("results/*_results.json")))
    assert not any(KEY.encode() in file.read_bytes() for file in project.folder.glob("calibrant.db*"))

    press(page, "Delete")
    expect(page.get_by_text("with 1 version, 12 answers and 12 stored calls")).to_be_visible()
    press(page, "Delete it")
    expect(page.get_by_role("button", name="Add judge")).to_be_visible()
    assert project.judges.all() == []


def test_a_run_outlives_its_tab_and_resumes_after_the_server_is_killed(project, store, llm, server, new_page):
    fill(project, 20)
    add_judge(project, llm.judge(), extra_headers={"X-Path": "${PATH}"})
    project.judges.distrust()
    seats, release = threading.Semaphore(0), threading.Event()
    llm.script = lambda _: wait_until(lambda: seats.acquire(blocking=False) or release.is_set(), patience=280)
    page = new_page()
    page.goto(address := f"{server.url}/judges?project=sample")
    expect(page.get_by_text("This project came from elsewhere")).to_be_visible()
    press(page, "Allow it")
    press(page, re.compile("Run$"))
    expect(page.get_by_text("0 of 20 rows")).to_have_count(1)
    wait_until(lambda: llm.requests)
    page.close()
    seats.release(6)
    wait_until(lambda: recent_runs(project)[0].report.done == 6)

    server.kill()
    release.set()
    kept = {result.row for result in results(project).values()}
    llm.requests = []
    server.start()
    page = new_page()
    page.goto(address)
    if store == "sqlite":
        expect(page.get_by_text("Interrupted after")).to_be_visible()
        press(page, "Resume")
        expect(page.get_by_text("14 rows answered, 6 answered before")).to_be_visible()
    else:  # a server takes the run over unasked
        expect(page.get_by_text("j: 20 rows answered.")).to_be_visible()
    assert sorted(map(number_of, llm.requests)) == sorted(set(range(1, 21)) - kept)


def test_an_unsaved_prompt_outlasts_other_tabs_and_old_results_do_not_pass_for_its_own(project, llm, server, page):
    fill(project, 12)
    add_judge(project, llm.judge(model="gpt-4o-mini"))
    llm.script = lambda request: request.valid(reason="By the first prompt.")
    page.goto(f"{server.url}/judges?project=sample")
    type_in(page, "Budget, in US dollars", "0.000013")
    press(page, re.compile("Run$"))
    expect(page.get_by_text("The budget of $0.000013 does not cover one call")).to_be_visible()
    press(page, "Resume")
    expect(page.get_by_text("is spent")).to_be_visible()
    type_in(page, "Budget, in US dollars", "1")
    press(page, "Try on five rows")
    expect(page.get_by_text("By the first prompt.")).to_have_count(5)

    prompt = page.get_by_role("textbox", name="Prompt")
    press(page, "Settings", "tab")
    prompt.fill("Be strict.")
    press(page, "Answers", "tab")
    expect(page.get_by_text("Your changes under Settings are kept")).to_be_visible()
    press(page, "Settings", "tab")
    expect(prompt).to_have_value("Be strict.")

    add_judge(project, llm.judge(model="gpt-4o-mini"), prompt="From another window.")
    press(page, "Save changes")
    expect(page.get_by_text("This judge was changed elsewhere")).to_be_visible()
    assert project.judges.get("j").version.spec.prompt == "From another window."
    press(page, "Save changes")
    expect(page.get_by_text("Version 3 is in use")).to_be_visible()
    assert project.judges.get("j").version.spec.prompt == "Be strict."

    press(page, re.compile("^Run$"), "tab")
    expect(page.get_by_text("that run cannot be resumed")).to_be_visible()
    expect(page.get_by_text("By the first prompt.")).to_have_count(0)
    expect(page.get_by_text("Your changes under Settings")).to_have_count(0)
    expect(page.get_by_label("Budget, in US dollars")).to_have_value("1")


def test_one_click_tries_an_edit_whose_draft_outlasts_a_reload(project, llm, server, page):
    [task] = fill(project, 12)
    add_labels(project, task, "ann", ["bad"] * 12)
    add_judge(project, llm.judge())
    llm.script = lambda request: request.valid(verdict="bad", reason="Strictly.") if "strict" in request.text else None
    page.goto(f"{server.url}/judges?project=sample&tab=Workbench")
    prompt = page.get_by_role("textbox", name=re.compile("^Prompt"))

    prompt.fill("Be <i>strict</i>.")
    press(page, "Try on")
    expect(page.get_by_text("Strictly.").first).to_be_visible()
    page.reload()

    expect(prompt).to_have_value("Be <i>strict</i>.")
    expect(page.locator("ins")).to_have_text("Be <i>strict</i>.")
    assert project.judges.get("j").version.number == 1
    assert not sealed_among(project, [number_of(request) for request in llm.requests])
    press(page, "Use this draft")
    assert project.judges.get("j").version.spec.prompt == "Be <i>strict</i>."
