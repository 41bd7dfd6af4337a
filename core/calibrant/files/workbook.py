"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import fastexcel
import polars as pl
from xlsxwriter.utility import xl_cell_to_rowcol

from calibrant.files import limits
from calibrant.files.grid import HEADER_WITHIN, count_expected, table_from_grid
from calibrant.files.source import Upload
from calibrant.files.table import Table
from calibrant.names import find_name, quote, suggest

LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+\d+)"')


def is_workbook(file: Upload) -> bool:
    return file.data.startswith(b"PK\x03\x04")


def list_sheets(file: Upload, expect: Collection[str]) -> list[str]:
    """A workbook's sheets, the likeliest first. Other files have none."""
    if not is_workbook(file):
        return []
    with _opened(file) as book:
        return _by_merit(book, expect)


def read_workbook(file: Upload, sheet: str | None, expect: Collection[str]) -> Table:
    with _opened(file) as book:
        chosen = _by_merit(book, expect)[0] if sheet is None else find_name(sheet, book.sheet_names)
        if chosen is None:
            raise file.refusal(f"It has no sheet {quote(sheet)}. {suggest(sheet or '', book.sheet_names)}")
        frame = _cells(_load(book, chosen))
    table = table_from_grid(file, enumerate(frame.iter_rows(), 1), expect)
    if sheet is None and len(book.sheet_names) > 1:
        table.notes.append(f"Of {len(book.sheet_names)} sheets, {quote(chosen)} was read.")
    return table


@contextmanager
def _opened(file: Upload) -> Iterator[fastexcel.ExcelReader]:
    try:
        _check_size(file)
        yield fastexcel.read_excel(file.data)
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, fastexcel.FastExcelError):
        raise file.refusal("It is cut off, damaged, or not a workbook. Save it again as .xlsx.") from None


def _check_size(file: Upload) -> None:
    """A sheet is read into one dense block, so its extent counts as much as its bytes."""
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.UNPACKED_BYTES:
            raise file.refusal(limits.TOO_LARGE_UNPACKED)
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")):
            with archive.open(name) as part:
                if last := LAST_CELL.search(part.read(4096)):
                    row, column = xl_cell_to_rowcol(last[1].decode())
                    if row * column > limits.CELLS:
                        raise file.refusal(limits.TOO_WIDE)


def _by_merit(book: fastexcel.ExcelReader, expect: Collection[str]) -> list[str]:
    """Visible sheets first; then those with the most of the expected names; then tables before notes."""
    if len(book.sheet_names) == 1:
        return book.sheet_names

    def merit(name: str) -> tuple[bool, int, bool, bool]:
        try:
            sheet = _load(book, name, HEADER_WITHIN)
        except fastexcel.FastExcelError:  # a chart on a sheet of its own
            return False, 0, False, False
        cells = [cell for row in sheet.to_polars().iter_rows() for cell in row if cell]
        is_table = min(sheet.width, sheet.height) > 1
        return sheet.visible == "visible", count_expected(cells, expect), is_table, bool(cells)

    return sorted(book.sheet_names, key=merit, reverse=True)


def _cells(sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
    """A failed formula must not pass for an empty cell, which would mean no answer."""
    batch, faults = sheet.to_arrow_with_errors()
    columns = pl.DataFrame(batch).fill_null("").get_columns()
    failed: dict[int, list[int]] = defaultdict(list)
    for fault in faults.errors if faults else ():
        failed[fault.offset_position[1]].append(fault.offset_position[0])
    for column, rows in failed.items():
        columns[column].scatter(rows, "#ERROR!")
    return pl.DataFrame(columns)


def _load(book: fastexcel.ExcelReader, name: str, rows: int | None = None) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, n_rows=rows, dtypes="string")
