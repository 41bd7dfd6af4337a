"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import replace

import fastexcel
from xlsxwriter.utility import xl_cell_to_rowcol

from calibrant.files import limits
from calibrant.files.grid import HEADER_WITHIN, table_from_grid
from calibrant.files.source import Upload
from calibrant.files.table import Table
from calibrant.names import find_name, fold, quote, suggest

LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+\d+)"')


def read_workbook(file: Upload, sheet: str | None, expect: Collection[str]) -> Table:
    try:
        _check_size(file)
        book = fastexcel.read_excel(file.data)
        chosen = _likeliest_sheet(book, expect) if sheet is None else find_name(sheet, book.sheet_names)
        if chosen is None:
            raise file.refusal(f"It has no sheet {quote(sheet)}. {suggest(sheet or '', book.sheet_names)}")
        frame = _load(book, chosen).to_polars().fill_null("")
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, fastexcel.FastExcelError):
        raise file.refusal("It is cut off, damaged, or not a workbook. Save it again as .xlsx.") from None
    table = table_from_grid(file, enumerate(frame.iter_rows(), 1), expect)
    unsure = sheet is None and len(book.sheet_names) > 1
    notes = [f"Of {len(book.sheet_names)} sheets, {quote(chosen)} was read."] if unsure else []
    return replace(table, sheet=chosen, sheets=book.sheet_names, notes=notes + table.notes)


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


def _likeliest_sheet(book: fastexcel.ExcelReader, expect: Collection[str]) -> str:
    """The first visible sheet with the most of the expected names, and a table rather than a note."""
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    expected = {fold(name) for name in expect}

    def merit(name: str) -> tuple[bool, int, bool, bool]:
        try:
            sheet = _load(book, name, HEADER_WITHIN)
        except fastexcel.FastExcelError:  # a chart on a sheet of its own
            return False, 0, False, False
        cells = {fold(cell) for row in sheet.to_polars().iter_rows() for cell in row if cell}
        return sheet.visible == "visible", len(expected & cells), min(sheet.width, sheet.height) > 1, bool(cells)

    return max(book.sheet_names, key=merit)


def _load(book: fastexcel.ExcelReader, name: str, rows: int | None = None) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, n_rows=rows, dtypes="string")
