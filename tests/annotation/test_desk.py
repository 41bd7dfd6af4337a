import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from calibrant.annotation import desk as desk_module
from calibrant.annotation.corrections import correct
from calibrant.annotation.requests import request_labels, requested_rows, waiting_rows, withdraw_requests
from calibrant.models.labelling import Plan
from tests.support.builders import NOTE, QUALITY, VERDICT, add_labels, add_rows
from tests.support.labelling import desk_of, entry


@pytest.fixture
def task(project):
    add_rows(project, 40)
    return project.tasks.save(VERDICT)


def label_next(desk, task):
    """The row that was labelled, or None if there was none."""
    for row in desk.deal():
        desk.record([entry(row, (task, "good"))])
        return row
    return None


def work_in_turns(desks, task):
    """Everyone has rows in hand at once, and they finish them in a random order."""
    order, in_hand = random.Random(1), {desk: desk.deal() for desk in desks}
    while busy := [desk for desk in desks if in_hand[desk]]:
        desk = order.choice(busy)
        desk.record([entry(row, (task, "good")) for row in in_hand[desk][: order.randint(1, 2)]])
        in_hand[desk] = desk.deal()
        in_hand |= {idle: idle.deal() for idle in desks if not in_hand[idle]}


def labels_per_row(project, task):
    return Counter(project.frames.labels(task)["row"])


def draws(project, task, population="dataset"):
    return dict(project.frames.labels(task, population=population).select("row", "draw").iter_rows())


def test_everyone_gets_every_row_in_one_shuffled_order(project, task):
    order = desk_of(project, "a").deal()
    assert order == desk_of(project, "b").deal()
    assert order != sorted(order) == list(range(1, 41))


def test_a_new_desk_resumes_where_the_old_one_stopped(project, task):
    desk = desk_of(project, "a")
    order = desk.deal()
    desk.record([entry(order[0], (task, "good")), entry(order[1], skipped=True)])
    again = desk_of(project, "a")
    assert again.deal() == desk.deal() == order[2:]
    assert (again.progress.done, again.progress.left, again.progress.skipped) == (1, 38, 1)
    assert desk.progress == again.progress


def test_skipped_and_undone_rows_come_back(project, task):
    desk = desk_of(project, "a")
    order = desk.deal()
    desk.record([entry(order[0], (task, "good")), entry(order[1], skipped=True)])
    desk = desk_of(project, "a")
    desk.deal()
    desk.record([entry(order[0], (task, None))])
    assert desk.deal() == [order[0], *order[2:]]
    desk.return_skipped()
    assert desk.deal() == order


def test_a_new_required_task_reopens_rows_and_an_optional_one_does_not(project, task):
    desk = desk_of(project, "a")
    first = label_next(desk, task)
    project.tasks.save(NOTE)
    assert first not in desk.deal()
    project.tasks.save(QUALITY)
    assert desk.deal()[0] == first


def test_where_no_task_is_required_any_answer_finishes_a_row(project):
    add_rows(project, 2)
    project.tasks.save(NOTE)
    quality = project.tasks.save(QUALITY.model_copy(update={"required": False}))
    desk = desk_of(project, "a")
    first, second = desk.deal()
    desk.record([entry(first, (quality, 3))])
    assert desk_of(project, "a").deal() == [second]


@pytest.mark.parametrize("each", [1, 2, 3])
def test_people_at_work_together_give_each_row_just_the_labels_of_the_plan(project, task, each):
    project.settings.save(Plan(people_per_row=each))
    work_in_turns([desk_of(project, name) for name in "abcd"], task)
    assert labels_per_row(project, task) == dict.fromkeys(range(1, 41), each)


def test_the_plan_holds_among_threads(project, task):
    project.settings.save(Plan(people_per_row=2))

    def work(desk):
        while label_next(desk, task):
            pass

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, [desk_of(project, name) for name in "abcdef"]))
    assert labels_per_row(project, task) == dict.fromkeys(range(1, 41), 2)


def test_all_overlap_on_the_share_and_split_the_rest(project, task):
    project.settings.save(Plan(people_per_row=1, overlap=0.25))
    work_in_turns([desk_of(project, name) for name in "abc"], task)
    assert Counter(labels_per_row(project, task).values()) == {3: 10, 1: 30}


def test_rows_held_by_someone_who_left_go_to_others(project, task, monkeypatch):
    project.settings.save(Plan(people_per_row=1))
    held = desk_of(project, "a").deal()
    assert not set(held) & set(desk_of(project, "b").deal())
    monkeypatch.setattr(desk_module, "HOLD_SECONDS", -1)
    desk_of(project, "a").deal()
    assert desk_of(project, "c").deal() == held


def test_the_row_on_screen_stays_held_when_earlier_rows_come_free(project, task):
    project.settings.save(Plan(people_per_row=1))
    a, b = desk_of(project, "a"), desk_of(project, "b")
    early, on_screen = a.deal(), b.deal()[0]
    a.record([entry(row, skipped=True) for row in early])
    a.deal()
    assert b.deal(on_screen) == early
    assert on_screen not in desk_of(project, "c").deal()


def test_a_row_that_one_person_skips_goes_to_another(project, task):
    project.settings.save(Plan(people_per_row=1))
    desk = desk_of(project, "a")
    row = desk.deal()[0]
    desk.record([entry(row, skipped=True)])
    desk.deal(on_screen=row)
    assert desk_of(project, "b").deal()[0] == row


def test_requested_rows_come_first_and_their_labels_carry_the_draw(project, task):
    desk = desk_of(project, "a")
    order = desk.deal()
    assert request_labels(project, [order[30], order[20]], "targeted") == 2
    labelled = [label_next(desk, task) for _ in range(3)]
    assert labelled == [order[30], order[20], order[0]]
    desk.record([entry(order[30], (task, "bad"))])
    assert draws(project, task) == {order[30]: "targeted", order[20]: "targeted", order[0]: "random"}
    assert desk_of(project, "b").deal() == order


def test_a_targeted_row_joins_the_random_sample_once_the_order_reaches_it(project, task):
    order = desk_of(project, "a").deal()
    request_labels(project, [order[1], order[9]], "targeted")
    for _ in range(4):
        label_next(desk_of(project, "a"), task)
    assert draws(project, task) == {order[0]: "random", order[1]: "random", order[2]: "random", order[9]: "targeted"}


def test_an_audit_is_labelled_blind_once_and_leaves_the_data_set_alone(project, task):
    logs = list(project.rows.add([(f"log{n}", {"answer": "x"}) for n in range(3)], "logs"))
    request_labels(project, logs, "random")
    owner, other = desk_of(project, "owner"), desk_of(project, "other")
    correct(project, owner.person, task, logs[0], "bad")
    project.ratings.expose(owner.person.rater, [logs[1]], task.id, to_judge=True)
    assert set(owner.deal()) & set(logs) == {logs[2]}
    assert set(other.deal()) & set(logs) == {logs[0], logs[1]}
    assert (owner.progress.left, sorted(waiting_rows(project, "logs"))) == (41, logs)

    for desk in (owner, other, other):
        label_next(desk, task)
    assert draws(project, task, "logs") == dict.fromkeys(logs, "random")
    assert (waiting_rows(project, "logs"), draws(project, task)) == ([], {})
    withdraw_requests(project, logs[1:])
    assert requested_rows(project, "logs") == logs[:1]


def test_imported_labels_count_towards_the_plan(project, task):
    add_labels(project, task, "earlier", ["good"] * 39, draw="imported")
    project.settings.save(Plan(people_per_row=1))
    assert desk_of(project, "a").deal() == [40]
