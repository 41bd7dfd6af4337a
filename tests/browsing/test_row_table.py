"""The table of rows: what matches, in what order, and what it costs to look."""

import polars as pl
import pytest

from calibrant.annotation.requests import waiting_rows
from calibrant.browsing.lines import PAGE, columns_of, lines_of, page_of, queue_rows, sheet_of, take_back
from calibrant.browsing.query import Column, Filter, Order, Reveal, Wanted
from calibrant.browsing.table import RowTable
from calibrant.errors import InputError
from calibrant.files.spreadsheets import csv_bytes
from calibrant.models.notes import Note
from calibrant.projects.sealing import sealing_of
from tests.support.builders import FLAWS, QUALITY, VERDICT, add_answers, add_labels, add_rows
from tests.support.command import calibrant
from tests.support.judging import add_judge


@pytest.fixture
def task(project):
    """Of 60 rows, Ann calls the first 10 good. The judge calls each third of the first 50 bad, and fails on row 5."""
    add_rows(project, 60, size=lambda n: str(n * 5), topic=lambda n: "=sum" if n % 20 == 0 else "chat")
    task, *_ = [project.tasks.save(each) for each in (VERDICT, FLAWS, QUALITY)]
    add_labels(project, task, "Ann", ["good"] * 10)
    add_labels(project, task, "Bob", {1: "bad", 55: "bad"})
    add_answers(project, task, "j", [None if n == 5 else "good" if n % 3 else "bad" for n in range(1, 51)])
    return task


def as_person(project, name):
    return lambda: project.annotators.ensure(name).rater


def nobody():
    raise AssertionError("Nothing is shown, so nobody is asked who they are.")


def spoiled(project, task, name="Cy"):
    """The rows on which the person's label would not be blind."""
    add_labels(project, task, name, ["good"] * 60)
    return set(range(1, 61)) - set(project.frames.labels(task).filter(rater=as_person(project, name)())["row"])


def test_filters_and_orders(project, task):
    _, flaws, quality = project.tasks.all()
    add_labels(project, flaws, "Ann", [("rude", "long"), ("wrong",), ("long",)])
    add_labels(project, quality, "Ann", [2, 5, 3])
    table, bob = RowTable(project, Reveal((task.id, flaws.id, quality.id))), as_person(project, "Bob")()
    for wanted, rows in {
        Filter("ANSWER 4."): [4],
        Filter("question"): list(range(1, 61)),
        Filter("topic"): [],
        Filter(cell=("topic", ("=sum",))): [20, 40, 60],
        Filter(labelled=True, by=bob): [1, 55],
        Filter("answer 1", labelled=False): list(range(11, 20)),
        Filter(trouble="failed"): [5],
        Filter(task=task.id, trouble="people differ"): [1],
        Filter(task=task.id, trouble="judge differs"): [1, 3, 6, 9],
        Filter(task=task.id, answer=Wanted(("bad",))): [1, 55],
        Filter(task=task.id, answer=Wanted(("bad",)), judge="j", labelled=True): [3, 6, 9],
        Filter(task=flaws.id, answer=Wanted(("long",))): [1, 3],
        Filter(task=quality.id, answer=Wanted(between=(3, 5))): [2, 3],
    }.items():
        assert table.matching(wanted).to_list() == rows, wanted
    keys = table.matching(Filter())
    assert table.ordered(keys, Order(Column("cell", "size"), True)).to_list() == list(range(60, 0, -1))
    assert table.ordered(keys, Order(Column("labels", task=quality.id), True)).to_list()[:4] == [2, 3, 1, 4]
    assert table.ordered(keys, Order(Column("answers", "j", task.id))).to_list()[:3] == [3, 6, 9]
    for column in columns_of(table).values():
        assert sorted(table.ordered(keys, Order(column))) == keys.to_list()


def test_a_first_visit_gives_nothing_away(project, task):
    table = RowTable(project, Reveal())
    keys = table.matching(Filter())
    assert page_of(table, nobody, Filter(), keys, 1)[0].labelled_by == ["Ann", "Bob"]
    sheet = sheet_of(table, nobody, keys.to_list())
    assert sheet.columns == ["original_id", "question", "answer", "size", "topic", "labelled by"]
    assert b"'=sum" in csv_bytes(sheet)
    with pytest.raises(InputError, match="Show"):
        table.matching(Filter(task=task.id, trouble="judge differs"))
    with pytest.raises(InputError, match="Show"):
        table.ordered(keys, Order(Column("answers", "j", task.id)))


def test_what_is_shown_downloaded_or_given_away_counts_as_seen(project, task):
    table, bad = RowTable(project, Reveal((task.id,))), Wanted(("bad",))
    page_of(table, as_person(project, "Cy"), Filter(), table.matching(Filter()), 1)
    assert spoiled(project, task) == set(range(1, PAGE + 1))

    sheet = sheet_of(table, as_person(project, "Di"), [1, 55, 56])
    assert sheet["verdict: Bob: label"].to_list() == ["bad", "bad", None]
    assert spoiled(project, task, "Di") == {1, 55, 56}  # by now Cy has labelled them all

    few = Filter("Answer 4.", task=task.id, answer=bad, judge="j")
    assert page_of(table, as_person(project, "Ed"), few, table.matching(few), 1) == []
    queue_rows(table, as_person(project, "Ed"), Filter(task=task.id, answer=bad, judge="j"), [30, 33])
    assert spoiled(project, task, "Ed") == {4, 30, 33}


def test_someone_who_works_alone_can_look_at_just_what_they_have_labelled(project, task):
    bob = as_person(project, "Bob")
    table = RowTable(project, Reveal((task.id,), labelled_by=bob()))
    said = [line.text(Column("labels", task=task.id)) for line in lines_of(table, bob, [1, 2])]
    assert said == ["good; bad", "(hidden)"]
    assert table.matching(Filter(task=task.id, trouble="judge differs")).to_list() == [1]
    assert spoiled(project, task, "Bob") == set()


def test_sealed_rows_keep_their_answers_and_notes_until_asked(project, task):
    add_judge(project, {"llm_client": "openai", "model": "never-called"}, "tunable")
    sealed = {row.id for row in filter(sealing_of(project).seals, project.rows.scan())}
    ann, cy = as_person(project, "Ann")(), as_person(project, "Cy")
    mode = project.failure_modes.ensure("Curt")
    project.notes.add([Note(f"n{row}", row, ann, "Too short", mode=mode.id) for row in range(1, 51)])
    table, said = RowTable(project, Reveal((task.id,), notes=True)), set(range(1, 51))
    assert set(table.matching(Filter(failure_mode=mode.id))) == said - sealed != said
    every = Filter(task=task.id, answer=Wanted(("good", "bad")), judge="j")
    assert set(table.matching(every)) == said - sealed - {5}
    order = table.ordered(table.matching(Filter()), Order(Column("answers", "j", task.id))).to_list()
    assert [row for row in order if row in sealed] == sorted(sealed)
    sheet = sheet_of(table, cy, range(1, 51)).filter(sealed="yes")
    assert set(sheet["notes"]) == {""} and set(sheet["verdict: j: answer"]) == {None}
    assert spoiled(project, task) == said - sealed
    (line,) = lines_of(RowTable(project, Reveal(notes=True, sealed=True)), cy, [min(sealed)])
    assert line.sealed and line.text(Column("notes")) == "[Curt] Too short"


def test_a_queued_download_comes_back_as_hand_picked_labels(project, task, tmp_path):
    table = RowTable(project, Reveal())
    assert queue_rows(table, nobody, Filter(), [40, 20, 21]) == (3, 0)
    assert take_back(project, [21, 22]) == 1
    assert waiting_rows(project, draw="targeted") == [20, 40]
    filled = sheet_of(table, nobody, [20, 40]).with_columns(verdict=pl.lit("bad"))
    (tmp_path / "done.csv").write_bytes(csv_bytes(filled))
    calibrant("import", project.place, tmp_path / "done.csv", "--annotator", "Cy")
    assert project.frames.labels(task).filter(draw="targeted")["row"].to_list() == [20, 40]
