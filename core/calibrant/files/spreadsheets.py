"""Tables for spreadsheets. Text never turns into a formula there, and numbers stay numbers."""

import codecs
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from itertools import chain
from typing import Any

import polars as pl

ESCAPING = "apostrophe"
"""The name under which a file records that `escape` was applied to it."""

# Text that already starts with apostrophes gets one more, so that taking one off always restores it.
_FORMULA = r"'*(?:\s*[=+\-@]|[\t\r])"
_NEGATIVE_NUMBER = r"-[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"

SHEET_ROWS = 1_048_575
CELL_CHARACTERS = 32_767
EXACT_DIGITS = 15
CUT = "… [Excel holds no more in one cell. The CSV has all of it.]"


def escape(text: pl.Expr) -> pl.Expr:
    """Puts an apostrophe before text that a spreadsheet would take for a formula."""
    risky = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(f"^{_NEGATIVE_NUMBER}$")
    return pl.when(~risky).then(text).otherwise(text.str.replace("^", "'"))


def unescape(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^'({_FORMULA})", "${1}")


def map_text(table: pl.DataFrame, change: Callable[[pl.Expr], pl.Expr]) -> pl.DataFrame:
    """Applies `escape` or `unescape` to every text cell, and to the header."""
    changed = table.with_columns(change(pl.col(pl.String)))
    header = pl.Series("name", table.columns, pl.String).to_frame()
    changed.columns = header.select(change(pl.col("name"))).to_series().to_list()
    return changed


def flatten(table: pl.DataFrame) -> pl.DataFrame:
    """Lists and objects become JSON text, and categories plain text."""
    nested = (column for column in table if column.dtype.is_nested() or column.dtype == pl.Object)
    return table.with_columns(
        *(pl.Series(column.name, map(_as_json, column.to_list()), pl.String) for column in nested),
        pl.selectors.by_dtype(pl.Categorical, pl.Enum).cast(pl.String),
    )


def _as_json(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False, default=str)


def csv_bytes(table: pl.DataFrame) -> bytes:
    return b"".join(csv_pieces(table.clear(), [table]))


def csv_pieces(header: pl.DataFrame, batches: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    """A CSV file with the columns of `header`, and a byte-order mark, without which Excel does not read UTF-8.

    If anything was escaped, the last line alone ends in CR LF. Every reader of CSV takes that as any line end, no
    other writer does it, and saving the file again undoes it. So it tells these apostrophes from a user's own.
    """
    piece, escaped = b"", False
    for number, batch in enumerate(chain([header], (batch for batch in batches if batch.height))):
        yield piece
        plain = flatten(batch)
        safe = map_text(plain, escape)
        escaped = escaped or not safe.equals(plain)
        piece = safe.write_csv(include_header=not number).encode("utf-8" if number else "utf-8-sig")
    yield piece[:-1] + b"\r\n" if escaped else piece


def has_escape_mark(data: bytes) -> bool:
    return data.startswith(codecs.BOM_UTF8) and data.endswith(b"\r\n") and data[data.find(b"\n") - 1] != ord("\r")


def workbook_bytes(table: pl.DataFrame) -> bytes:
    """An Excel workbook with typed cells. Rows past one sheet's limit go on to the next."""
    import xlsxwriter

    buffer = io.BytesIO()
    options = {"constant_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(buffer, options) as workbook:
        bold = workbook.add_format({"bold": True})
        for start in range(0, max(table.height, 1), SHEET_ROWS):
            part = flatten(table.slice(start, SHEET_ROWS))
            sheet = workbook.add_worksheet()
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, bold)
            for place, column in enumerate(part):
                sheet.set_column(place, place, _width(column))
                _write_cell(sheet, 0, place, column.name)
            for line, cells in enumerate(part.iter_rows(), 1):
                for place, cell in enumerate(cells):
                    _write_cell(sheet, line, place, cell)
    return buffer.getvalue()


def _width(column: pl.Series) -> int:
    return min(max(len(str(cell)) for cell in [column.name, *column.head(100)]) + 2, 60)


def _write_cell(sheet: Any, line: int, place: int, cell: object) -> None:
    if cell is None or (isinstance(cell, float) and not math.isfinite(cell)):
        return
    if isinstance(cell, bool):
        sheet.write_boolean(line, place, cell)
    elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 10**EXACT_DIGITS):
        sheet.write_number(line, place, cell)
    elif isinstance(cell, date | datetime):
        sheet.write_datetime(line, place, cell)
    else:
        _write_text(sheet, line, place, str(cell))


def _write_text(sheet: Any, line: int, place: int, text: str) -> None:
    units = text.encode("utf-16-le")  # Excel counts an emoji as two characters
    if len(units) > 2 * CELL_CHARACTERS:
        text = units[: 2 * (CELL_CHARACTERS - len(CUT))].decode("utf-16-le", errors="ignore") + CUT
    if re.fullmatch(r"<r>.*</r>\n?", text, re.DOTALL):
        # xlsxwriter copies such a string into the file as markup. In pieces, it is escaped like any other.
        sheet.write_rich_string(line, place, text[0], text[1], text[2:])
    else:
        sheet.write_string(line, place, text)
