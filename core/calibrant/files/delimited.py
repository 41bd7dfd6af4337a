"""CSV and TSV."""

import csv
import re
from collections.abc import Collection, Iterator

import clevercsv

from calibrant.files import limits
from calibrant.files.grid import Line, table_from_grid
from calibrant.files.source import Upload, with_newlines
from calibrant.files.table import Table

SEPARATORS = ",;\t|"
EXCEL_SEPARATOR = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
QUOTED_CELL = re.compile(r'(?<![^,;\t|\r\n]) *"(?:[^"]++|"")*+(?:"|\Z)')
LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")

# The module's own limit, 128 KB, is below ours, which is checked later, when the cell's column is known.
csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))


def read_delimited(file: Upload, text: str, expect: Collection[str]) -> Table:
    if text.count("\n") == text.count("\r\n"):  # the line ends inside cells were converted with the rest
        text = with_newlines(text)
    if stated := EXCEL_SEPARATOR.match(text):
        separator, text = stated[1], text[stated.end() :]
    else:
        separator = _separator(text)
    return table_from_grid(file, _lines(file, text, separator), expect)


def _separator(text: str) -> str:
    # What quoted cells hold, JSON above all, says nothing about the separator and misleads the detector.
    outline = with_newlines(QUOTED_CELL.sub("x", text[: 2 * limits.CELL_BYTES])).replace('"', "").replace("'", "")
    sample = "\n".join([line for line in outline.split("\n", 200)[:200] if line.strip()][:20])
    dialect = clevercsv.Detector().detect(re.sub(r"[^,;\t|\n]{20,}|\\", "x", sample), delimiters=SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _lines(file: Upload, text: str, separator: str) -> Iterator[Line]:
    reader = csv.reader((line[0] for line in LINE.finditer(text)), delimiter=separator, strict=True)
    start, width, before = 1, 0, 0
    try:
        for cells in reader:
            yield start, cells
            start, width, before = reader.line_num + 1, len(cells), width or before
    except csv.Error as error:
        if "end of data" in str(error):
            cause = "A quoted cell in this row never ends. The file is cut off, or a closing quote is missing."
        else:
            cause = 'Text follows a closing quote. Inside a quoted cell, write a quote twice: "say ""hi""".'
        raise file.refusal(cause, start) from None
    if width < before and not text.endswith(("\n", "\r")) and any(map(str.strip, cells)):
        cause = f"The file is cut off: its last row has {width} of {before} cells. Save or copy it again."
        raise file.refusal(cause, start - 1)
