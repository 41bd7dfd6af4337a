"""Whatever returns answers for display records who saw them, so that no page can forget to."""

import pytest

from calibrant.analysis.listing import judged_rows, rated_rows, rows_table, send_listed
from calibrant.annotation.review import judges_answers, open_case, settle
from calibrant.judging.results import row_results
from calibrant.monitoring.audits import start_audit
from calibrant.monitoring.traffic import Traffic
from tests.support.builders import VERDICT, add_answers, add_labels, add_rows
from tests.support.traffic import add_judged_logs, deploy


@pytest.fixture
def task(project):
    add_rows(project, 3)
    task = project.tasks.save(VERDICT)
    add_labels(project, task, "other", ["good", "good"])
    add_answers(project, task, "j", ["bad", "bad"])
    return task


@pytest.fixture
def ann(project):
    return project.annotators.ensure("ann")


def not_blind(project, task, rows):
    """Those of the rows on which a label that Ann gives now is not blind."""
    add_labels(project, task, "ann", dict.fromkeys(rows, "good"))
    return {rating.row for rating in project.ratings.history() if rating.role == "label" and not rating.blind}


@pytest.mark.parametrize("way", ["cards", "download", "send", "stored", "unsaved", "case", "judges"])
def test_a_label_on_a_row_that_was_shown_is_not_blind(project, task, ann, way):
    version, looking = project.judges.get("j").version, lambda: ann.rater
    {
        "cards": lambda: rated_rows(project, looking, task, [1], version),
        "download": lambda: rows_table(project, looking, task, [1], version),
        "send": lambda: send_listed(project, looking, task, [1]),
        "stored": lambda: judged_rows(project, looking, version, [1, 3]),
        "unsaved": lambda: judged_rows(project, looking, version, [1], list(row_results(project, version))),
        "case": lambda: open_case(project, ann, task, 1),
        "judges": lambda: judges_answers(project, ann, task, 1),
    }[way]()
    assert not_blind(project, task, [1, 2, 3]) == {1}


def test_a_decision_is_blind_until_the_judges_answers_are_asked_for(project, task, ann):
    assert open_case(project, ann, task, 1).judged
    assert [judge.id for judge, _ in judges_answers(project, ann, task, 2)] == ["j"]
    assert [settle(project, ann, task, row, "good").decision.blind for row in (1, 2)] == [True, False]


def test_where_there_is_no_answer_to_show_nobody_is_asked_or_recorded(project, task, ann):
    assert judged_rows(project, pytest.fail, project.judges.get("j").version, [3]) == []
    assert not open_case(project, ann, task, 3).judged
    assert judges_answers(project, ann, task, 3) == []
    assert not_blind(project, task, [3]) == set()


def test_logs_count_as_seen_unless_an_audit_withholds_their_answers(project, llm, ann):
    judge, task = deploy(project, llm), project.tasks.get("verdict")
    logs = add_judged_logs(project, judge, task, ["good", "bad"] * 2)
    drawn = start_audit(project, judge, 2).rows
    Traffic(project, judge, task).reveal(lambda: ann.rater, list(logs))
    assert not_blind(project, task, logs) == logs.keys() - set(drawn)
