"""From the rows of a CSV file or a sheet to a table: finds the header, and drops what is only layout."""

import statistics
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice

from calibrant.errors import Problem
from calibrant.files import limits
from calibrant.files.source import Upload
from calibrant.files.table import Table
from calibrant.names import fold, quote

Line = tuple[int, Sequence[str]]
"""A line's number and its cells."""

HEADER_WITHIN = 50


def table_from_grid(file: Upload, grid: Iterator[Line], expect: Collection[str]) -> Table:
    filled = (line for line in grid if any(map(str.strip, line[1])))
    top = list(islice(filled, HEADER_WITHIN))
    if not top:
        raise file.refusal("It is empty.")
    at = _find_header(top, {fold(name) for name in expect})
    header_line, header = top[at]
    width = len(header)
    most_rows = min(limits.ROWS, limits.CELLS // width)

    lines, rows, problems = [], [], []
    for count, (line, cells) in enumerate(chain(top[at + 1 :], filled), 1):
        if count > most_rows or width > limits.COLUMNS:
            raise file.refusal(limits.excess(count, width) or limits.TOO_WIDE)
        if len(cells) != width:
            if any(map(str.strip, cells[width:])):
                problems.append(Problem(file.name, _too_many(len(cells), width), line))
                continue
            cells = [*cells[:width], *[""] * (width - len(cells))]
        lines.append(line)
        rows.append(tuple(cells))

    columns = [[row[place] for row in rows] for place in range(width)]
    notes = [f"Line {header_line} was taken as the header, and what stands above it as a title."] if at else []
    return Table(file.name, _named(file, header_line, header, columns), lines, problems, notes)


def _too_many(cells: int, width: int) -> str:
    return f"This row has {cells} cells, and the header {width}. Put quotes around a cell that holds the separator."


def _find_header(top: list[Line], expected: set[str]) -> int:
    """The first line with the most of the expected names, or else the first that does not look like a title."""
    hits = [len(expected & {fold(cell) for cell in cells if len(cell) < 500}) for _, cells in top]
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in top]
    for at, (line, cells) in enumerate(top[:-1]):
        usual = statistics.median_high(widths[at + 1 :])
        set_apart = top[at + 1][0] > line + 1 and not any("\n" in cell for cell in cells)
        unnamed_index = not cells[0].strip() and widths[at] == usual - 1 and not set_apart
        is_title = widths[at] < usual and (set_apart or widths[at] * 2 <= usual) and not unnamed_index
        if hits[at] == max(hits) and (hits[at] or not is_title):
            return at
    return len(top) - 1


def _named(file: Upload, line: int, header: Sequence[str], columns: list[list[str]]) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for place, (title, cells) in enumerate(zip(header, columns, strict=True), 1):
        if not title.strip() and not any(map(str.strip, cells)):
            continue
        name = title.strip() or f"column {place}"
        if name in named:
            raise file.refusal(f"Two columns are named {quote(name)}. Rename one.", line)
        named[name] = cells
    return named
