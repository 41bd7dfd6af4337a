"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

import fastexcel
import polars as pl
from xlsxwriter.utility import xl_cell_to_rowcol

from calibrant.files import limits
from calibrant.files.bounded import bounded
from calibrant.files.grid import HEADER_WITHIN, count_expected, table_from_grid
from calibrant.files.sheet_xml import Place, SheetXml
from calibrant.files.source import Upload
from calibrant.files.table import Table
from calibrant.names import find_name, quote, suggest

LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+\d+)"')


def is_workbook(file: Upload) -> bool:
    return file.data.startswith(b"PK\x03\x04")


def list_sheets(file: Upload, expect: Collection[str]) -> list[str]:
    """A workbook's sheets, the likeliest first. Other files have none."""
    return bounded(file.name, _sheets, file, tuple(expect)) if is_workbook(file) else []


def _sheets(file: Upload, expect: Collection[str]) -> list[str]:
    with _opened(file) as book:
        return _by_merit(book, expect)


def read_workbook(file: Upload, sheet: str | None, expect: Collection[str]) -> Table:
    with _opened(file) as book:
        chosen = _by_merit(book, expect)[0] if sheet is None else find_name(sheet, book.sheet_names)
        if chosen is None:
            raise file.refusal(f"It has no sheet {quote(sheet)}. {suggest(sheet or '', book.sheet_names)}")
        loaded = _load(book, chosen)
        offset = min((column.absolute_index for column in loaded.selected_columns), default=0)
        columns = [column.to_list() for column in _cells(loaded)]
        del loaded
        xml = SheetXml(file.data, chosen)
        _respell(columns, offset, xml)
    table = table_from_grid(file, enumerate(zip(*columns, strict=True), 1), expect)
    table = _with_both_spellings(table, offset, xml.merged)
    if sheet is None and len(book.sheet_names) > 1:
        table.notes.append(f"Of {len(book.sheet_names)} sheets, {quote(chosen)} was read.")
    return table


class _Shown(str):
    """A cell's text, and how fastexcel spells it."""

    __slots__ = ("earlier",)
    earlier: str


def _respell(columns: list[list[str]], offset: int, xml: SheetXml) -> None:
    for (row, column), text in xml.numbers():
        if 0 <= column - offset < len(columns) and row < len(cells := columns[column - offset]) and cells[row] != text:
            shown = _Shown(text)
            shown.earlier, cells[row] = cells[row], shown


def _with_both_spellings(table: Table, offset: int, merged: list[tuple[Place, Place]]) -> Table:
    """Also gives a merged cell's text to each of its rows. Across columns, it stays in the first."""
    names = dict(zip(table.places, table.columns, strict=True))
    earlier = {name: [getattr(cell, "earlier", cell) for cell in cells] for name, cells in table.columns.items()}
    for (top, left), (bottom, _) in merged:
        first, end = bisect_left(table.lines, top + 1), bisect_right(table.lines, bottom + 1)
        if left - offset in names and first < end and table.lines[first] == top + 1:
            cells = table.columns[names[left - offset]]
            cells[first:end] = [cells[first]] * (end - first)
    columns = {name: list(map(str, cells)) for name, cells in table.columns.items()}
    return replace(table, columns=columns).with_earlier(earlier)


@contextmanager
def _opened(file: Upload) -> Iterator[fastexcel.ExcelReader]:
    try:
        _check_size(file)
        book = fastexcel.read_excel(file.data)
        if sum(map(len, book.sheet_names)) > limits.CELL_BYTES:
            raise file.refusal("It has too many sheets. Copy the one that you need into a new workbook.")
        yield book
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
