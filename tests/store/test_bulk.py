"""Frames in and out of the store, and reading on several threads."""

import math
import random
import threading

import polars as pl
import pytest
from sqlalchemy import select

from calibrant.judging.results import row_results
from calibrant.store import dump, pieces
from calibrant.store.database import insert_frame
from calibrant.store.settings import Settings
from calibrant.store.tables.judging import calls
from calibrant.store.together import read_together
from tests.support.builders import VERDICT, add_answers, add_rows

SCHEMA = {"id": pl.Int64, "raw": pl.String, "cost": pl.Float64, "current": pl.Boolean}
NUMBERS = [0.1 + 0.2, 5e-324, 1.7e308, None, 1798793849.8061693]


def stored_and_read(project, frame):
    rest = {"repeat": 0, "swapped": False, "created_at": 1.0, "status": pl.lit("success"), "answers": pl.lit("{}")}
    with project.db.write() as connection:
        insert_frame(connection, calls, frame.with_columns(**rest))
    return project.db.frame(select(*calls.c[tuple(SCHEMA)]).order_by(calls.c.id), SCHEMA)


@pytest.mark.parametrize(
    "texts", [[], [""], [None], ["", ""], ["a", "a"], ["", None, "a\0b", "é😀\n", "1"], ["\x1f", "a"], ["a\x1fa", "a"]]
)
def test_a_frame_comes_back_as_it_went_in(project, texts):
    records = [(at + 1, text, NUMBERS[at], at == 1) for at, text in enumerate(texts)]
    found = stored_and_read(project, frame := pl.DataFrame(records, SCHEMA, orient="row"))
    assert (found.rows(), found.schema) == (records, frame.schema)


@pytest.mark.parametrize("outlier", [None, 1.1e-12, -8.6e9, 1e19, float("inf")])
def test_numbers_come_back_to_the_last_digit(project, outlier):
    dice = random.Random(0)
    numbers = [dice.choice((-1, 1)) * 10 ** dice.uniform(-11.6, 9.9) for _ in range(2500)]
    numbers += [0.0, 1.0, None, 2e-12, math.nextafter(2e-12, 1), math.nextafter(8e9, 0), -8e9, outlier]
    frame = pl.DataFrame({"id": range(1, len(numbers) + 1), "raw": None, "cost": numbers, "current": True}).cast(SCHEMA)
    assert stored_and_read(project, frame)["cost"].to_list() == numbers


@pytest.mark.parametrize("piece", [1, 4, 16, 1000])
def test_a_judge_is_read_whole_however_its_answers_lie_among_others(project, monkeypatch, piece):
    monkeypatch.setattr(pieces, "PIECE", piece)
    task, keys = project.tasks.save(VERDICT), add_rows(project, 30)
    add_answers(project, task, "own", ["bad"] * 10)
    for key in keys[5:]:
        version = add_answers(project, task, "own", {key: None if key % 10 == 0 else "good"})
        add_answers(project, task, "other", dict.fromkeys(keys[: key % 3 * 4], "bad"))
    found = [(each.row, each.answers.get(task.id), each.status) for each in row_results(project, version)]
    said = dict.fromkeys(keys, "good") | dict.fromkeys([1, 2, 3, 4, 5, 10], "bad") | {20: None, 30: None}
    assert found == [(key, answer, "success" if answer else "other_error") for key, answer in said.items()]
    assert project.tallies.rows_of_judge(version) == (28, 2)


def test_a_table_is_dumped_whole_and_in_order_whatever_its_key(project, monkeypatch):
    monkeypatch.setattr(dump, "FIRST_BATCH", 2)
    monkeypatch.setattr(dump, "MOST_RECORDS", 3)
    keys, task, person = add_rows(project, 7), project.tasks.save(VERDICT), project.annotators.ensure("ann")
    for to_judge in (True, False):
        project.ratings.expose(person.rater, keys, task.id, to_judge=to_judge)
    with project.db.read():
        tables = {name: list(batches) for name, _, batches in project.dump.tables()}
    assert [batch["id"].to_list() for batch in tables["rows"]] == [[1, 2], [3, 4, 5], [6, 7]]
    seen = pl.concat(tables["exposures"])["row", "to_judge"].rows()
    assert seen == [(key, to_judge) for key in keys for to_judge in (False, True)]


@pytest.mark.parametrize("seed", range(3))
def test_records_that_differ_from_the_batch_before_are_dumped_as_they_are(project, monkeypatch, seed):
    monkeypatch.setattr(dump, "FIRST_BATCH", 3)
    monkeypatch.setattr(dump, "MOST_RECORDS", 5)
    dice, records, usual = random.Random(seed), [], [None, None, True]
    choices = [None, "", "a", "A", "a ", "a\0", "a\0b", "1", "1.0"], [None, 0.0, 1.5], [True, False]
    for key in range(1, 400):
        if dice.random() < 0.2:
            place = dice.randrange(3)
            usual[place] = dice.choice(choices[place])
        records.append((key, *usual))
    stored_and_read(project, pl.DataFrame(records, SCHEMA, orient="row"))
    (batches,) = (batches for name, _, batches in project.dump.tables() if name == "calls")
    assert pl.concat(batches).select(*SCHEMA).rows() == records


def test_threads_read_one_moment_though_a_write_comes_between_their_starts(project, monkeypatch):
    marks, first, written = Settings.marks, threading.current_thread(), threading.Event()
    began = threading.Event()

    def staggered(settings):
        if threading.current_thread() is first:
            found = marks(settings)
            began.set()
            return found
        if not written.is_set():
            written.set()
            began.wait()
            writer = threading.Thread(target=add_rows, args=(project, 2))
            writer.start()
            writer.join()
        return marks(settings)

    monkeypatch.setattr(Settings, "marks", staggered)
    assert len(set(read_together(project.db, [project.rows.count] * 3, threads=2))) == 1


def test_a_failure_on_another_thread_ends_the_rest_and_is_raised(project):
    ending, done = threading.Event(), []
    with pytest.raises(ZeroDivisionError):
        read_together(project.db, [ending.wait, lambda: 1 / 0, lambda: done.append(1)], 2, ending)
    assert not done
