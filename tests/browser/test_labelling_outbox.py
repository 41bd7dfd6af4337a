"""No label is lost to a server that dies, a reload, a second tab, or a task that changes meanwhile."""

from playwright.sync_api import expect

from calibrant.tasks import Choice, Outcome
from tests.support.builders import VERDICT, add_rows
from tests.support.labelling import Screen, labels_by


def test_labels_given_while_the_server_is_away_arrive_once_it_is_back(project, server, page):
    add_rows(project, 30)
    task = project.tasks.save(VERDICT)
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
    front = screen.row
    server.start()
    screen.saved()
    assert labels_by(project, "ada", task) == given
    assert screen.row == front

    screen.press("u")
    given.popitem()
    screen.saved()
    assert labels_by(project, "ada", task) == given
    assert len(list(project.ratings.history())) == 4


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
