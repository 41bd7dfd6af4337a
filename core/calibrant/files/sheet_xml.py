"""What fastexcel does not tell of a sheet: its numbers in full, their formats, and its merged cells."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from xlsxwriter.utility import xl_cell_to_rowcol

from calibrant.files.number_formats import BUILT_IN, shown

Place = tuple[int, int]
"""A row and a column, from 0."""


class SheetXml:
    def __init__(self, data: bytes, sheet: str) -> None:
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        self.parts = {name.replace("\\", "/").lower(): name for name in self.archive.namelist()}
        book = self._tree("xl/workbook.xml")
        self.from_1904 = any(item.get("date1904") in ("1", "true") for item in book.iterfind("{*}workbookPr"))
        listed = next(item for item in book.iterfind("{*}sheets/{*}sheet") if item.get("name") == sheet)
        link = next(value for key, value in listed.items() if key.endswith("}id"))
        targets = {item.get("Id"): item.get("Target", "") for item in self._tree("xl/_rels/workbook.xml.rels")}
        self.path = posixpath.normpath(posixpath.join("/xl", targets[link].removeprefix("xl/")))[1:]
        self.merged: list[tuple[Place, Place]] = []
        """The first and last cell of each merged block. It is filled once `numbers` has been read to its end."""

    def numbers(self) -> Iterator[tuple[Place, str]]:
        """Each number, date and time, as the sheet shows it."""
        formats, row = self._formats(), -1
        with self.archive.open(self.parts[self.path.lower()]) as part:
            for _, item in ElementTree.iterparse(part):
                if item.tag.endswith("}row"):
                    row = int(item.get("r", row + 2)) - 1
                    yield from self._numbers_in(item, row, formats)
                    item.clear()
                elif item.tag.endswith("}mergeCell"):
                    first, _, last = item.get("ref", "").partition(":")
                    self.merged.append((xl_cell_to_rowcol(first), xl_cell_to_rowcol(last or first)))

    def _numbers_in(self, line: ElementTree.Element, row: int, formats: dict[str, str]) -> Iterator[tuple[Place, str]]:
        value, address, past = line.tag.removesuffix("row") + "v", None, -1
        for cell in line:
            # A cell without an address follows the one before it.
            address, past = (cell.get("r"), 0) if cell.get("r") else (address, past + 1)
            if cell.get("t", "n") == "n" and (number := cell.findtext(value)):
                at_row, column = xl_cell_to_rowcol(address) if address else (row, 0)
                if (text := shown(number, formats.get(cell.get("s", "0"), ""), self.from_1904)) is not None:
                    yield (at_row, column + past), text

    def _formats(self) -> dict[str, str]:
        """The format's code for each style."""
        if "xl/styles.xml" not in self.parts:
            return {}
        styles = self._tree("xl/styles.xml")
        own = {item.get("numFmtId"): item.get("formatCode", "") for item in styles.iterfind("{*}numFmts/{*}numFmt")}
        used = (item.get("numFmtId", "0") for item in styles.iterfind("{*}cellXfs/{*}xf"))
        return {str(style): own.get(number, BUILT_IN.get(int(number), "")) for style, number in enumerate(used)}

    def _tree(self, name: str) -> ElementTree.Element:
        return ElementTree.fromstring(self.archive.read(self.parts[name]))
