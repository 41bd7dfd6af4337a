from playwright.sync_api import expect

from calibrant.projects.task_edits import save_general_guidelines
from calibrant.tasks import Choice, MultiLabel, Scale, Text
from tests.support.browser import choose, press, settle, type_in
from tests.support.builders import VERDICT, add_answers, add_labels, add_rows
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


def test_goals_give_one_expert_a_yes_and_another_tabs_edits_stay(project, server, page):
    add_rows(project, 200)
    task = project.tasks.save(VERDICT)
    add_labels(project, task, "ann", ["bad"] * 30 + ["good"] * 170)
    add_answers(project, task, "gpt", ["bad"] * 34 + ["good"] * 166)
    page.goto(f"{server.url}/tasks?project=sample")

    press(page, "Goals")
    choose(page, "The outcome that is a failure", "bad")
    type_in(page, "Failures caught, at least (%)", "80")
    type_in(page, "False alarms, at most (%)", "10")
    project.tasks.save(task.model_copy(update={"kind": task.kind.revised([(1, "good"), (2, "awful")])}))
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text('Failure: "awful" · Failures caught: at least 80% · False alarms: at most')).to_be_visible()
    settle(page)

    press(page, "Edit")
    project.tasks.save(project.tasks.get("verdict").model_copy(update={"name": "safe", "guidelines": "Theirs."}))
    type_in(page, "Guidelines", "Mine.")
    expect(page.get_by_role("button", name="Save", exact=True)).to_be_disabled()
    page.get_by_text("Replace that with mine").click()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    task = project.tasks.get("safe")
    assert (task.guidelines, task.bars) == ("Mine.", {"recall:awful": 0.8, "false_alarms:awful": 0.1})

    save_general_guidelines(project, "Theirs.")
    type_in(page, "General guidelines", "Mine.")
    press(page, "Save general guidelines")
    expect(page.get_by_text("Save again to replace")).to_be_visible()
    assert project.about.annotation_prompt == "Theirs."
    press(page, "Save general guidelines")
    expect(page.get_by_text("Saved the general guidelines.")).to_be_visible()
    assert project.about.annotation_prompt == "Mine."

    page.goto(f"{server.url}/agreement?project=sample")
    expect(page.get_by_role("heading", name="Yes: gpt catches enough failures")).to_be_visible()
