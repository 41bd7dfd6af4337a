"""The one reader behind the pages, the commands and Python."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from calibrant.errors import FileError, Problem
from calibrant.files import limits
from calibrant.files.bounded import parsed_safely, start_reader
from calibrant.files.decoding import decode
from calibrant.files.delimited import read_delimited
from calibrant.files.escaped import is_escaped, unescaped
from calibrant.files.frames import read_frame, read_parquet
from calibrant.files.images import InFolder, with_smaller_images
from calibrant.files.label_studio import from_flat
from calibrant.files.other_tools import read_json
from calibrant.files.source import Source, Upload, load
from calibrant.files.table import Table, unpacks_too_far, within_cell_limits
from calibrant.files.workbook import is_workbook, read_workbook

SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xlsm", "json", "jsonl", "ndjson", "parquet")

JSON_START = re.compile(r'\s*+(\[\s*+)?\{\s*"')
SLIGHT_BYTES = 1 * limits.MB
SLIGHT_ROWS = 5000
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def read_table(
    source: Source, sheet: str | None = None, expect: Collection[str] = (), encoding: str | None = None
) -> Table:
    """`expect` holds names that the header is likely to have, which tell it from a title, and its sheet from others."""
    file = load(source)
    path = None if isinstance(source, Upload) else Path(source)
    arguments = (sheet, tuple(expect), encoding, is_escaped(file, path))
    table = parsed_safely(file, _read, *arguments, slight=SLIGHT_BYTES if _is_plain(file) else -1)
    return replace(table, images=InFolder(path.parent)) if path else table


def expect_to_read(path: Path) -> None:
    """Gets ready for `read_table`, in the background."""
    with suppress(OSError):
        if path.stat().st_size > SLIGHT_BYTES:
            start_reader()


def table_from_frame(frame: Any, name: str = "data frame") -> Table:
    """Takes a polars or a pandas frame."""
    return _checked(read_frame(Upload(name, b""), frame))


def _is_plain(file: Upload) -> bool:
    """Text with few rows, which cannot grow much larger than its file."""
    if len(file.data) > SLIGHT_BYTES or is_workbook(file) or _is_parquet(file):
        return False
    return max(map(file.data.count, (b"\n", b"\r", b"{"))) <= SLIGHT_ROWS


def _is_parquet(file: Upload) -> bool:
    return file.name.lower().endswith(".parquet") or (file.data.startswith(b"PAR1") and file.data.endswith(b"PAR1"))


def _read(file: Upload, sheet: str | None, expect: Collection[str], encoding: str | None, escaped: bool) -> Table:
    if is_workbook(file):
        table = _sharing_text(read_workbook(file, sheet, expect))
    elif file.data.startswith(OLD_WORKBOOK):
        raise file.refusal("It is an old .xls workbook, or has a password. Save it as .xlsx without one.")
    elif _is_parquet(file):
        table = _sharing_text(read_parquet(file))
    else:
        table = _read_text(file, expect, encoding)
    if unpacks_too_far(table):
        raise file.refusal(limits.TOO_LARGE_UNPACKED)
    return _checked(from_flat(unescaped(table) if escaped else table))


def _sharing_text(table: Table) -> Table:
    """A text that the file held once for many cells is held once in memory too."""
    for cells in table.columns.values():
        seen: dict[str, str] = {}
        cells[:] = [seen.setdefault(cell, cell) if type(cell) is str else cell for cell in cells]
    return table


def _read_text(file: Upload, expect: Collection[str], encoding: str | None) -> Table:
    text, decoding = decode(file.name, file.data, encoding)
    if "\0" in text[: text.find("\n")] or (decoding.guessed and "\0" in text[:1000]):
        raise file.refusal("It is not text, nor a table. Use CSV, TSV, Excel, JSON, JSON Lines or Parquet.")
    is_json = file.name.lower().endswith((".json", ".jsonl", ".ndjson")) or JSON_START.match(text)
    table = read_json(file, text, expect) if is_json else read_delimited(file, text, expect)
    return replace(table, decoding=decoding, notes=table.notes + ([decoding.note()] if decoding.guessed else []))


def _checked(table: Table) -> Table:
    if within_cell_limits(table) is not table:
        table = within_cell_limits(with_smaller_images(table))
    if not len(table):
        raise FileError(table.problems or [Problem(table.name, "It has no rows.")])
    return table
