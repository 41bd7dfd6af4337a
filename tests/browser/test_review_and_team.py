import re

from playwright.sync_api import expect

from calibrant.models.labelling import Plan
from tests.support.browser import choose, settle
from tests.support.builders import VERDICT, add_answers, add_labels, add_rows


def test_an_owner_settles_rows_and_runs_the_team(project, server, page):
    add_rows(project, 40)
    task = project.tasks.save(VERDICT)
    add_labels(project, task, "$a$", ["good", "good", "good", "good"], reason="![x](http://example.test/x.png)")
    add_labels(project, task, "b", ["bad", "bad", "good", "good"])
    add_answers(project, task, "j", ["good", "good", "bad", "good"], reason="The judge's reason.")

    def settle_as(answer):
        page.get_by_test_id("stButtonGroup").get_by_text(answer, exact=True).click()
        settle(page)
        page.get_by_role("button", name=re.compile("Settle$")).click()

    page.goto(f"{server.url}/review?project=sample")
    expect(page.get_by_text("Ties 2")).to_be_visible()
    page.get_by_label("Your name").fill("owner")
    page.get_by_role("button", name="Start reviewing").click()
    expect(page.get_by_text("Answer 1.")).to_be_visible()
    expect(page.get_by_text("$a$: good")).to_be_visible()
    expect(page.get_by_text("The judge's reason.")).to_have_count(0)
    settle_as("bad")
    expect(page.get_by_text("Answer 2.")).to_be_visible()
    page.get_by_text("Show the judges' answers").click()
    expect(page.get_by_text("The judge's reason.")).to_be_visible()
    settle_as("good")
    expect(page.get_by_text("No row lacks a majority.")).to_be_visible()
    page.get_by_text("Judge disagrees 1").click()
    expect(page.get_by_text("j: bad")).to_be_visible()
    settle_as("good")
    expect(page.get_by_text("Settled 3")).to_be_visible()
    decisions = [(r.row, task.decode(r.value), r.blind) for r in project.ratings.history() if r.role == "adjudication"]
    assert decisions == [(1, "bad", True), (2, "good", False), (3, "good", False)]

    page.get_by_role("link", name="Team").click()
    expect(page.get_by_test_id("stPlotlyChart")).to_contain_text("$a$ & b")
    page.get_by_text("All overlap on a share").click()
    expect(page.get_by_text("needs 30 shared rows for each person, who would have 8")).to_be_visible()
    assert project.settings.get(Plan) == Plan()
    page.get_by_role("button", name="Use this plan").click()
    expect(page.get_by_text("This plan is in use.")).to_be_visible()
    assert project.settings.get(Plan) == Plan(people_per_row=1, overlap=0.2)

    page.get_by_role("button", name="Delete someone's labels").click()
    choose(page, "Whose", "b")
    expect(page.get_by_role("dialog")).to_contain_text("This deletes 4 labels, 0 decisions")
    assert project.annotators.find("b")
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text("No two people have labelled the same row yet")).to_be_visible()
    assert project.annotators.find("b") is None
