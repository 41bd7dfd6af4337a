import math
import random

import polars as pl
import pytest
from sqlalchemy import select

from calibrant.models import LlmSpec, Rating
from calibrant.store.tables.core import ratings
from calibrant.tasks import Choice, Outcome
from tests.support.builders import NOTE, QUALITY, VERDICT, add_answers, add_labels, add_rows


@pytest.fixture
def task(project):
    add_rows(project, 3)
    return project.tasks.save(VERDICT)


def shown(task, frame):
    return [value and task.decode(value) for value in frame.sort("row")["value"]]


def test_a_change_adds_a_revision_and_history_stays(project, task):
    add_labels(project, task, "a", ["good"])
    add_labels(project, task, "A ", ["bad"])
    assert shown(task, project.frames.labels(task)) == ["bad"]
    assert [task.decode(rating.value) for rating in project.ratings.history()] == ["good", "bad"]


def test_a_label_changed_after_seeing_other_answers_leaves_the_blind_one_standing(project, task):
    add_labels(project, task, "a", ["good", "good"])
    project.ratings.expose(project.annotators.find("a").rater, [1], task.id, to_judge=False)
    add_labels(project, task, "a", ["bad", "bad"])
    assert shown(task, project.frames.labels(task)) == ["good", "bad"]
    assert shown(task, project.frames.labels(task, blind=False)) == ["bad", "bad"]


def test_an_adjudication_is_blind_until_a_judge_was_shown(project, task):
    owner = project.annotators.ensure("owner").rater
    project.ratings.expose(owner, [1, 2], task.id, to_judge=False)
    project.ratings.expose(owner, [2], task.id, to_judge=True)
    add_labels(project, task, "owner", ["good", "bad"], role="adjudication")
    assert shown(task, project.frames.labels(task, role="adjudication")) == ["good"]


def test_a_row_has_one_adjudication_whoever_made_it(project, task):
    add_labels(project, task, "a", ["good"], role="adjudication")
    add_labels(project, task, "b", ["bad"], role="adjudication")
    assert shown(task, project.frames.labels(task, role="adjudication")) == ["bad"]


def test_a_rating_sent_twice_is_stored_once(project, task):
    rater = project.annotators.ensure("a").rater
    assert project.ratings.add([Rating(1, task.id, rater, "1", key="k"), Rating(1, task.id, rater, "1", key="k")]) == 1
    assert project.ratings.add([Rating(1, task.id, rater, "1", key="k")]) == 0


def test_a_failure_supersedes_no_answer_and_an_answer_supersedes_a_failure(project, task):
    add_answers(project, task, "j", ["good", None, None])
    version = add_answers(project, task, "j", [None, "bad", None])
    assert shown(task, project.frames.answers(task, version)) == ["good", "bad", None]


def test_a_failed_transaction_stores_nothing(project, task):
    with pytest.raises(ZeroDivisionError), project.db.write():
        add_labels(project, task, "a", ["good"])
        _ = 1 / 0
    assert list(project.ratings.history()) == []
    assert project.annotators.all() == []


def test_adding_a_task_keeps_the_other_answers_and_changing_outcomes_does_not(project, task):
    spec = LlmSpec(model="m")
    first = project.judges.save("j", spec, [task])
    quality = project.tasks.save(QUALITY)
    second = project.judges.save("j", spec, [task, quality])
    assert second.answers_under == {task.id: first.id, quality.id: second.id}

    renamed = task.model_copy(update={"kind": Choice(outcomes=(Outcome(id=1, name="fine"), Outcome(id=2, name="bad")))})
    assert project.judges.save("j", spec, [renamed, quality]) == second

    wider = task.model_copy(update={"kind": Choice.of(["good", "bad", "unsure"])})
    third = project.judges.save("j", spec, [wider, quality])
    assert third.answers_under == {task.id: third.id, quality.id: second.id}


def test_rows_that_a_version_learned_from_are_not_scored(project, task):
    version = add_answers(project, task, "j", ["good", "bad", "bad"])
    project.judges.mark_learned(version, [1])
    assert project.frames.answers(task, version)["row"].to_list() == [2, 3]


@pytest.mark.parametrize(
    ("search", "found"), [("CAFÉ", ["r2"]), ("100%", ["r3"]), ("answer 1", ["r1"]), ("question?", [])]
)
def test_search_reads_cells_as_text_in_any_letter_case(project, search, found):
    add_rows(project, 3, topic=lambda n: ["100 a", "café", "100%"][n - 1])
    assert [row.original_id for row in project.rows.page(search=search)] == found


def test_an_answer_keeps_its_confidence_probabilities_and_cost(project, task):
    version = add_answers(project, task, "j", ["good", "bad"])
    sure = {"confidence": 1e-7, "probabilities": {"1": 0.25, "2": 0.75}, "cost": 0.002}
    project.ratings.add([Rating(2, task.id, version.rater, "2", "answer", version.id, **sure)])
    frame = project.frames.answers(task, version, extras=list(sure)).sort("row").select(list(sure))
    assert frame.rows() == [(None, None, None), (1e-7, '{"1": 0.25, "2": 0.75}', 0.002)]
    assert [rating.probabilities for rating in project.ratings.of_rows([1, 2])] == [None, sure["probabilities"]]


def test_any_text_and_number_comes_back_as_it_went_in(project):
    texts = ["x^2", "\ufeff", "a\0b", "a\1\1", "a\1\2", "a", "B", "é", "\\N", "\\.", 'x\r\n"', "%s ?", "😀"]
    project.rows.add((text, {text: text}) for text in texts)
    task, rater = project.tasks.save(NOTE), project.annotators.ensure("a\0").rater
    long = random.Random(0).randbytes(6000).hex()
    project.ratings.add(
        Rating(row, task.id, rater, task.encode(long), reason=text, seconds=math.nan, import_number=2**40)
        for row, text in enumerate(texts, 1)
    )
    assert [(r.reason, r.seconds, r.import_number) for r in project.ratings.history()] == [
        (text, None, 2**40) for text in texts
    ]
    assert list(project.rows.keys()) == sorted(texts)
    assert [project.rows.find(text).cells for text in texts] == [{text: text} for text in texts]
    assert (project.rows.holding("\0"), project.rows.holding("%S")) == ([3], [12])
    assert (
        project.db.frame(select(ratings.c.reason).order_by(ratings.c.id), {"text": pl.String})["text"].to_list()
        == texts
    )
