"""Takes the spreadsheet escaping off a CSV file of Calibrant's own. Nobody else's file is ever unescaped."""

import glob
from dataclasses import replace
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from calibrant.errors import CalibrantError
from calibrant.files.json_files import read_json_file
from calibrant.files.source import Upload
from calibrant.files.spreadsheets import ESCAPING, has_escape_mark, map_text, unescape
from calibrant.files.table import Table


def is_escaped(file: Upload, path: Path | None) -> bool:
    """Whether the file bears the mark of escaping, or a state file beside it records that."""
    if has_escape_mark(file.data):
        return True
    return bool(path and path.suffix == ".csv" and any(_records_escaping(state, path) for state in _state_files(path)))


def unescaped(table: Table) -> Table:
    cells = pl.DataFrame(table.columns, dict.fromkeys(table.columns, pl.String))
    restored = map_text(cells, unescape).to_dict(as_series=False)
    return replace(table, columns=restored).with_earlier(dict(zip(restored, table.columns.values(), strict=True)))


def _state_files(path: Path) -> list[Path]:
    stem = glob.escape(path.name.rpartition("_")[0])
    patterns = [f"{stem}_state*.json", f"{stem}_metadata*.json", "../main_state*.json"]
    return [state for pattern in patterns for state in path.parent.glob(pattern)]


class _Record(BaseModel):
    data_file: str | None = None
    escaping: str | None = None


class _State(_Record):
    data: _Record | None = None


def _records_escaping(state: Path, path: Path) -> bool:
    try:
        found = read_json_file(state, _State)
    except (OSError, CalibrantError):
        return False
    record = found.data or found
    return (record.data_file, record.escaping) == (path.name, ESCAPING)
