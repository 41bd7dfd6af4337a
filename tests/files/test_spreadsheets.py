import csv
import io
import zipfile

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from calibrant.files import spreadsheets
from calibrant.files.spreadsheets import csv_bytes, escape, map_text, unescape, workbook_bytes

FORMULAS = ["=1+1", "+1 555", "-cmd", "@SUM(A1)", " =1", "\t=1", "-1+2"]


def csv_rows(table):
    return list(csv.reader(io.StringIO(csv_bytes(table).decode("utf-8-sig"), newline="")))


def test_csv_keeps_formulas_as_text_and_negative_numbers_as_numbers():
    table = pl.DataFrame({"=head": FORMULAS, "number": [-1.5] * 7, "as text": ["-3.25"] * 7})
    assert csv_rows(table) == [["'=head", "number", "as text"], *([f"'{text}", "-1.5", "-3.25"] for text in FORMULAS)]


def test_csv_holds_lists_as_json_and_escapes_categories():
    table = pl.DataFrame({"slots": [["é", "FALSE"], None], "kind": pl.Series(["=a", "b"], dtype=pl.Categorical)})
    assert csv_rows(table)[1:] == [['["é", "FALSE"]', "'=a"], ["", "b"]]


@given(st.lists(st.none() | st.text("'=+-@ \t\r\n1.e$", max_size=5), min_size=20))
def test_escaping_can_be_undone(texts):
    table = pl.DataFrame({"'=a": texts, "^b.*$": texts}, schema={"'=a": pl.String, "^b.*$": pl.String})
    assert map_text(map_text(table, escape), unescape).equals(table)


def test_a_workbook_has_typed_cells_and_no_formula_or_link():
    texts = [*FORMULAS, "007", "{=A1}", "http://example.invalid", "<r>&</r>"]
    table = pl.DataFrame({"text": texts}).with_columns(number=-1.5, flag=True, long_id=1234567890123456789)
    workbook = workbook_bytes(table)

    assert pl.read_excel(workbook).equals(table.cast({"long_id": pl.String}))
    sheet = zipfile.ZipFile(io.BytesIO(workbook)).read("xl/worksheets/sheet1.xml").decode()
    assert "</f>" not in sheet
    assert "hyperlink" not in sheet


def test_a_cell_too_long_for_excel_says_that_it_was_cut():
    cell = pl.read_excel(workbook_bytes(pl.DataFrame({"text": ["😀" * 20_000]}))).item()
    assert cell.endswith(spreadsheets.CUT)
    assert len(cell.encode("utf-16-le")) // 2 <= spreadsheets.CELL_CHARACTERS


def test_rows_past_a_sheet_go_on_to_the_next(monkeypatch):
    monkeypatch.setattr(spreadsheets, "SHEET_ROWS", 2)
    sheets = pl.read_excel(workbook_bytes(pl.DataFrame({"n": [1, 2, 3]})), sheet_id=0)
    assert [sheet["n"].to_list() for sheet in sheets.values()] == [[1, 2], [3]]
