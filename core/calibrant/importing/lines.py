"""Lines that are not one row each: several raters' lines about one row, and the sums under a sheet."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache

from calibrant.files import Table
from calibrant.files.table import is_empty
from calibrant.importing import words
from calibrant.importing.cells import content, contents, id_text, sample
from calibrant.names import fold, listed, quote
from calibrant.tasks.scale import NUMBER

SUM = re.compile(r"((grand|overall) )?(average|avg|mean|median|totals?|sum|count|std|stdev)( (of )?\w+)?[.:]?")
FIGURE = re.compile(rf"({NUMBER.pattern}) ?%?|#[A-Z/0]+[!?]?")
LONGEST_FOOTER = 4


def without_footer(table: Table) -> Table:
    """Leaves out last lines that hold nothing but figures, a word such as "Average", and gaps where rows have none."""
    end, notes = len(table), list[str]()
    while end > max(2, len(table) - LONGEST_FOOTER):
        cells = {name: id_text(cell) for name, cell in table.record(end - 1).items()}
        texts = [text for text in cells.values() if text and not FIGURE.fullmatch(text)]
        if not (len(texts) == 1 and SUM.fullmatch(fold(texts[0]))):
            break
        rows = max(2, end - LONGEST_FOOTER)
        if not any(sum(map(is_empty, table.columns[name][:rows])) * 10 < rows for name in cells if not cells[name]):
            break
        end -= 1
        notes.insert(0, f"Line {table.lines[end]} is a footer ({quote(texts[0])}), not a row, so it is left out.")
    return replace(table.take(range(end)), notes=table.notes + notes) if notes else table


def named_annotator_column(table: Table, taken: Collection[str | None] = ()) -> str | None:
    return next((name for name in table.columns if name not in taken and words.is_word(name, words.ANNOTATOR)), None)


def rotating_column(table: Table, key: Sequence[str], labels: Collection[str]) -> str | None:
    """An annotator column, told by its cells: many rows come several times, each time under another of a few names.

    `key` holds the columns that tell rows apart.
    """
    rows = _numbered(contents(table, key))
    repeats = len(table) - len(set(rows))
    if repeats < 2:
        return None
    for name, cells in table.columns.items():
        if name in key or name in labels or not _may_hold_people(name):
            continue
        names = people_of(table, name)
        few = len(set(names)) <= len(table) / 2 and "" not in names
        # Under a name that says nothing, a few repeats may differ in the column by chance.
        is_named = words.has_word(name, f"{words.PERSON}|user")
        likely = is_named or (repeats >= len(table) // 20 and not any(map(NUMBER.fullmatch, sample(cells))))
        if few and likely and len(table) - _rows_needed(rows, names) >= 0.9 * repeats:
            return name
    return None


def _may_hold_people(column: str) -> bool:
    other = f"{words.METADATA}|{words.VARIANT}|{words.REMARK}|{words.CRITERION}|{words.LABEL}"
    return words.is_word(column, f"{words.PERSON}|user|participant") or not words.has_word(column, other)


def rater_own_columns(table: Table, annotator: str, key: Sequence[str], others: Iterable[str]) -> list[str]:
    """Those of `others` that differ between raters' lines about one row, as a comment or a second label does.

    A column belongs to the row if telling rows apart by it makes no more of them.
    """
    rows, people = _numbered(contents(table, key)), people_of(table, annotator)
    needed = _rows_needed(rows, people)
    if needed == len(table):
        return []
    own = []
    for name in others:
        finer = _numbered(zip(rows, map(content, table.columns[name]), strict=True))
        if _rows_needed(finer, people) == needed:
            rows = finer
        else:
            own.append(name)
    return own


def own_columns_note(own: Iterable[str]) -> str:
    return f"Not part of the rows, since a row's raters differ there: {listed(map(quote, own), 12)}."


def count_joined(table: Table, annotator: str, key: Sequence[str]) -> int:
    """How many lines repeat an earlier line's row under another name."""
    return len(table) - _rows_needed(_numbered(contents(table, key)), people_of(table, annotator))


def people_of(table: Table, column: str | None) -> list[str]:
    """Each line's rater, folded. Without a column for that, all lines are one rater's."""
    return list(map(cache(fold), map(id_text, table.columns[column]))) if column else [""] * len(table)


def _numbered(values: Iterable[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]


def _rows_needed(rows: list[int], people: list[str]) -> int:
    """Nobody rates a row twice, so a text is as many rows as one person has lines with it."""
    most: Counter[int] = Counter()
    for (row, _), lines in Counter(zip(rows, people, strict=True)).items():
        most[row] = max(most[row], lines)
    return most.total()
