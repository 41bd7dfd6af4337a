"""CSV and TSV."""

import csv
import re
from array import array
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from calibrant.errors import FileError
from calibrant.files import limits
from calibrant.files.grid import HEADER_WITHIN, Line, count_expected, table_from_grid
from calibrant.files.source import Upload, with_newlines
from calibrant.files.table import Table
from calibrant.files.tabs import quotes_are_text
from calibrant.libraries import importing

SEPARATORS = ",;\t|"
EXCEL_SEPARATOR = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
QUOTED_CELL = re.compile(r'(?<![^,;\t|\r\n])( *+)"(?:[^"]++|"")*+(?:"|\Z)')
WORDS = re.compile(r"[^,;\t|\n ][^,;\t|\n]*")
LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")

# The module's own limit, 128 KB, is below ours, which is checked later, when the cell's column is known.
csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))


def read_delimited(file: Upload, text: str, expect: Collection[str]) -> Table:
    stated = EXCEL_SEPARATOR.match(text)
    start = stated.end() if stated else 0
    converted = text.count("\n") == text.count("\r\n")  # the line ends inside cells were converted with the rest

    def lines() -> Iterator[str]:
        found = (line[0] for line in LINE.finditer(text, start))
        return map(with_newlines, found) if converted else found

    outline = _outline(text[start : start + 2 * limits.CELL_BYTES])
    separator = stated[1] if stated else _separator(outline.replace("q", "x"), _beside_names(text, expect))
    spaced = f"{separator} " in outline and f"{separator}x" not in outline
    if text.count(separator) > limits.CELLS:
        raise file.refusal(limits.TOO_WIDE)

    def read(quoted: bool) -> Table:
        starts = array("L")

        def noted(grid: Iterator[Line]) -> Iterator[Line]:
            for line in grid:
                starts.append(line[0])
                if len(starts) > limits.ROWS_WITH_EMPTY:
                    raise file.refusal(limits.TOO_MANY_EMPTY)
                yield line

        grid = _cells(file, lines(), separator, spaced, quoted, ends=text.endswith(("\n", "\r")))
        table = table_from_grid(file, noted(grid), expect)
        return replace(table, starts=starts[1:] if stated else starts)

    if not (separator == "\t" and '"' in text and quotes_are_text(lines)):
        return read(quoted=True)
    table = read(quoted=False)
    with suppress(FileError):
        other = read(quoted=True)
        if other.columns != table.columns:
            table.notes.append("Each line was read as one row, and its quotes as part of the text.")
        if other.lines == table.lines:
            return table.with_earlier(other.columns)
    return table


def _outline(text: str) -> str:
    """The first lines with q for each quoted cell and x for the others, since prose and JSON mislead the detector."""
    bare = with_newlines(QUOTED_CELL.sub(r'\1"', text))
    lines = [line[:5000] for line in bare.split("\n", 200)[:200] if line.strip()]
    return WORDS.sub(lambda words: "q" if words[0] == '"' else "x", "\n".join(lines[:20]))


def _beside_names(text: str, expect: Collection[str]) -> list[str]:
    """The separators that cut the most of the expected names out of one line."""
    lines = text[:20_000].replace('"', "").splitlines()[:HEADER_WITHIN]
    hits = {mark: max((count_expected(line.split(mark), expect) for line in lines), default=0) for mark in SEPARATORS}
    return [mark for mark in SEPARATORS if hits[mark] == max(hits.values())]


def _separator(outline: str, candidates: list[str]) -> str:
    if len(candidates) == 1:
        return candidates[0]
    unpunctuated = re.sub(r"[,;] +x", "", outline)
    sample = unpunctuated if any(mark in unpunctuated for mark in candidates) else outline
    with importing:  # a fifth of a second, and few files need it
        import clevercsv

    dialect = clevercsv.Detector().detect(sample.replace(" ", ""), delimiters=candidates)
    return (dialect and dialect.delimiter) or candidates[0]


def _cells(
    file: Upload, lines: Iterator[str], separator: str, spaced: bool, quoted: bool, ends: bool
) -> Iterator[Line]:
    """`spaced`: a space stands before every unquoted cell, and is no part of it. `ends`: the last line has its end."""
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=spaced, quotechar='"' if quoted else None, strict=True
    )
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
    if width < before and not ends and any(map(str.strip, cells)):
        cause = (
            f"The file seems cut off: its last row has {width} of {before} cells. Copy it again, or complete the row."
        )
        raise file.refusal(cause, start - 1)
