import csv
import io
import json
from datetime import date

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from calibrant.errors import FileError, NotFoundError
from calibrant.files import Upload, read_table, table_from_frame
from calibrant.files.spreadsheets import csv_bytes
from calibrant.files.workbook import list_sheets
from tests.support.tables import parquet, table, workbook

CLEAN = {
    "id": ["007", "1e5", "1234567890123456789"],
    "question": ["Un café, s’il vous plaît?", "Größe; klein", "NA"],
    "answer": ['Two lines,\nand "quotes"', "5 €", "null"],
}
ROWS = [list(CLEAN), *map(list, zip(*CLEAN.values(), strict=True))]
RECORDS = pl.DataFrame(CLEAN).to_dicts()


def delimited(separator=",", rows=ROWS):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


FORMS = {
    "commas.csv": delimited(),
    "semicolons.csv": delimited(";"),
    "tabs.tsv": delimited("\t"),
    "tabs under another name.csv": delimited("\t"),
    "byte-order mark.csv": delimited().encode("utf-8-sig"),
    "utf-16.txt": delimited("\t").encode("utf-16"),
    "utf-16 big-endian.csv": ("\ufeff" + delimited()).encode("utf-16-be"),
    "windows-1252.csv": delimited(";").encode("cp1252"),
    "windows line ends.csv": delimited().replace("\n", "\r\n"),
    "old mac line ends.csv": delimited().replace("\n", "\r"),
    "no last line end.csv": delimited().rstrip(),
    "sep line.csv": "sep=;\n" + delimited(";"),
    "title.csv": "Answers of May\n" + delimited(),
    "title with a comma.csv": "Answers, May 2026\n\n" + delimited(";"),
    "padded title.csv": delimited(rows=[["Answers", "", ""], ["", "", ""], *ROWS]),
    "empty rows.csv": delimited(rows=[[], ROWS[0], [], ROWS[1], ["", " ", ""], *ROWS[2:], [], ["", "", ""]]),
    "empty columns.csv": delimited(rows=[[*row, "", ""] for row in ROWS]),
    "spaced header.csv": delimited(rows=[[f" {name} " for name in CLEAN], *ROWS[1:]]),
    "space after commas.csv": "\n".join(", ".join(f'"{c.replace(chr(34), chr(34) * 2)}"' for c in row) for row in ROWS),
    "list.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "columns.json": json.dumps(CLEAN),
    "pandas.json": json.dumps({name: dict(enumerate(cells)) for name, cells in CLEAN.items()}),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, RECORDS)).encode("utf-8-sig"),
    "lines under another name.txt": "\n".join(map(json.dumps, RECORDS)),
    "book.xlsx": workbook(Data=ROWS),
    "book with a title.XLSX": workbook(About=[["Made in May"]], Data=[["Answers"], [], *([None, *r] for r in ROWS)]),
    "frame.parquet": parquet(pl.DataFrame(CLEAN)),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_as_the_clean_file(name):
    read = table(FORMS[name], name)
    assert (read.columns, read.problems) == (CLEAN, [])


@given(
    st.lists(st.lists(st.text('ab ,;\t"\n|é', max_size=8), min_size=2, max_size=2), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
)
def test_any_cells_come_back_as_written(rows, separator):
    rows = [[str(number), *row] for number, row in enumerate(rows)]
    read = table(delimited(separator, [["id", "a", "b"], *rows]), expect=["id"])
    assert [list(read.record(index).values()) for index in range(len(read))] == rows


def test_a_space_after_each_comma_is_dropped_and_a_cells_own_is_kept():
    assert table('id, a, b\n1,"x, y", z\n').record(0) == {"id": "1", "a": "x, y", "b": "z"}
    assert table("id,a\n1,  indented\n").columns["a"] == ["  indented"]


def test_lines_count_titles_gaps_and_cells_of_many_lines():
    assert table('sep=,\nTitle\nid,a\n1,"x\ny"\n\n2,z\n').lines == [4, 7]
    assert table('[\n{"a": 1,\n "b": 2},\n{"a": 3}]', "f.json").lines == [2, 4]
    assert table(workbook(S=[[], ["id", "a"], [], [1, "x"]]), "f.xlsx").lines == [4]


def test_expected_names_find_a_header_under_lines_as_wide_as_itself():
    text = "Exported by,Ann\nDate,May\nOriginal ID,verdict\n1,good\n"
    assert table(text, expect=["original_id", "verdict"]).columns == {"Original ID": ["1"], "verdict": ["good"]}


def test_a_cell_that_happens_to_be_an_expected_name_is_no_header():
    assert table("language,text\nen,Hello\nid,Halo\nfr,Salut\n", expect=["id"]).columns["language"] == [
        "en",
        "id",
        "fr",
    ]


def test_an_unnamed_column_with_cells_is_kept():
    assert table(",answer\n0,x\n1,y\n").columns == {"column 1": ["0", "1"], "answer": ["x", "y"]}


def test_an_accent_late_in_a_long_file_decides_its_encoding():
    read = table(("id,a\n" + "1,plain\n" * 40_000 + "2,café\n").encode("cp1252"))
    assert read.columns["a"][-1] == "café"
    assert "windows-1252" in read.notes[0]


def test_json_keeps_numbers_as_written_and_structures_as_they_are():
    read = table('{"id": 1e5, "a": [1.10], "b": NaN}\n{"ID": 1234567890123456789, "a": 2.5}', "f.jsonl")
    assert read.columns == {"id": ["1e5", 1234567890123456789], "a": [[1.1], 2.5], "b": [None, ""]}


def test_one_row_of_two_chats_is_not_taken_for_columns():
    chat = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    assert table(json.dumps({"a": chat, "b": chat}), "f.json").columns == {"a": [chat], "b": [chat]}


def test_a_workbook_gives_its_cells_as_a_person_reads_them():
    read = table(workbook(S=[["id", "ok", "score"], [7, True, 4.5]]), "f.xlsx")
    assert read.record(0) == {"id": "7", "ok": "true", "score": "4.5"}


def test_a_failed_formula_is_not_an_empty_cell():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, ["id", "score"])
        sheet.write(2, 1, 1)
        sheet.write_formula(2, 2, "=1/0", None, "#DIV/0!")
    assert table(file.getvalue(), "f.xlsx").record(0) == {"id": "1", "score": "#ERROR!"}


def test_the_sheet_is_the_one_asked_for_or_the_one_with_the_expected_names():
    data = workbook(Totals=[["a", "b"], [1, 2]], Labels=[["id", "verdict"], [1, "good"]])
    assert list_sheets(Upload("f.xlsx", data), ["verdict"]) == ["Labels", "Totals"]
    assert table(data, expect=["verdict"]).notes == ['Of 2 sheets, "Labels" was read.']
    assert list(table(data, sheet="totals", expect=["verdict"]).columns) == ["a", "b"]
    with pytest.raises(FileError, match=r'no sheet "Lables". Did you mean "Labels"'):
        table(data, sheet="Lables")


def test_a_frame_gives_only_what_json_can_hold():
    frame = pl.DataFrame({"day": [date(2026, 5, 1), None], "x": [float("nan"), None], "tags": [["a"], None]})
    read = table_from_frame(frame.with_columns(small=pl.Series([0.1, None], dtype=pl.Float32)))
    assert read.columns == {"day": ["2026-05-01"], "x": [None], "tags": [["a"]], "small": [0.1]}


def test_a_row_with_too_many_cells_is_set_aside_with_its_line():
    read = table("id,a\n1,x\n2,y, and z\n3,w\n")
    assert read.columns["id"] == ["1", "3"]
    assert str(read.problems[0]).startswith("file.csv, line 3: This row has 3 cells, and the header 2.")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.csv", 'id,a\n1,x\n2,"half of', "line 3: A quoted cell in this row never ends"),
        ("f.csv", "id,a,b\n1,x,y\n2,x", "line 3: The file seems cut off"),
        ("f.csv", 'id,a\n1,"Hi" he said\n', "line 2: Text follows a closing quote"),
        ("f.csv", "id,a,a\n1,x,y\n", 'line 1: Two columns are named "a"'),
        ("f.csv", "", "It is empty"),
        ("f.csv", "id,a\n", "It has no rows"),
        ("f.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\xff", "not text"),
        ("f.jsonl", '{"a": 1}\n{"a": "ha', "line 2: The file is cut off"),
        ("f.json", '[{"a": 1},\n{"a": 2}', "line 2: The file is cut off"),
        ("f.jsonl", '{"a": 1}\n{a: 2}\n{"a": 3}', "line 2: This is not valid JSON"),
        ("f.jsonl", '{"a": 1, "a": 2}', 'line 1: The key "a" stands twice'),
        ("f.jsonl", '{"a": "\\ud83d"}', 'line 1, column "a": This text holds half of a character'),
        ("f.json", "[1, 2]", "A row must be an object"),
        ("f.xlsx", FORMS["book.xlsx"][:-200], "cut off, damaged"),
        ("f.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as .xlsx"),
        ("f.parquet", FORMS["frame.parquet"][:-20], "cut off, damaged"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_broken_file_is_refused_with_its_place_and_cause(name, content, message):
    with pytest.raises(FileError) as refusal:
        table(content, name)
    assert str(refusal.value).startswith(name)
    assert message in str(refusal.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(NotFoundError, match=r"There is no file .*rows\.csv"):
        read_table(tmp_path / "rows.csv")


@pytest.mark.parametrize(
    "cells",
    [
        ['"The bridge is closed.', "Take the ferry.", 'It leaves at noon."', "We waited."],
        ['"Shut the gate," she said.', "He shut it."],
        ['"Never closed', "Next"],
        ['"Stop, thief!"', 'A 5" nail'],
        ['"Hello."', "He left."],
    ],
)
def test_quotes_in_a_tab_separated_file_may_be_only_text(cells):
    text = "Title\n\nid\ta\tb\n" + "".join(f"{number}\t{cell}\t{cell}\n" for number, cell in enumerate(cells))
    assert table(text, "f.tsv").columns["a"] == cells
    last = "id\ta\r\n" + "".join(f"{number}\t{cell}\r\n" for number, cell in enumerate(cells))
    assert table(last, "f.tsv").columns["a"] == cells


@pytest.mark.parametrize("cell", ["def f():\n\treturn 1", 'say "hi"', "a\tb", "two\nlines"])
def test_a_tab_separated_file_that_quotes_its_cells_still_does(cell):
    assert table(delimited("\t", [["id", "a"], ["1", cell], ["2", "x"]]), "f.tsv").columns["a"] == [cell, "x"]


@pytest.mark.parametrize(
    "top",
    [
        [["ResponseId", "Q1"], ["Response ID", "Answer"], ['{"ImportId":"_recordId"}', '{"ImportId":"QID1"}']],
        [["Key", "Q1"], ["Who", "Answer"], ['{"ImportId":"_recordId"}', '{"ImportId":"QID1"}']],
        [["ResponseId", "Q1"], ["Response ID", "Answer"]],
        [["Respondent ID", "Q1"], ["", "Open-Ended Response"]],
    ],
)
def test_a_surveys_further_header_lines_are_no_rows(top):
    rows = [*top, ["R_1", "Yes"], ["R_2", "No"]]
    for read in (table(delimited(rows=rows), expect=["answer"]), table(workbook(S=rows), "f.xlsx")):
        assert read.columns == {top[0][0]: ["R_1", "R_2"], "Q1": ["Yes", "No"]}
        assert "survey's header" in read.notes[0]


def test_bytes_are_text_where_they_can_be_and_else_kept_whole():
    read = table(parquet(pl.DataFrame({"a": ["é".encode(), b"\xff\x00"], "b": [{"bytes": b"\x89PNG"}, None]})))
    assert read.columns == {
        "a": ["é", "data:application/octet-stream;base64,/wA="],
        "b": [{"bytes": "data:image/png;base64,iVBORw=="}, None],
    }
    assert read.earlier["a"] == ["é", "\\xff\0"]
    assert len(read.notes) == 2


def test_a_downloaded_table_imports_as_it_was_and_other_files_keep_their_apostrophes():
    cells = {"=name": ["- one, two\n- three", "=1+1", "'=x", "'tis", "-5"], "b": ["@ann", "", "x", "y", ""]}
    data = csv_bytes(pl.DataFrame(cells))
    assert table(data).columns == cells
    assert table(data).earlier["b"][0] == "'@ann"
    for other in ("\ufeffa\n'-' is a dash\n", "\ufeffa\r\n'-' is a dash\r\n", "a\n'-' is a dash\r\n"):
        assert table(other).columns == {"a": ["'-' is a dash"]}
