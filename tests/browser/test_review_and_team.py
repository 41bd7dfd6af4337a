import re

from playwright.sync_api import expect

from calibrant.annotation.review import send_to_review
from calibrant.models.labelling import LabellingPlan
from tests.support.browser import choose, press, settle
from tests.support.builders import NOTE, VERDICT, add_answers, add_labels, add_rows
from tests.support.folders import records_in
from tests.support.labelling import Screen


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

    page.get_by_text("Settled 3").click()
    press(page, "Next")
    settle_as("bad")
    expect(page.get_by_text("Row r2: settled as")).to_be_visible()
    press(page, "Take back")
    expect(page.get_by_text("Row r2: the decision was taken back.")).to_be_visible()
    expect(page.get_by_text("Answer 2.")).to_be_visible()
    assert project.referrals.settled(task.id).keys() == {1, 3}
    press(page, "Undo")
    expect(page.get_by_text("Settled 3")).to_be_visible()

    page.get_by_role("link", name="Team").click()
    expect(page.get_by_test_id("stPlotlyChart")).to_contain_text("$a$ & b")
    page.get_by_text("All overlap on a share").click()
    expect(page.get_by_text("needs 30 shared rows for each person, who would have 8")).to_be_visible()
    assert project.settings.get(LabellingPlan) == LabellingPlan()
    page.get_by_role("button", name="Use this plan").click()
    expect(page.get_by_text("This plan is in use.")).to_be_visible()
    assert project.settings.get(LabellingPlan) == LabellingPlan(people_per_row=1, overlap=0.2)

    page.get_by_role("button", name="Delete someone's labels").click()
    choose(page, "Whose", "b")
    expect(page.get_by_role("dialog")).to_contain_text("This deletes 4 labels, 0 decisions")
    assert project.annotators.find("b")
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text("No two people have labelled the same row yet")).to_be_visible()
    assert project.annotators.find("b") is None


def test_no_page_takes_a_visitor_for_whoever_labelled_last(project, server, page):
    add_rows(project, 3)
    task = project.tasks.save(NOTE)
    add_labels(project, task, "b", ["One.", "Two.", "Three."])
    add_answers(project, task, "j", ["The judge's text."] * 3)
    send_to_review(project, task, [1])
    Screen(page, server, "ann")
    press(page, "Review", "link")
    expect(page.get_by_role("button", name="Start reviewing")).to_be_visible()

    page.goto(f"{server.url}/agreement?project=sample")
    page.get_by_text("List the rows").click()
    expect(page.get_by_text("Who is looking?")).to_be_visible()
    expect(page.get_by_text("The judge's text.")).to_have_count(0)
    assert records_in(project)["exposures"] == []
    page.get_by_role("button", name="ann", exact=True).click()
    expect(page.get_by_text("The judge's text.", exact=True)).to_have_count(3)
    assert {rater for _, _, rater, *_ in records_in(project)["exposures"]} == {project.annotators.find("ann").rater}

    page.goto(f"{server.url}/review?project=sample")
    expect(page.get_by_text("Decisions are stored under the name ann.")).to_be_visible()
