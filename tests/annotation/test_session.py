import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

from calibrant.annotation import session
from calibrant.annotation.requests import request_labels
from calibrant.models.labelling import LabellingPlan
from calibrant.store import queue as queue_module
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
    project.settings.save(LabellingPlan(people_per_row=each))
    work_in_turns([desk_of(project, name) for name in "abcd"], task)
    assert labels_per_row(project, task) == dict.fromkeys(range(1, 41), each)


def test_the_plan_holds_among_threads(project, task):
    project.settings.save(LabellingPlan(people_per_row=2))

    def work(desk):
        while label_next(desk, task):
            pass

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, [desk_of(project, name) for name in "abcdef"]))
    assert labels_per_row(project, task) == dict.fromkeys(range(1, 41), 2)


def test_all_overlap_on_the_share_and_split_the_rest(project, task):
    project.settings.save(LabellingPlan(people_per_row=1, overlap=0.25))
    work_in_turns([desk_of(project, name) for name in "abc"], task)
    assert Counter(labels_per_row(project, task).values()) == {3: 10, 1: 30}


def test_rows_held_by_someone_who_left_go_to_others(project, task, monkeypatch):
    project.settings.save(LabellingPlan(people_per_row=1))
    held = desk_of(project, "a").deal()
    assert not set(held) & set(desk_of(project, "b").deal())
    monkeypatch.setattr(session, "HOLD_SECONDS", -1)
    desk_of(project, "a").deal()
    assert desk_of(project, "c").deal() == held


def test_the_row_on_screen_stays_held_when_earlier_rows_come_free(project, task):
    project.settings.save(LabellingPlan(people_per_row=1))
    a, b = desk_of(project, "a"), desk_of(project, "b")
    early, on_screen = a.deal(), b.deal()[0]
    a.record([entry(row, skipped=True) for row in early])
    a.deal()
    assert b.deal(on_screen) == early
    assert on_screen not in desk_of(project, "c").deal()


def test_a_row_stays_in_one_hand_when_another_person_labels_it(project, task):
    project.settings.save(LabellingPlan(people_per_row=2))
    a, b = desk_of(project, "a"), desk_of(project, "b")
    both = a.deal()
    assert b.deal() == both
    a.record([entry(both[0], (task, "good"))])
    assert b.deal() == both


def test_a_row_that_one_person_skips_goes_to_another(project, task):
    project.settings.save(LabellingPlan(people_per_row=1))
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


def test_a_targeted_row_joins_the_sample_while_labels_keep_coming(project, task, monkeypatch):
    monkeypatch.setattr(session, "RECOUNT_SECONDS", -1)
    order = desk_of(project, "a").deal()
    request_labels(project, [order[1], order[9]], "targeted")
    desk = desk_of(project, "a")
    for _ in range(4):
        label_next(desk, task)
    assert draws(project, task) == {order[0]: "random", order[1]: "random", order[2]: "random", order[9]: "targeted"}


def test_rows_that_are_not_held_are_dealt_as_spares_and_stay_free_for_others(project, task):
    project.settings.save(LabellingPlan(people_per_row=1))
    a, b = desk_of(project, "a"), desk_of(project, "b")
    held = a.deal()
    assert (len(held), len(a.hand.draws)) == (2, 40)
    assert set(b.deal()) <= a.hand.spare and not set(held) & set(b.hand.draws)

    after_a_restart = desk_of(project, "a")
    assert not after_a_restart.record([entry(row, (task, "good")) for row in a.hand.draws]).refusals
    assert draws(project, task) == dict.fromkeys(range(1, 41), "random")


def test_all_requested_rows_are_at_hand_before_any_other(project, task):
    wanted = list(range(11, 41))
    request_labels(project, wanted, "targeted")
    a, b = desk_of(project, "a"), desk_of(project, "b")
    a.deal()
    assert list(a.hand.draws)[:30] == wanted and a.hand.spare == set(wanted[10:])
    b.deal()
    assert (b.hand.requested, b.hand.requested_elsewhere) == (wanted[10:], 10)


def steps_of_sqlite(project, work):
    """About how many instructions SQLite ran for `work`: in all, and under the write lock."""
    steps = Counter()

    def watch(connection, _cursor, statement, *_):
        if statement.startswith("BEGIN"):
            counted = ["all", "locked"] if "IMMEDIATE" in statement else ["all"]
            connection.connection.set_progress_handler(lambda: steps.update(counted), 100)

    event.listen(project.db.engine, "before_cursor_execute", watch)
    work()
    event.remove(project.db.engine, "before_cursor_execute", watch)
    return steps["all"] * 100, steps["locked"] * 100


@pytest.mark.parametrize("plan", [LabellingPlan(), LabellingPlan(people_per_row=2)])
@pytest.mark.folder
def test_someone_nearly_finished_reads_the_order_once_and_never_under_the_lock(project, plan):
    rows = add_rows(project, 5000)
    task = project.tasks.save(VERDICT)
    project.settings.save(plan)
    add_labels(project, task, "a", dict.fromkeys(list(rows)[5:], "good"))
    desk = desk_of(project, "a")
    first, locked = steps_of_sqlite(project, desk.deal)
    assert locked < 5000 < first
    for left in (4, 3, 2, 1, 0, 0):
        assert steps_of_sqlite(project, lambda: (label_next(desk, task), desk.deal()))[0] < 5000
        assert desk.progress.left == left
    (new,) = add_rows(project, 1)
    assert desk.deal() == [new]


@pytest.mark.parametrize("plan", [LabellingPlan(), LabellingPlan(people_per_row=2)])
def test_a_long_order_is_worked_to_its_end(project, task, plan, monkeypatch):
    monkeypatch.setattr(queue_module, "FEW", 10)
    monkeypatch.setattr(session, "AHEAD", 4)
    project.settings.save(plan)
    desks = [desk_of(project, name) for name in "abc"]
    work_in_turns(desks, task)
    assert labels_per_row(project, task) == dict.fromkeys(range(1, 41), plan.people_per_row or 3)
    assert [(desk.deal(), desk.progress.left) for desk in desks] == [([], 0)] * 3


def test_imported_labels_count_towards_the_plan(project, task):
    add_labels(project, task, "earlier", ["good"] * 39, draw="imported")
    project.settings.save(LabellingPlan(people_per_row=1))
    assert desk_of(project, "a").deal() == [40]


def test_a_hand_is_refilled_every_few_labels_and_at_once_for_a_request(project, task, monkeypatch):
    monkeypatch.setattr(queue_module, "FEW", 5)
    monkeypatch.setattr(session, "AHEAD", 8)
    monkeypatch.setattr(session, "NEARLY_FULL", 0.65)
    desk, sizes = desk_of(project, "ann"), []
    hand = desk.deal()
    for _ in range(7):
        desk.record([entry(hand[0], (task, "good"))])
        before, hand = hand, desk.deal(hand[1])
        assert hand[: len(before) - 1] == before[1:]
        sizes.append(len(hand))
    assert (sizes, desk.progress.done, desk.progress.left) == ([7, 6, 8, 7, 6, 8, 7], 7, 33)
    request_labels(project, [wanted := hand[-1]], "targeted")
    desk.record([entry(hand[0], (task, "good"))])
    assert desk.deal()[0] == wanted
