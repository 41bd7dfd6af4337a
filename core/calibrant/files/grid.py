"""From the rows of a CSV file or a sheet to a table: finds the header, and drops what is only layout."""

import statistics
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

from calibrant.errors import Problem
from calibrant.files import limits
from calibrant.files.source import Upload
from calibrant.files.table import ABSENT, Table
from calibrant.names import loosely, quote

Line = tuple[int, Sequence[str]]
"""A line's number and its cells."""

HEADER_WITHIN = 50


def table_from_grid(file: Upload, grid: Iterator[Line], expect: Collection[str]) -> Table:
    filled = (line for line in grid if any(map(str.strip, line[1])))
    top = list(islice(filled, HEADER_WITHIN))
    if not top:
        raise file.refusal("It is empty.")
    at = _find_header(top, expect)
    header_line, header = top[at]
    width = len(header)
    most_rows = min(limits.ROWS, limits.CELLS // width)

    extra = _extra_headers(header, top[at + 1 : at + 3])
    lines, rows, problems = [], [], []
    for count, (line, cells) in enumerate(chain(top[at + 1 + len(extra) :], filled), 1):
        if count > most_rows or width > limits.COLUMNS:
            raise file.refusal(limits.excess(count, width) or limits.TOO_WIDE)
        if len(cells) != width:
            if any(map(str.strip, cells[width:])):
                problems.append(Problem(file.name, _too_many(len(cells), width), line))
                continue
            cells = [*cells[:width], *[ABSENT] * (width - len(cells))]
        lines.append(line)
        rows.append(tuple(cells))

    columns = [[row[place] for row in rows] for place in range(width)]
    notes = [f"Line {header_line} was taken as the header, and what stands above it as a title."] if at else []
    if extra:
        where = f"Lines {extra[0]} and {extra[1]} were" if extra[1:] else f"Line {extra[0]} was"
        notes.append(f"{where} taken as more of a survey's header, and left out.")
    places = _named(file, header_line, header, columns)
    named = {name: columns[place] for name, place in places.items()}
    return Table(file.name, named, lines, problems, notes, places=list(places.values()))


def _extra_headers(header: Sequence[str], below: list[Line]) -> list[int]:
    """Survey tools write the questions' wording, or their own ids, under the columns' names."""
    names = [_squeezed(name) for name in header]

    def is_header(cells: Sequence[str]) -> bool:
        pairs = list(zip(names, map(_squeezed, cells), strict=False))
        filled = [cell for _, cell in pairs if cell]
        qualtrics_ids = bool(filled) and all(cell.startswith(('{"importid"', "{'importid'")) for cell in filled)
        qualtrics_wording = any(name == cell and name in ("responseid", "startdate") for name, cell in pairs)
        survey_monkey = ("respondentid", "") in pairs and bool({"response", "open-endedresponse"} & set(filled))
        return qualtrics_ids or qualtrics_wording or survey_monkey

    count = max((place for place, (_, cells) in enumerate(below, 1) if is_header(cells)), default=0)
    return [line for line, _ in below[:count]]


def _squeezed(cell: str) -> str:
    return cell[:100].casefold().replace(" ", "").replace("_", "")


def _too_many(cells: int, width: int) -> str:
    return f"This row has {cells} cells, and the header {width}. Put quotes around a cell that holds the separator."


def count_expected(cells: Iterable[str], expect: Collection[str]) -> int:
    return len({loosely(name) for name in expect} & {loosely(cell) for cell in cells if len(cell) < 500})


def _find_header(top: list[Line], expect: Collection[str]) -> int:
    """The first line that does not look like a title, unless another has more of the expected names."""
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in top]
    by_shape = next((at for at in range(len(top) - 1) if not _is_title(top, widths, at)), len(top) - 1)
    hits = [count_expected(cells, expect) for _, cells in top]
    if _extra_headers(top[by_shape][1], top[by_shape + 1 : by_shape + 3]) and widths[by_shape] > 1:
        return by_shape
    by_names = hits.index(max(hits))
    # One name may be chance, such as the language code "id" in a row.
    is_a_row = hits[by_names] == 1 and by_names > by_shape and not _has_gap_after(top, by_names - 1)
    return by_shape if hits[by_shape] == hits[by_names] or (is_a_row and widths[by_shape] > 1) else by_names


def _is_title(top: list[Line], widths: list[int], at: int) -> bool:
    usual = statistics.median_high(widths[at + 1 :])
    if _has_gap_after(top, at):
        return widths[at] < max(usual, widths[at + 1])
    unnamed_index = not top[at][1][0].strip() and widths[at] == usual - 1  # as pandas writes it
    return widths[at] * 2 <= usual and not unnamed_index


def _has_gap_after(top: list[Line], at: int) -> bool:
    line, cells = top[at]
    return top[at + 1][0] > line + 1 + sum(cell.count("\n") for cell in cells)


def _named(file: Upload, line: int, header: Sequence[str], columns: list[list[str]]) -> dict[str, int]:
    named: dict[str, int] = {}
    for place, (title, cells) in enumerate(zip(header, columns, strict=True), 1):
        if not title.strip() and not any(map(str.strip, cells)):
            continue
        name = title.strip() or f"column {place}"
        if name in named:
            raise file.refusal(f"Two columns are named {quote(name)}. Rename one.", line)
        named[name] = place - 1
    return named
