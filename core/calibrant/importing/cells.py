"""When two cells say the same."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from calibrant.files import Table
from calibrant.files.source import with_newlines
from calibrant.files.table import is_empty
from calibrant.models import Cell, cell_text
from calibrant.names import fold

SAMPLE = 500
MISSING = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "none", r"\n"})
"""How R, pandas, Excel and databases write that there is no value, folded."""


def id_text(cell: Cell) -> str:
    """Text stays as written. A number that was stored as 7.0 is the id 7."""
    if isinstance(cell, str):
        return cell.strip()
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else cell_text(cell)


def content(cell: Cell) -> str:
    """What stays the same when a cell is saved in another format."""
    return with_newlines(id_text(cell))


def contents(table: Table, columns: Sequence[str]) -> Iterable[tuple[str, ...]]:
    """What each line holds in these columns."""
    return zip(*(map(content, table.columns[name]) for name in columns), strict=True) if columns else [()] * len(table)


def marks_missing(cell: Cell) -> bool:
    return fold(str(cell)) in MISSING


def sample(cells: list[Cell]) -> list[str]:
    """Some of the filled cells, from all over the column."""
    filled = [cell for cell in cells if not is_empty(cell)]
    return [id_text(cell) for cell in filled[:: len(filled) // SAMPLE + 1]]


def readings(table: Table, columns: Sequence[str]) -> list[Iterable[tuple[str, ...]]]:
    """`contents`, and then the same as earlier releases read the file, if that differs. Either may be stored."""
    if table.earlier.keys().isdisjoint(columns):
        return [contents(table, columns)]
    return [contents(table, columns), contents(replace(table, columns={**table.columns, **table.earlier}), columns)]


def spellings_of(table: Table, column: str, index: int) -> list[Cell]:
    """A cell as it is read now, and as earlier releases read it."""
    return [cells[index] for cells in (table.columns[column], table.earlier.get(column)) if cells]
