"""JSON and JSON Lines."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from calibrant.errors import Problem
from calibrant.files import limits
from calibrant.files.source import Upload, with_newlines
from calibrant.files.table import Table, is_empty
from calibrant.models import Cell
from calibrant.names import fold, quote

SPACE = re.compile(r"\s*")
Record = tuple[int, Any]
"""A JSON value, after the number of the line on which it starts."""


class _Written(float):
    """A number whose spelling, such as 1e5 or 1.10, would not survive as a float."""

    text: str


def _number(text: str) -> Cell:
    number = float(text)
    if repr(number) == text:
        return number
    if not math.isfinite(number):
        return text
    written = _Written(number)
    written.text = text
    return written


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        twice = next(key for key, after in zip(keys, keys[1:], strict=False) if key == after)
        raise KeyError(twice)
    return found


# pandas and Python write NaN for an empty cell.
_decode = json.JSONDecoder(
    parse_float=_number, parse_constant=lambda name: None if name == "NaN" else name, object_pairs_hook=_object
).raw_decode


def read_json(file: Upload, text: str) -> Table:
    """Reads objects one after another, or in a list, which may be the only list in a wrapping object."""
    columns: dict[str, list[Cell]] = {}
    spelling: dict[str, str] = {}
    lines: list[int] = []
    problems = []
    for line, record in _unwrapped(_records(file, with_newlines(text))):
        if not isinstance(record, dict):
            problems.append(Problem(file.name, 'A row must be an object, such as {"id": 1, "answer": "…"}.', line))
        elif not all(map(is_empty, record.values())):
            for key, cell in record.items():
                if key not in spelling:
                    spelling[key] = _column_for(key, record, spelling)
                cells = columns.setdefault(spelling[key], [])
                if len(cells) != len(lines):
                    if len(cells) > len(lines):
                        raise file.refusal(f"The key {quote(key)} stands twice, spelt in two ways. Remove one.", line)
                    cells += [None] * (len(lines) - len(cells))
                cells.append(cell.text if type(cell) is _Written else cell)
            lines.append(line)
        if cause := limits.excess(len(lines) + len(problems), len(columns)):
            raise file.refusal(cause)
    for cells in columns.values():
        cells += [None] * (len(lines) - len(cells))
    return Table(file.name, columns, lines, problems)


def _column_for(key: str, record: dict[str, Any], spelling: dict[str, str]) -> str:
    """A key that is only spelt differently from an earlier row's is the same column."""
    if len(record) > limits.COLUMNS:
        return key
    earlier = (name for other, name in spelling.items() if other not in record and fold(other) == fold(key))
    return next(earlier, key.strip().encode(errors="replace").decode())


def _unwrapped(records: Iterator[Record]) -> Iterator[Record]:
    head = [record for record in (next(records, None), next(records, None)) if record]
    if len(head) == 1 and isinstance(only := head[0][1], dict):
        lists = [key for key, value in only.items() if isinstance(value, list)]
        rows = only[lists[0]] if len(lists) == 1 else []
        if rows and all(isinstance(row, dict) and "role" not in row for row in rows):
            head = [(head[0][0], row) for row in rows]
    yield from head
    yield from records


def _records(file: Upload, text: str) -> Iterator[Record]:
    """Decodes one row at a time, to know its line."""
    at = _skip(text, 0)
    in_list = text.startswith("[", at)
    at = _skip(text, at + in_list)
    line, counted = 1, 0
    while at < len(text) and not (in_list and text[at] == "]"):
        line, counted = line + text.count("\n", counted, at), at
        value, at = _value(file, text, at, line)
        yield line, value
        at = _skip(text, at)
        if text.startswith(",", at):
            at = _skip(text, at + 1)
    if in_list and at >= len(text):
        raise file.refusal("The file is cut off: its list never ends. Save or copy it again.", line)
    if text[at + 1 :].strip():
        raise file.refusal("More follows the list of rows. Write one list, or one object on each line.", line)


def _value(file: Upload, text: str, at: int, line: int) -> tuple[Any, int]:
    try:
        return _decode(text, at)
    except json.JSONDecodeError as error:
        if "\n" not in text[error.pos :].rstrip() and not text.rstrip().endswith(("}", "]")):
            raise file.refusal("The file is cut off in this row. Save or copy it again.", line) from None
        cause = f"This is not valid JSON at character {error.colno}: {error.msg.removesuffix(' at')}."
        raise file.refusal(cause, error.lineno) from None
    except KeyError as error:
        raise file.refusal(f"The key {quote(error.args[0])} stands twice in one object. Remove one.", line) from None
    except RecursionError:
        raise file.refusal(limits.TOO_DEEP, line) from None
    except ValueError:
        raise file.refusal("A number has thousands of digits. Put it in quotes.", line) from None


def _skip(text: str, at: int) -> int:
    space = SPACE.match(text, at)
    return space.end() if space else at
