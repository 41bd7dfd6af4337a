import csv
import re
from pathlib import Path

from playwright.sync_api import expect

from calibrant.annotation.review import settle as settle_row
from calibrant.models import LlmSpec
from calibrant.report.comparing import score_project
from calibrant.store import Project
from calibrant.store.erasure import Spent
from calibrant.tasks import Choice, Scale, Task
from calibrant.ui.agreement.tabs import BEHIND, MANY_RATINGS
from calibrant.ui.labelling.reading import CARDS_TO_A_PAGE
from tests.support.browser import choose, press, settle, type_in
from tests.support.builders import FLAWS, NOTE, add_answers, add_labels, add_rows
from tests.support.frames import RIGHT, wrong_on
from tests.support.onlooker import look_as

ODD = {"good": "<b>$5 and $6</b>", "bad": "![x](http://example.invalid/x.png)"}
JUDGE = "</script><i>j</i>"
SECTIONS = ["Leaderboard", "All scores", "Alt-Test", "Slices", "Long outputs", "Compare", "Corrected rates"]


def fill(project: Project):
    add_rows(project, 100, topic=lambda n: "<u>law</u>" if n % 2 else "art", answer=lambda n: f"Answer {n}." + "!" * n)
    kinds = (Task(name="verdict", kind=Choice.of(list(ODD.values()))), Task(name="score", kind=Scale(min=0, max=30)))
    verdict, score, flaws, note = (project.tasks.save(task) for task in (*kinds, FLAWS, NOTE))
    for name in ("ann", "bo"):
        add_labels(project, verdict, name, [ODD[answer] for answer in RIGHT])
    add_answers(project, verdict, JUDGE, [ODD[answer] for answer in wrong_on([3, 7])], reason="It *reads* well.")
    add_answers(project, verdict, "weak", [ODD[answer] for answer in wrong_on(range(45))])
    add_labels(project, score, "ann", range(20))
    add_answers(project, score, JUDGE, [*range(19), 30])
    add_answers(project, score, "weak", [*range(10, 29), 30])
    add_labels(project, flaws, "ann", [("rude",), ()] * 10)
    add_answers(project, flaws, JUDGE, [("rude",), ("long",)] * 10)
    add_labels(project, note, "ann", ["Too long."])
    add_answers(project, note, JUDGE, [None])
    return verdict


def click_point(page, number):
    """Plotly clicks what it last saw hovered, so the mouse jumps there without passing over other points."""
    page.mouse.move(0, 0)
    expect(page.locator(".hovertext")).to_have_count(0)
    box = page.locator(".scatterlayer .point").nth(number).bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator(".hovertext")).to_be_visible()
    page.mouse.down()
    page.mouse.up()


def test_from_the_verdict_to_the_rows_behind_a_cell(project, server, page):
    verdict = fill(project)
    viewer = project.annotators.ensure("cy")
    look_as(page, project, "cy")

    page.goto(f"{server.url}/agreement?project=sample")
    expect(page.get_by_role("heading", name=f"Yes: {JUDGE} can stand in for people")).to_be_in_viewport()
    expect(page.get_by_label("Verdict", exact=True)).to_contain_text("Agrees with people on 98% of rows")
    expect(page.locator(".ytick").first).to_contain_text("<b>$5 and $6</b>")
    settle(page)

    click_point(page, 2)
    expect(page.get_by_text("Answer 7.")).to_be_visible()
    expect(page.get_by_text("It *reads* well.")).to_have_count(2)
    expect(page.get_by_text("ann, bo")).to_have_count(2)
    add_labels(project, verdict, "cy", {1: ODD["good"], 3: ODD["good"]})
    assert [(r.row, r.blind) for r in project.ratings.of_rows([1, 3], rater=viewer.rater)] == [(1, True), (3, False)]

    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    lines = list(csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines()))
    assert [(line["original_id"], line["ann: label"]) for line in lines] == [("r3", ODD["bad"]), ("r7", ODD["bad"])]
    page.get_by_role("button", name="Send 2 rows to Review").click()
    expect(page.get_by_role("link", name="Sent. Open Review")).to_be_visible()

    page.get_by_role("button", name="Close").click()
    settle(page)
    click_point(page, 2)
    expect(page.get_by_text("Answer 7.")).to_be_visible()

    for section in SECTIONS:
        page.get_by_role("tab", name=section).click()
        settle(page)
        expect(page.get_by_role("tabpanel")).not_to_be_empty()

    page.get_by_role("tab", name="Where it fails").click()
    choose(page, "Task", "score")
    click_point(page, 19)
    expect(page.get_by_text("Answer 20.")).to_be_visible()
    choose(page, "Judge", "weak")
    expect(page.get_by_text("Largest mistakes")).to_be_visible()
    choose(page, "Task", "flaws")
    expect(page.locator(".heatmaplayer .hm")).to_have_count(3)
    choose(page, "Task", "note")
    expect(page.get_by_label("Verdict", exact=True)).to_contain_text("failed on 1")


def test_the_report_opens_offline_with_its_charts_and_prompts(project, page, tmp_path):
    fill(project)
    project.judges.save(
        "asked", LlmSpec(llm_client="openai", model="m", prompt="Is <b>{answer}</b> good?"), project.tasks.all()
    )
    file = score_project(project).save(tmp_path / "report.html")
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))

    page.goto(file.as_uri())

    expect(page.get_by_role("heading", name=f"Yes: {JUDGE} can stand in for people")).to_be_visible()
    expect(page.locator(".heatmaplayer .hm")).to_have_count(5)
    expect(page.get_by_text("Is <b>{answer}</b> good?")).to_be_visible()
    expect(page.get_by_role("heading", name="Method")).to_be_visible()
    assert not problems


def test_a_correction_shows_at_once_and_no_click_replaces_it(project, server, page):
    fill(project)
    viewer = project.annotators.ensure("cy")
    look_as(page, project, "cy")
    page.goto(f"{server.url}/agreement?project=sample")
    settle(page)
    click_point(page, 2)
    expect(page.get_by_role("button", name="Correct…")).to_have_count(2)

    press(page, "Correct…")
    page.get_by_test_id("stButtonGroup").get_by_role("radio").last.click()
    settle(page)
    type_in(page, "Why?", "It dodges.")
    press(page, "Save as cy")

    expect(page.get_by_text("cy (after review): It dodges.")).to_be_visible()
    expect(page.get_by_role("button", name="Save as cy")).to_have_count(0)
    expect(page.get_by_role("button", name="Confirm")).to_have_count(1)
    assert [(r.row, r.reason) for r in project.ratings.of_rows([3, 7], rater=viewer.rater)] == [(7, "It dodges.")]
    press(page, "Change…")
    expect(page.get_by_label("Why?")).to_have_value("It dodges.")


def test_rows_sent_to_review_count_as_seen_and_texts_make_no_disputes(project, server, page):
    add_rows(project, 12)
    viewer, note = project.annotators.ensure("cy"), project.tasks.save(NOTE)
    add_labels(project, note, "ann", [f"Note {n}." for n in range(12)])
    add_answers(project, note, JUDGE, ["Fine."] * 12)
    look_as(page, project, "cy")
    page.goto(f"{server.url}/agreement?project=sample&task=note")
    page.get_by_text("List the rows").click()
    press(page, "to Review")
    press(page, "Open Review", "link")

    expect(page.get_by_text("Texts nearly always differ")).to_be_visible()
    expect(page.get_by_text("People disagree")).to_have_count(0)
    sent = list(project.referrals.of(note.id))
    for row in sent:
        settle_row(project, viewer, note, row, "Mine.")
    assert len(sent) > CARDS_TO_A_PAGE
    assert {rating.blind for rating in project.ratings.of_rows(sent, rater=viewer.rater)} == {False}


def test_a_large_projects_tabs_keep_the_verdicts_figures_and_say_when_they_are_behind(project, server, page):
    project.settings.save(Spent(ratings=MANY_RATINGS))
    verdict = fill(project)
    project.annotators.ensure("di")
    look_as(page, project, "cy")
    page.goto(f"{server.url}/agreement?project=sample")
    shown, tab = page.get_by_label("Verdict", exact=True), page.get_by_role("tabpanel")
    expect(shown).to_contain_text("on 98% of rows")
    press(page, "Leaderboard", role="tab")
    expect(tab).to_contain_text("Compared on the 100 rows")
    expect(page.get_by_text(BEHIND)).to_have_count(0)

    add_labels(project, verdict, "di", [ODD[answer] for answer in wrong_on(range(10, 40))])
    press(page, "All scores", role="tab")
    expect(tab).to_contain_text(BEHIND)
    expect(tab.get_by_role("row", name=re.compile("^Accuracy"))).to_contain_text("98%")
    press(page, "Update")
    expect(shown).to_contain_text("on 88% of rows")  # 264 of 300 labels
    expect(tab.get_by_role("row", name=re.compile("^Accuracy"))).to_contain_text("88%")
    expect(page.get_by_text(BEHIND)).to_have_count(0)

    add_answers(project, verdict, "late", [ODD[answer] for answer in RIGHT])
    press(page, "Leaderboard", role="tab")
    expect(shown).to_contain_text("late")
    expect(page.get_by_text(BEHIND)).to_have_count(0)
