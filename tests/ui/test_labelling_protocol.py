import json
import re

import pytest

from calibrant.ui.labelling.protocol import Request, respond
from tests.support.builders import NOTE, VERDICT, add_answers, add_labels, add_rows
from tests.support.labelling import desk_of, entry, labels_by


def ask(desk, **fields):
    return respond(desk, Request(id="tab:1", **fields))


def test_the_browser_is_sent_no_metadata_and_nobody_elses_answer(project):
    add_rows(project, 3, source=lambda n: "SECRET column")
    task = project.tasks.save(NOTE)
    add_labels(project, task, "SECRET person", ["SECRET label"] * 3, reason="SECRET comment")
    add_labels(project, task, "a", ["SECRET decision"], role="adjudication")
    add_answers(project, task, "SECRET judge", ["SECRET answer"] * 3)
    (log,) = project.rows.add([("log", {"answer": "SECRET log"})], "logs")
    add_labels(project, task, "a", ["my own"])
    sent = json.dumps(ask(desk_of(project, "a"), want=[1, log], history={"kind": "labelled", "page": 0}))
    assert "Answer 1." in sent and "my own" in sent
    assert "SECRET" not in sent and '"r1"' not in sent


def test_a_row_is_sent_once_unless_the_view_changes(project):
    add_rows(project, 3)
    project.tasks.save(VERDICT)
    desk = desk_of(project, "a")
    held = {"have": [1, 2], "edition": ask(desk)["edition"]}
    assert list(ask(desk, **held)["cards"]) == [3]
    assert sorted(ask(desk, **held, formatted=True)["cards"]) == [1, 2, 3]


def test_long_rows_are_sent_a_few_at_a_time(project):
    add_rows(project, 10, answer=lambda n: "x" * 150_000)
    project.tasks.save(VERDICT)
    reply = ask(desk_of(project, "a"))
    assert list(reply["cards"]) == reply["queue"][:2]


@pytest.mark.parametrize(
    "text", ["![x](http://a.test/x.png)", "[x](http://a.test)", "<img src=x>", "<http://a.test>", "[x]\n\n[x]: /a"]
)
def test_the_formatted_view_makes_no_link_image_or_html(project, text):
    add_rows(project, 1, answer=lambda n: f"**bold** {text}")
    project.tasks.save(VERDICT)
    html = ask(desk_of(project, "a"), formatted=True)["cards"][1]["outputs"]
    assert set(re.findall(r"<(\w+)", html)) == {"div", "article", "h2", "bdi", "p", "strong"}


def test_a_damaged_entry_is_reported_and_blocks_no_other(project):
    add_rows(project, 1)
    task = project.tasks.save(VERDICT)
    desk = desk_of(project, "a")
    ask(desk)
    good = entry(1, (task, "bad"))
    reply = ask(desk, entries=[{"key": "torn", "row": "x"}, good.model_dump()])
    assert (reply["received"], list(reply["refusals"])) == (["torn", good.key], ["torn"])
    assert labels_by(project, "a", task) == {1: "bad"}


@pytest.mark.folder
def test_nothing_is_acknowledged_when_the_store_cannot_be_written(project):
    add_rows(project, 1)
    task = project.tasks.save(NOTE)
    desk = desk_of(project, "a")
    ask(desk)
    with project.db.read() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")  # what a full disk looks like to SQLite
    reply = ask(desk, entries=[entry(1, (task, "x" * 90_000)).model_dump()])
    assert "received" not in reply and "free space" in reply["problem"]
