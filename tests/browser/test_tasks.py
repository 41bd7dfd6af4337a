from playwright.sync_api import expect

from calibrant.tasks import Choice, MultiLabel, Scale, Text
from tests.support.browser import press, settle, type_in
from tests.support.builders import add_labels, add_rows
from tests.support.tables import stored_ratings

AWKWARD = "$5 and $6 ![x](http://localhost/x.png) <b>"


def add_task(page, name, kind, **fields):
    type_in(page, "Name", name)
    page.get_by_role("radio", name=kind).click()
    settle(page)
    for label, text in fields.items():
        type_in(page, "Outcomes, one on each line" if label == "outcomes" else label, text)
    press(page, "Add task")
    expect(page.get_by_role("button", name="Add task")).to_have_count(0)


def test_tasks_of_each_kind_are_added_edited_and_deleted(project, server, page):
    page.goto(f"{server.url}/tasks?project=sample")
    add_task(page, "tone", "Choice", outcomes=f"warm\ncold\n{AWKWARD}", Guidelines="Mind sarcasm.")
    press(page, "Edit")
    add_rows(project, 2)
    add_labels(project, project.tasks.get("tone"), "ann", ["warm", AWKWARD])
    type_in(page, "Outcome 1", "kind")
    type_in(page, "Outcome 3", "")
    expect(page.get_by_text("would orphan 1 label")).to_be_visible()
    expect(page.get_by_role("button", name="Save", exact=True)).to_be_disabled()
    page.get_by_role("dialog").get_by_role("combobox").click()
    page.get_by_role("option", name="cold").click()
    settle(page)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("One of: kind · cold")).to_be_visible()
    assert stored_ratings(project, "tone") == {("r1", "ann"): "kind", ("r2", "ann"): "cold"}
    assert isinstance(project.tasks.get("tone").kind, Choice)
    assert project.tasks.get("tone").guidelines == "Mind sarcasm."

    for name, kind, fields in [
        ("flaws", "Multi-label", {"outcomes": "rude\nlong"}),
        ("share", "Scale", {"Minimum": "0", "Maximum": "0.5", "Step": ""}),
        (AWKWARD, "Text", {}),
    ]:
        press(page, "Add a task")
        add_task(page, name, kind, **fields)
    assert [(task.name, task.kind, task.required) for task in project.tasks.all()[1:]] == [
        ("flaws", MultiLabel.of(["rude", "long"]), True),
        ("share", Scale(min=0, max=0.5), True),
        (AWKWARD, Text(), False),
    ]
    expect(page.get_by_text("$5 and $6 ![x](http")).to_be_visible()

    type_in(page, "General guidelines", "Read it all.")
    press(page, "Save general guidelines")
    page.get_by_role("button", name="Delete").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("Its 2 labels will go")
    press(page, "Delete the task")
    expect(page.get_by_text("One of: kind")).to_have_count(0)
    assert (project.about.annotation_prompt, stored_ratings(project)) == ("Read it all.", {})
