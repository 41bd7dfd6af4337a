"""The one reader behind the pages, the commands and Python."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import polars as pl

from calibrant.errors import FileError, Problem
from calibrant.files.decoding import decode
from calibrant.files.delimited import read_delimited
from calibrant.files.escaped import unescaped
from calibrant.files.frames import read_frame, read_parquet
from calibrant.files.json_rows import read_json
from calibrant.files.source import Source, Upload, load
from calibrant.files.table import Table, within_cell_limits
from calibrant.files.workbook import is_workbook, read_workbook

SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xlsm", "json", "jsonl", "ndjson", "parquet")

JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def read_table(
    source: Source, sheet: str | None = None, expect: Collection[str] = (), encoding: str | None = None
) -> Table:
    """`expect` holds names that the header is likely to have, which tell it from a title, and its sheet from others."""
    file = load(source)
    suffix = Path(file.name).suffix.lower()
    if is_workbook(file):
        return _checked(read_workbook(file, sheet, expect))
    if file.data.startswith(OLD_WORKBOOK):
        raise file.refusal("It is an old .xls workbook, or has a password. Save it as .xlsx without one.")
    if suffix == ".parquet" or (file.data.startswith(b"PAR1") and file.data.endswith(b"PAR1")):
        return _checked(read_parquet(file))
    text, decoding = decode(file.name, file.data, encoding)
    if "\0" in text[: text.find("\n")] or (decoding.guessed and "\0" in text[:1000]):
        raise file.refusal("It is not text, nor a table. Use CSV, TSV, Excel, JSON, JSON Lines or Parquet.")
    is_json = suffix in (".json", ".jsonl", ".ndjson") or JSON_START.match(text)
    table = read_json(file, text) if is_json else read_delimited(file, text, expect)
    table = replace(table, decoding=decoding, notes=table.notes + ([decoding.note()] if decoding.guessed else []))
    return _checked(table if isinstance(source, Upload) else unescaped(table, Path(source)))


def table_from_frame(frame: pl.DataFrame, name: str = "data frame") -> Table:
    return _checked(read_frame(Upload(name, b""), frame))


def _checked(table: Table) -> Table:
    table = within_cell_limits(table)
    if not len(table):
        raise FileError(table.problems or [Problem(table.name, "It has no rows.")])
    return table
