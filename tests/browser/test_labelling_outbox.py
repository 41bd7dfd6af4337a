"""No label is lost to a server that dies, a reload, a second tab, or a task that changes meanwhile."""

import sys
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from calibrant.models.labelling import LabellingPlan
from calibrant.tasks import Choice, Outcome
from tests.support.builders import NOTE, VERDICT, add_rows
from tests.support.labelling import Screen, labels_by

# As in a new container. Streamlit's page then takes the server for another app's, and draws everything afresh.
ON_ANOTHER_MACHINE = """
import runpy
from streamlit.runtime.metrics_util import Installation
Installation.instance().installation_id_v3 = "another"
runpy.run_module("calibrant", run_name="__main__")
"""


def comments(project):
    return {row: handout.comment for row, handout in project.handouts.of(1, range(100)).items() if handout.comment}


def test_typing_goes_on_through_a_restart(project, server, page):
    add_rows(project, 30, answer=lambda n: "A long answer.\n" * 200)
    task = project.tasks.save(VERDICT)
    screen = Screen(page, server, "ada")
    first, row = screen.label("1"), screen.row
    screen.press("Space")
    screen.saved()
    scrolled = screen[".outputs"].evaluate("pane => pane.scrollTop")
    host = page.get_by_test_id("stBidiComponentIsolated").element_handle()

    server.kill()
    screen.press("c", "(", ")", "ArrowLeft")
    expect(screen["#saving"]).to_have_text("Server away · 1 change kept in this browser")
    server.command[:3] = [sys.executable, "-c", ON_ANOTHER_MACHINE]
    typed, back = "", page.locator(".stMain #saving:not([data-state=away])")
    with ThreadPoolExecutor() as pool:
        starting = pool.submit(server.start)
        while not (starting.done() and starting.result() and back.count()):
            page.keyboard.type(words := "it is 2 or 3 stars, ", delay=20)
            typed += words
    page.keyboard.type("no more")
    assert not host.evaluate("host => host.isConnected")
    screen.saved()
    assert (screen.row, comments(project)) == (row, {row: f"({typed}no more)"})
    assert screen[".outputs"].evaluate("pane => pane.scrollTop") == scrolled > 0
    assert labels_by(project, "ada", task) == {first: "good"}

    screen.press("Escape", "u")
    screen.saved()
    assert (screen.row, labels_by(project, "ada", task)) == (first, {})


def test_an_edit_is_stored_however_its_row_is_left(project, server, page):
    add_rows(project, 8)
    verdict, note = project.tasks.save(VERDICT), project.tasks.save(NOTE)
    screen = Screen(page, server, "ada")
    first = screen.label("1", "Enter")
    second = screen.label("1", "t", *"why ", "Escape")
    expect(screen["#saving"]).to_have_text("Not submitted")
    screen.press("Enter")
    page.get_by_role("button", name="Undo").dblclick()
    expect(page.get_by_role("textbox", name="note")).to_have_value("why ")
    assert screen.label("1", "Enter") == second
    screen.saved()
    assert labels_by(project, "ada", verdict) == {first: "good", second: "good"}

    screen.press("ArrowLeft", "2")
    assert screen["#saving"].text_content() != "All saved" or labels_by(project, "ada", verdict)[second] == "bad"
    skipped = screen.label("s") and screen.label("s")
    screen.press("ArrowLeft", "c", *"odd", "Escape", "ArrowRight")
    screen.saved()
    assert (labels_by(project, "ada", verdict)[second], comments(project)) == ("bad", {skipped: "odd"})

    screen.press("ArrowLeft", "t", *"half", "Escape", "ArrowRight")
    page.get_by_role("button", name="1 row not submitted").click()
    assert screen.label("1", "ArrowRight") == skipped
    screen.saved()
    assert labels_by(project, "ada", note)[skipped] == "half"

    screen.press("ArrowLeft", "2")
    page.get_by_role("link", name="Tasks").click()
    expect(page.get_by_role("heading", name="Tasks", exact=True)).to_be_visible()
    assert labels_by(project, "ada", verdict)[skipped] == "bad"
    expect(page.locator("#screen")).to_have_count(0)

    page.get_by_role("link", name="Annotate").click()
    front = screen.label("t", *"later", "Escape", "ArrowLeft")
    assert screen.label("1") == skipped  # an earlier visit's row is fetched first, and no key counts until it shows
    page.on("dialog", lambda dialog: dialog.accept())
    with page.expect_event("close"):
        page.close(run_before_unload=True)
    screen = Screen(page.context.new_page(), server, "ada")
    expect(screen["#saving"]).to_have_text("Not submitted")
    expect(screen["#questions textarea"]).to_have_value("later")
    assert (screen.row, labels_by(project, "ada", verdict)[skipped]) == (front, "good")


def test_labels_given_while_the_server_is_away_arrive_once_it_is_back(project, server, page):
    add_rows(project, 30)
    task = project.tasks.save(VERDICT)
    project.settings.save(LabellingPlan(people_per_row=1))
    screen = Screen(page, server, "ada")
    given = {screen.label("1"): "good"}
    screen.saved()

    failed_pings = []
    page.on("requestfailed", lambda request: "health" in request.url and failed_pings.append(request))
    server.kill()
    given[screen.label("2")] = "bad"
    screen.press("c")
    expect(screen["#saving"]).to_have_text("Server away · 1 change kept in this browser")
    while len(failed_pings) < 7:  # by then Streamlit would have put up its dialog
        page.wait_for_event("requestfailed")
    expect(screen["#comment textarea"]).to_be_focused()
    given[screen.label("Escape", "1")] = "good"
    given |= {screen.label("2"): "bad" for _ in range(26)}
    front = screen.row
    server.start()
    screen.saved()
    assert labels_by(project, "ada", task) == given
    assert screen.row == front

    screen.press("u")
    given.popitem()
    screen.saved()
    assert labels_by(project, "ada", task) == given
    assert len(list(project.ratings.history())) == 30


def test_the_outbox_outlives_its_tabs_and_a_changed_task(project, server, page):
    add_rows(project, 30)
    task = project.tasks.save(VERDICT.model_copy(update={"kind": Choice.of(["good", "bad", "unsure"])}))
    one, two = Screen(page, server, "ada"), Screen(page.context.new_page(), server, "ada")
    server.kill()
    revised, kept, orphaned = one.label("1"), one.label("1"), one.label("3")
    assert two.label("2") == revised
    two.page.close()
    page.goto("about:blank")

    good, bad, unsure = task.kind.outcomes
    changed = Choice(outcomes=(bad, Outcome(id=good.id, name="fine")), retired=(unsure,))
    task = project.tasks.save(task.model_copy(update={"kind": changed, "guidelines": "Decide."}))
    server.start()

    Screen(page, server, "someone else").saved()
    assert list(project.ratings.history()) == []

    screen = Screen(page, server, "ada")
    screen.saved()
    assert labels_by(project, "ada", task) == {revised: "bad", kept: "fine"}
    assert {rating.guidelines_version for rating in project.ratings.history()} == {1}
    expect(screen["#notices"]).to_contain_text('"verdict: unsure" was not stored as a label')
    assert screen.row == orphaned
