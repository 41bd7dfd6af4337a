import io

import pytest
import xlsxwriter

from calibrant.files.number_formats import shown
from tests.support.tables import table


@pytest.mark.parametrize(
    ("written", "code", "text"),
    [
        ("1.6E-19", "General", "1.6E-19"),
        ("6.022E+23", "", "6.022E+23"),
        ("0.30000000000000004", "", "0.3"),
        ("1E-5", "General", "0.00001"),
        ("-0", "", "0"),
        ("100", "@", "100"),
        ("1.23456789012345E+18", "0", "1234567890123450000"),
        ("1234567890123456789", "", "1234567890123456789"),
        ("42", "00000", "00042"),
        ("12345678", "000\\-00\\-0000", "012-34-5678"),
        ("7", '"ID-"000', "ID-007"),
        ("2.5", "0.00", "2.50"),
        ("3.5", "0", "3.5"),
        ("0.15", "0%", "15%"),
        ("0.153", "0%", "15.3%"),
        ("1234", "#,##0", "1234"),
        ("-1234.5", '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "-$1,234.50"),
        ("5", "#,##0.00\\ [$€-407]", "5.00 €"),
        ("5", '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$5.00"),
        ("3", '0 "days"', "3 days"),
        ("3", 'General" kg"', "3 kg"),
        ("12000", "0.00E+00", "1.20E+04"),
        ("1.5", "# ?/?", "1 1/2"),
        ("0.3958333333333333", "hh:mm", "09:30"),
        ("0.3958333333333333", "h:mm:ss", "9:30:00"),
        ("0.875", "h:mm AM/PM", "21:00"),
        ("1.104166666666667", "[h]:mm", "26:30"),
        ("0.0038252314814814816", "mm:ss.0", "05:30.5"),
        ("46085", "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "2026-03-04"),
        ("46085.5", "dd/mm/yyyy hh:mm", "2026-03-04 12:00"),
        ("1", "yyyy-mm-dd", "1900-01-01"),
        ("1E+300", "yyyy-mm-dd", None),
    ],
)
def test_a_number_is_read_as_the_sheet_shows_it(written, code, text):
    assert shown(written, code) == text


@pytest.mark.parametrize("options", [{}, {"date_1904": True}])
def test_a_sheet_gives_what_it_shows_and_the_spelling_that_stored_rows_may_have(options):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        book.add_worksheet("Notes")
        sheet = book.add_worksheet("Rows")
        sheet.merge_range("B1:E1", "Answers of March")
        sheet.write_row("B3", ["id", None, "question", "answer"])
        sheet.write_column("B4", [41, 42, 43], book.add_format({"num_format": "00000"}))
        sheet.merge_range("D4:D5", "When?")
        sheet.write("E4", 46085 - 1462 * len(options), book.add_format({"num_format": 14}))
        sheet.write_formula("E5", "=1.6/10^19", None, 1.6e-19)
        sheet.write("E6", "0042")
    read = table(file.getvalue(), "f.xlsx")
    assert read.columns == {
        "id": ["00041", "00042", "00043"],
        "question": ["When?", "When?", ""],
        "answer": ["2026-03-04", "1.6E-19", "0042"],
    }
    assert read.earlier == {
        "id": ["41", "42", "43"],
        "question": ["When?", "", ""],
        "answer": ["2026-03-04 00:00:00", "0", "0042"],
    }
    assert read.take([1]).renamed({"id": "key"}).earlier["key"] == ["42"]
