"""CSV and TSV."""

import csv
import re
from array import array
from collections.abc import Collection, Iterator
from dataclasses import replace

import clevercsv

from calibrant.files import limits
from calibrant.files.grid import HEADER_WITHIN, Line, count_expected, table_from_grid
from calibrant.files.source import Upload, with_newlines
from calibrant.files.table import Table

SEPARATORS = ",;\t|"
EXCEL_SEPARATOR = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
QUOTED_CELL = re.compile(r'(?<![^,;\t|\r\n])( *+)"(?:[^"]++|"")*+(?:"|\Z)')
WORDS = re.compile(r"[^,;\t|\n ][^,;\t|\n]*")
LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")

# The module's own limit, 128 KB, is below ours, which is checked later, when the cell's column is known.
csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))


def read_delimited(file: Upload, text: str, expect: Collection[str]) -> Table:
    if text.count("\n") == text.count("\r\n"):  # the line ends inside cells were converted with the rest
        text = with_newlines(text)
    if stated := EXCEL_SEPARATOR.match(text):
        text = text[stated.end() :]
    outline = _outline(text)
    separator = stated[1] if stated else _separator(outline.replace("q", "x"), _beside_names(text, expect))
    spaced = f"{separator} " in outline and f"{separator}x" not in outline
    if text.count(separator) > limits.CELLS:
        raise file.refusal(limits.TOO_WIDE)
    starts = array("L")

    def noted(lines: Iterator[Line]) -> Iterator[Line]:
        for line in lines:
            starts.append(line[0])
            if len(starts) > limits.ROWS_WITH_EMPTY:
                raise file.refusal(limits.TOO_MANY_EMPTY)
            yield line

    table = table_from_grid(file, noted(_lines(file, text, separator, spaced)), expect)
    return replace(table, starts=starts[1:] if stated else starts)


def _outline(text: str) -> str:
    """The first lines with q for each quoted cell and x for the others, since prose and JSON mislead the detector."""
    bare = with_newlines(QUOTED_CELL.sub(r'\1"', text[: 2 * limits.CELL_BYTES]))
    lines = [line[:5000] for line in bare.split("\n", 200)[:200] if line.strip()]
    return WORDS.sub(lambda words: "q" if words[0] == '"' else "x", "\n".join(lines[:20]))


def _beside_names(text: str, expect: Collection[str]) -> list[str]:
    """The separators that cut the most of the expected names out of one line."""
    lines = text[:20_000].replace('"', "").splitlines()[:HEADER_WITHIN]
    hits = {mark: max((count_expected(line.split(mark), expect) for line in lines), default=0) for mark in SEPARATORS}
    return [mark for mark in SEPARATORS if hits[mark] == max(hits.values())]


def _separator(outline: str, candidates: list[str]) -> str:
    unpunctuated = re.sub(r"[,;] +x", "", outline)
    sample = unpunctuated if any(mark in unpunctuated for mark in candidates) else outline
    dialect = clevercsv.Detector().detect(sample.replace(" ", ""), delimiters=candidates)
    return (dialect and dialect.delimiter) or candidates[0]


def _lines(file: Upload, text: str, separator: str, spaced: bool) -> Iterator[Line]:
    """`spaced` says that a space stands before every unquoted cell, and so is no part of it."""
    lines = (line[0] for line in LINE.finditer(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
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
        cause = (
            f"The file seems cut off: its last row has {width} of {before} cells. Copy it again, or complete the row."
        )
        raise file.refusal(cause, start - 1)
