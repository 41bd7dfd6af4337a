import io
import json
import zipfile

import polars as pl
import pytest

from calibrant.errors import FileError
from calibrant.files import limits, read_table, table_from_frame
from tests.support.tables import table, workbook


def test_a_file_past_200_mb_is_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(200 * 2**20 + 1)
    with pytest.raises(FileError, match="larger than 200 MB"):
        read_table(tmp_path / "big.csv")


def test_a_cell_may_hold_1_mb_and_no_more():
    read = table(f"id,a\n1,{'x' * 2**20}\n2,{'é' * (2**19 + 1)}\n")
    assert len(read.columns["a"][0]) == 2**20
    assert [(p.line, p.column, "larger than 1 MB" in p.cause) for p in read.problems] == [(3, "a", True)]


def test_a_million_and_one_rows_are_refused():
    frame = pl.select(id=pl.int_range(1_000_001))
    file = io.BytesIO()
    frame.write_parquet(file)
    for read in (lambda: table_from_frame(frame), lambda: table(file.getvalue(), "f.parquet")):
        with pytest.raises(FileError, match="more than 1,000,000 rows"):
            read()


@pytest.mark.parametrize(
    "make",
    [
        lambda count: ("id,a\n" + "1,x\n" * count, "f.csv"),
        lambda count: ('{"a": 1}\n' * count, "f.jsonl"),
        lambda count: (workbook(S=[["id", "a"], *[[1, "x"]] * count]), "f.xlsx"),
    ],
)
def test_every_reader_takes_the_last_row_within_the_limit_and_refuses_the_next(monkeypatch, make):
    monkeypatch.setattr(limits, "ROWS", 100)
    assert len(table(*make(100))) == 100
    with pytest.raises(FileError, match="rows, which is the limit"):
        table(*make(101))


def test_endless_empty_rows_or_cells_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "ROWS_WITH_EMPTY", 100)
    monkeypatch.setattr(limits, "CELLS", 100)
    for padding, message in [("\n", "rows with the empty ones"), (",", "cells, which is the limit")]:
        with pytest.raises(FileError, match=message):
            table("id,a\n1,x" + padding * 101)


@pytest.mark.parametrize("depth", [51, 100_000])
def test_deep_nesting_is_refused(depth):
    assert len(table(f'{{"a": {"[" * 50}{"]" * 50}}}', "f.jsonl")) == 1
    with pytest.raises(FileError, match="nested more than 50 deep"):
        table(f'{{"a": {"[" * depth}{"]" * depth}}}', "f.jsonl")


def test_rows_that_each_have_keys_of_their_own_are_refused():
    with pytest.raises(FileError, match="more than 1,000 columns"):
        table("\n".join(json.dumps({f"key{n}": 1}) for n in range(1001)), "f.jsonl")


def test_a_workbook_is_refused_by_its_unpacked_size(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    file = io.BytesIO(workbook(S=[["a"], ["x"]]))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", " " * 2**20)
    with pytest.raises(FileError, match="unpacks to more than"):
        table(file.getvalue(), "f.xlsx")


def test_a_stray_cell_in_a_sheets_far_corner_is_refused():
    with pytest.raises(FileError, match="50,000,000 cells"):
        table(workbook(S=[["a"], ["x"], *[[]] * 10_000, [*[None] * 16_000, "stray"]]), "f.xlsx")


def test_a_parquet_file_is_refused_by_its_unpacked_size(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    file = io.BytesIO()
    pl.DataFrame({"a": ["x" * 1000] * 2000}).write_parquet(file)
    with pytest.raises(FileError, match="unpacks to more than"):
        table(file.getvalue(), "f.parquet")
