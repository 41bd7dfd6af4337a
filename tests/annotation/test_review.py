import pytest

from calibrant.annotation.corrections import correct
from calibrant.annotation.review import dismiss, open_case, send_to_review, settle, undo
from calibrant.annotation.review_queues import find_disputes, open_queues
from calibrant.errors import InputError
from calibrant.tasks import Scale, Task
from tests.support.builders import NOTE, QUALITY, VERDICT, add_answers, add_labels, add_rows
from tests.support.labelling import desk_of, entry, labels_by


@pytest.fixture
def task(project):
    """Row 1 is unanimous, row 2 goes two to one, row 3 is tied, and row 4 has one label."""
    add_rows(project, 5)
    task = project.tasks.save(VERDICT)
    add_labels(project, task, "a", ["good", "good", "good", "bad"])
    add_labels(project, task, "b", ["good", "good", "bad"])
    add_labels(project, task, "c", ["good", "bad"])
    add_answers(project, task, "j", ["bad", "good", "good", None, "bad"])
    return task


@pytest.fixture
def owner(project):
    return project.annotators.ensure("owner")


def queues(project, task):
    found = open_queues(project, task, find_disputes(project, task, project.judges.find("j")))
    return {name: rows for name, rows in found.items() if rows}


def test_rows_are_queued_by_what_is_in_dispute(project, task):
    assert queues(project, task) == {"ties": [3], "people": [3, 2], "judge": [1, 3]}


def test_a_decision_clears_the_row_from_every_queue_and_leaves_the_labels(project, task, owner):
    before = project.frames.labels(task)
    settle(project, owner, task, 3, "bad", "See the second line.")
    assert queues(project, task) == {"people": [2], "judge": [1], "settled": [3]}
    assert project.frames.labels(task).equals(before)
    assert project.frames.labels(task, role="adjudication").rows() == [(3, owner.rater, task.encode("bad"), "targeted")]
    settle(project, owner, task, 3, None)
    assert queues(project, task)["ties"] == [3]


def test_a_flag_or_a_referral_reopens_a_settled_row_until_it_is_dismissed(project, task, owner):
    settle(project, owner, task, 1, "good")
    desk_of(project, "a").record([entry(1, flagged=True, comment="Two answers in one.")])
    send_to_review(project, task, [1, 5, 5], "From a chart.")
    found, case = queues(project, task), open_case(project, owner, task, 1)
    assert (found["flagged"], found["sent"]) == ([1], [1, 5])
    assert ([(who.name, why) for who, why in case.flags], case.note) == (
        [("a", "Two answers in one.")],
        "From a chart.",
    )
    dismiss(project, task, 1)
    assert "flagged" not in queues(project, task) and queues(project, task)["sent"] == [5]


def test_on_a_scale_without_steps_near_answers_agree_and_the_widest_gap_comes_first(project):
    add_rows(project, 3)
    task = project.tasks.save(Task(name="score", kind=Scale(min=0, max=1)))
    add_labels(project, task, "a", [0.5, 0.5, 0.1])
    add_labels(project, task, "b", [0.52, 0.8, 0.9])
    assert queues(project, task) == {"ties": [3, 2], "people": [3, 2]}


def test_on_a_scale_a_row_is_tied_where_no_answer_leads(project):
    add_rows(project, 4)
    task = project.tasks.save(QUALITY)
    add_labels(project, task, "a", [3, 1, 1, 2])
    add_labels(project, task, "b", [4, 5, 5, 2])
    add_labels(project, task, "c", {3: 5})
    assert queues(project, task) == {"ties": [2, 1], "people": [2, 3, 1]}


def test_on_a_fine_scale_near_answers_make_a_majority(project):
    add_rows(project, 2)
    task = project.tasks.save(Task(name="score", kind=Scale(min=0, max=100, step=1)))
    for name, answers in {"a": [60, 60], "b": [70, 62], "c": [65, 20]}.items():
        add_labels(project, task, name, answers)
    assert queues(project, task) == {"people": [2]}


def test_changing_a_decision_moves_no_row_under_settled(project, task, owner):
    for row, answer in [(1, "good"), (2, "good"), (3, "good"), (2, "bad")]:
        settle(project, owner, task, row, answer)
    assert queues(project, task)["settled"] == [1, 2, 3]


def test_a_flag_is_answered_under_every_task_at_once_and_a_dismissal_can_be_undone(project, task, owner):
    other = project.tasks.save(QUALITY)
    desk_of(project, "a").record([entry(1, flagged=True, comment="Cut off.")])
    send_to_review(project, task, [1], "From a chart.")
    before = queues(project, task), queues(project, other), open_case(project, owner, task, 1)
    assert before[1] == {"flagged": [1]}
    for act in (lambda: settle(project, owner, task, 1, "good"), lambda: dismiss(project, task, 1)):
        deed = act()
        assert queues(project, other) == {}
        undo(project, task, deed)
        assert (queues(project, task), queues(project, other), open_case(project, owner, task, 1)) == before


def test_an_undo_brings_back_the_earlier_decision_as_it_was(project, task, owner):
    def state():
        now = open_case(project, owner, task, 3).decision
        return now and (now.rater, now.value, now.reason, now.blind), project.frames.labels(
            task, role="adjudication"
        ).rows()

    states, deeds, other = [], [], project.annotators.ensure("other")
    project.ratings.expose(other.rater, [3], task.id, to_judge=True)
    for who, answer in [(other, "good"), (owner, "bad"), (other, "good"), (owner, None)]:
        states.append(state())
        deeds.append(settle(project, who, task, 3, answer, f"By {who.name}."))
    with pytest.raises(InputError, match="settled again"):
        undo(project, task, deeds[0])
    while deeds:
        undo(project, task, deeds.pop())
        assert state() == states.pop()


def test_texts_that_differ_are_no_dispute(project):
    add_rows(project, 1)
    task = project.tasks.save(NOTE)
    add_labels(project, task, "a", ["one"])
    add_labels(project, task, "b", ["another"])
    assert queues(project, task) == {}


def test_a_correction_keeps_its_reason_and_moves_no_blind_label(project, task, owner):
    before = project.frames.labels(task)
    correct(project, project.annotators.find("a"), task, 1, "bad", "The judge saw an error that I missed.")
    correct(project, owner, task, 5, "bad")
    assert project.frames.labels(task).equals(before)
    assert labels_by(project, "a", task)[1] == "bad"
    assert [(r.row, r.draw, r.reason) for r in project.ratings.history() if not r.blind] == [
        (1, "random", "The judge saw an error that I missed."),
        (5, "targeted", None),
    ]
    changed = next(opinion for opinion in open_case(project, owner, task, 1).opinions if opinion.person.name == "a")
    assert (task.show(changed.before.value), task.show(changed.label.value)) == ("good", "bad")
