import pytest

from calibrant.annotation.corrections import correct
from calibrant.annotation.outlook import outlook
from calibrant.annotation.review import settle
from calibrant.annotation.team import (
    Contribution,
    Progress,
    annotator_named,
    contribution,
    delete_member,
    plan_progress,
    team_progress,
)
from calibrant.errors import InputError
from calibrant.models.labelling import LabellingPlan
from tests.support.builders import QUALITY, VERDICT, add_labels, add_rows
from tests.support.labelling import desk_of, entry


def test_progress_counts_whole_rows_and_pace_ignores_a_break(project):
    add_rows(project, 6)
    verdict, quality = project.tasks.save(VERDICT), project.tasks.save(QUALITY)
    desk = desk_of(project, "a")
    desk.deal()
    whole = [entry(row, (verdict, "good"), (quality, 2), seconds=s) for row, s in [(1, 4), (2, 6), (3, 900)]]
    desk.record([*whole, entry(4, (verdict, "bad")), entry(5, skipped=True, flagged=True)])
    add_labels(project, verdict, "b", ["good"], imported=True)
    (log,) = project.rows.add([("log", {})], "logs")
    for task, answer in [(verdict, "good"), (quality, 1)]:
        add_labels(project, task, "a", {log: answer})
    a, b = team_progress(project)
    assert (a.rows, a.logs, a.skipped, a.flagged, a.seconds_per_row) == (3, 1, 1, 1, 6)
    assert a.last_active and (b.rows, b.seconds_per_row, b.last_active) == (0, None, None)


def progress_of(project):
    return plan_progress(project, team_progress(project))


def test_only_people_who_label_here_share_the_plan(project):
    add_rows(project, 30)
    task = project.tasks.save(VERDICT)
    project.settings.save(LabellingPlan(people_per_row=2))
    add_labels(project, task, "a", ["good"] * 20)
    add_labels(project, task, "b", ["good"] * 20)
    reviewer = project.annotators.ensure("reviewer")
    settle(project, reviewer, task, 1, "bad")
    correct(project, reviewer, task, 2, "bad")
    assert progress_of(project) == Progress(done=40, wanted=60, labellers=2, rows_each=30)

    add_labels(project, task, "file", dict.fromkeys(range(21, 25), "good"), imported=True)
    add_labels(project, task, "gone", dict.fromkeys(range(25, 27), "good"))
    for name in ("gone", "new"):
        project.tokens.create("invite", project.annotators.ensure(name).name)
    project.tokens.revoke(project.tokens.active("invite")[0])
    parts = [member.part for member in team_progress(project)]
    assert parts == ["labeller", "labeller", "reviewer", "imported", "revoked", "labeller"]
    # Others did 7 of the 60, which leaves 53 for three people.
    assert progress_of(project) == Progress(done=46, wanted=60, labellers=3, rows_each=18)


def test_on_shared_rows_only_the_labellers_own_labels_count(project):
    add_rows(project, 10)
    task = project.tasks.save(VERDICT)
    assert progress_of(project) == Progress(0, 0, 0, 10)
    add_labels(project, task, "a", ["good"] * 10)
    add_labels(project, task, "file", ["good"] * 10, imported=True)
    project.tokens.create("invite", project.annotators.ensure("b").name)
    assert progress_of(project) == Progress(done=10, wanted=20, labellers=2, rows_each=10)
    project.settings.save(LabellingPlan(people_per_row=1, overlap=0.3))
    assert progress_of(project) == Progress(done=10, wanted=13, labellers=2, rows_each=3)


def test_deleting_a_person_takes_what_was_announced_and_their_invite(project):
    add_rows(project, 3)
    task = project.tasks.save(VERDICT)
    for name, answers in [("a", ["good", "good"]), ("a", ["bad"]), ("b", ["good"])]:
        add_labels(project, task, name, answers)
        project.tokens.create("invite", name)
    person = project.annotators.find("a")
    settle(project, person, task, 1, "good")
    assert contribution(project, person) == Contribution(labels=2, decisions=1, earlier_revisions=1)
    delete_member(project, person)
    assert len(list(project.ratings.history())) == 1
    assert [invite.name for invite in project.tokens.active("invite")] == ["b"]


def test_nobody_labels_under_a_models_name(project):
    project.annotators.ensure("Sample A", model_labelled=True)
    with pytest.raises(InputError, match="came from a model"):
        annotator_named(project, "sample a")


@pytest.mark.parametrize(
    ("plan", "people", "rows_each", "possible"),
    [
        (LabellingPlan(), 1, 200, [True, False, False, False, False]),
        (LabellingPlan(), 3, 200, [True, True, True, True, True]),
        (LabellingPlan(people_per_row=1), 4, 50, [True, False, False, False, False]),
        (LabellingPlan(people_per_row=2), 4, 100, [True, True, True, False, True]),
        (LabellingPlan(people_per_row=2), 20, 20, [True, True, True, False, False]),
        (LabellingPlan(people_per_row=1, overlap=0.1), 3, 80, [True, True, True, True, False]),
        (LabellingPlan(people_per_row=1, overlap=0.15), 2, 115, [True, True, True, False, True]),
    ],
)
def test_the_outlook_says_what_a_plan_costs_and_allows(plan, people, rows_each, possible):
    ahead = outlook(plan, 200, people)
    assert (ahead.rows_each, [prospect.possible for prospect in ahead.prospects]) == (rows_each, possible)
