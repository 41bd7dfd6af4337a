"""JSON and JSON Lines."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from calibrant.errors import Problem
from calibrant.files import limits
from calibrant.files.source import Upload, with_newlines
from calibrant.files.table import ABSENT, Table, is_empty
from calibrant.models import Cell
from calibrant.models.content import show_cell
from calibrant.models.paths import MISSING, at_path
from calibrant.names import fold, quote, storable

LINE_SUFFIXES = (".jsonl", ".ndjson")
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
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return found


# pandas and Python write NaN for an empty cell.
_decode = json.JSONDecoder(
    parse_float=_number, parse_constant=lambda name: None if name == "NaN" else name, object_pairs_hook=_object
).raw_decode


def json_table(file: Upload, records: Iterable[Record]) -> Table:
    columns: dict[str, list[Cell]] = {}
    spelling: dict[str, str] = {}
    alike: dict[str, list[str]] = defaultdict(list)
    lines: list[int] = []
    problems = []
    for line, record in records:
        if not isinstance(record, dict):
            problems.append(Problem(file.name, 'A row must be an object, such as {"id": 1, "answer": "…"}.', line))
        elif not all(map(is_empty, record.values())):
            for key, cell in record.items():
                if key not in spelling:
                    spelling[key] = _column_for(key, record, spelling, alike[fold(key)])
                    alike[fold(key)].append(key)
                cells = columns.setdefault(spelling[key], [])
                if len(cells) != len(lines):
                    if len(columns) > limits.COLUMNS:  # before one wide row pads every column
                        raise file.refusal(limits.TOO_WIDE)
                    if len(cells) > len(lines):
                        raise file.refusal(f"The key {quote(key)} stands twice, spelt in two ways. Remove one.", line)
                    cells += [ABSENT] * (len(lines) - len(cells))
                cells.append(cell.text if type(cell) is _Written else cell)
            lines.append(line)
        if cause := limits.excess(len(lines) + len(problems), len(columns)):
            raise file.refusal(cause)
    for cells in columns.values():
        cells += [ABSENT] * (len(lines) - len(cells))
    return Table(file.name, columns, lines, problems)


def _column_for(key: str, record: dict[str, Any], spelling: dict[str, str], alike: list[str]) -> str:
    """A key that is only spelt differently from an earlier row's is the same column."""
    if len(record) > limits.COLUMNS:
        return key
    earlier = (spelling[other] for other in alike if other not in record)
    return next(earlier, storable(key.strip()))


def unwrapped(file: Upload, records: Iterator[Record], expect: Collection[str] = ()) -> Iterator[Record]:
    head = list(islice(records, 2))
    if len(head) == 1 and isinstance(head[0][1], dict) and not file.name.lower().endswith(LINE_SUFFIXES):
        line, only = head[0]
        # A path that the user has named, such as `trace.input`, shows that the object itself is the row.
        if not any(name not in only and _leads_into(only, name) for name in expect):
            return ((line, row) for row in _rows_within(only))
    return chain(head, records)


def _leads_into(only: dict[str, Any], path: str) -> bool:
    return isinstance(only.get(path.partition(".")[0]), dict) and at_path(only, path) is not MISSING


def _rows_within(only: dict[str, Any]) -> Iterable[Any]:
    """A file's one object may wrap a list of rows, or hold whole columns, as MetaEvaluator and pandas write them."""
    lists = [value for value in only.values() if isinstance(value, list) and value]
    of_objects = [items for items in lists if all(isinstance(item, dict) for item in items)]
    if any(show_cell("", items[:1]).turns for items in of_objects):
        return [only]
    if len(only) > 1 and len(lists) == len(only) and len(set(map(len, lists))) == 1:
        return (dict(zip(only, cells, strict=True)) for cells in zip(*lists, strict=True))
    if len(of_objects) == 1:
        return of_objects[0]
    indexes = [list(value) if isinstance(value, dict) else None for value in only.values()]
    if indexes and indexes[0] and all(map(str.isdigit, indexes[0])) and indexes.count(indexes[0]) == len(indexes):
        return ({name: column[index] for name, column in only.items()} for index in indexes[0])
    return [only]


def json_records(file: Upload, text: str) -> Iterator[Record]:
    """Objects one after another, or in a list. Decodes one at a time, to know its line."""
    text = with_newlines(text)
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
