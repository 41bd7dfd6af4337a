import pytest

from calibrant.tasks import Choice, Outcome, Scale
from tests.support.builders import FLAWS, NOTE, QUALITY, VERDICT, add_labels, add_rows
from tests.support.labelling import desk_of, entry, labels_by


@pytest.fixture
def desk(project):
    add_rows(project, 3)
    for task in (VERDICT, FLAWS, QUALITY, NOTE):
        project.tasks.save(task)
    desk = desk_of(project, "a")
    desk.deal()
    return desk


def edit(project, task, **changes):
    return project.tasks.save(task.model_copy(update=changes))


def test_all_four_kinds_are_stored_with_the_comment(project, desk):
    answers = list(zip(project.tasks.all(), ["bad", (), 4.0, 'a "b"\nc'], strict=True))
    desk.record([entry(1, *answers, comment=" why ", seconds=2.5)])
    assert [labels_by(project, "a", task) for task, _ in answers] == [{1: answer} for _, answer in answers]
    assert {(r.reason, r.seconds, r.draw, r.blind) for r in project.ratings.history()} == {("why", 2.5, "random", True)}


def test_an_entry_that_arrives_again_does_not_undo_a_later_one(project, desk):
    task = project.tasks.get("verdict")
    first, second = entry(1, (task, "good")), entry(1, (task, "bad"))
    for entries in ([first], [first, second], [first]):
        desk.record(entries)
    assert [task.decode(rating.value) for rating in project.ratings.history()] == ["good", "bad"]


def test_a_late_label_follows_a_rename_and_keeps_the_guidelines_that_were_on_screen(project, desk):
    task = project.tasks.get("verdict")
    late = entry(1, (task, "good"))
    swapped = Choice(outcomes=(Outcome(id=2, name="good"), Outcome(id=1, name="fine")))
    task = edit(project, task, kind=swapped, guidelines="Stricter now.")
    assert desk.record([late]).refusals == {}
    assert [(task.decode(r.value), r.guidelines_version) for r in project.ratings.history()] == [("fine", 1)]


@pytest.mark.parametrize(
    ("name", "answer", "change"),
    [
        ("verdict", "bad", lambda kind: kind.model_copy(update=without_second(kind, "bad again"))),
        ("verdict", "bad", lambda kind: Scale(min=1, max=5)),
        ("flaws", ("rude", "wrong"), lambda kind: kind.model_copy(update=without_second(kind))),
        ("quality", 5.0, lambda kind: Scale(min=1, max=4, step=1)),
    ],
)
def test_an_answer_that_no_longer_fits_is_reported_and_kept_in_the_history(project, desk, name, answer, change):
    task, note = project.tasks.get(name), project.tasks.get("note")
    late = entry(1, (task, answer), (note, "still fits"))
    edit(project, task, kind=change(task.kind))
    (message,) = desk.record([late]).refusals.values()
    assert f"{name}: {answer}" in message and "no longer fits" in message
    assert [(r.value, r.error) for r in project.ratings.history(task=task.id)] == [(None, message)]
    assert labels_by(project, "a", note) == {1: "still fits"}
    assert 1 in desk.deal()


def without_second(kind, *added):
    first, second, *rest = kind.outcomes
    return {"outcomes": (first, *rest, *(Outcome(id=9, name=name) for name in added)), "retired": (second,)}


def test_an_unfitting_change_leaves_the_earlier_label_standing(project, desk):
    task = project.tasks.get("quality")
    desk.record([entry(1, (task, 2))])
    edit(project, task, kind=Scale(min=1, max=4, step=1))
    assert desk.record([entry(1, (task, 5))]).refusals
    assert labels_by(project, "a", task) == {1: 2}


def test_an_answer_to_a_deleted_task_is_reported_and_the_others_are_stored(project, desk):
    verdict, quality = project.tasks.get("verdict"), project.tasks.get("quality")
    project.tasks.delete(verdict)
    (message,) = desk.record([entry(1, (verdict, "good"), (quality, 3))]).refusals.values()
    assert message == '"verdict: good" was not stored as a label: the task was deleted.'
    assert labels_by(project, "a", quality) == {1: 3}


def test_a_row_that_was_never_handed_out_takes_no_label(project, desk):
    (log,) = project.rows.add([("log", {})], "logs")
    task = project.tasks.get("verdict")
    assert len(desk.record([entry(log, (task, "good")), entry(999, (task, "good"))]).refusals) == 2
    assert list(project.ratings.history()) == []


def test_revising_an_imported_label_keeps_its_draw(project, desk):
    task = project.tasks.get("verdict")
    add_labels(project, task, "b", ["good"], draw="imported", imported=True)
    desk_of(project, "b").record([entry(1, (task, "bad"))])
    assert project.frames.labels(task).select("value", "draw").rows() == [(task.encode("bad"), "imported")]
