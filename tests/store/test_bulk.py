"""Frames in and out of the store, and reading on several threads."""

import threading

import polars as pl
import pytest
from sqlalchemy import select

from calibrant.store import dump
from calibrant.store.database import insert_frame
from calibrant.store.settings import Settings
from calibrant.store.tables.judging import calls
from calibrant.store.together import read_together
from tests.support.builders import VERDICT, add_rows

SCHEMA = {"id": pl.Int64, "raw": pl.String, "cost": pl.Float64, "current": pl.Boolean}
NUMBERS = [0.1 + 0.2, 5e-324, 1.7e308, None, 1798793849.8061693]


@pytest.mark.parametrize(
    "texts", [[], [""], [None], ["", ""], ["a", "a"], ["", None, "a\0b", "é😀\n", "1"], ["\x1f", "a"], ["a\x1fa", "a"]]
)
def test_a_frame_comes_back_as_it_went_in(project, texts):
    records = [(at + 1, text, NUMBERS[at], at == 1) for at, text in enumerate(texts)]
    frame = pl.DataFrame(records, SCHEMA, orient="row")
    rest = {"repeat": 0, "swapped": False, "created_at": 1.0, "status": pl.lit("success"), "answers": pl.lit("{}")}
    with project.db.write() as connection:
        insert_frame(connection, calls, frame.with_columns(**rest))
    found = project.db.frame(select(*calls.c[tuple(SCHEMA)]).order_by(calls.c.id), SCHEMA)
    assert (found.rows(), found.schema) == (records, frame.schema)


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
