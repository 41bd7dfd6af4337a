"""Takes the spreadsheet escaping off a CSV file of Calibrant's own. Nobody else's file is ever unescaped."""

import glob
import json
from dataclasses import replace
from pathlib import Path

import polars as pl

from calibrant.files.spreadsheets import ESCAPING, map_text, unescape
from calibrant.files.table import Table


def unescaped(table: Table, path: Path) -> Table:
    """The table as it was before it was written, if a state file beside `path` records that it was escaped."""
    if path.suffix != ".csv" or not any(_records_escaping(state, path) for state in _state_files(path)):
        return table
    cells = pl.DataFrame(table.columns, dict.fromkeys(table.columns, pl.String))
    return replace(table, columns=map_text(cells, unescape).to_dict(as_series=False))


def _state_files(path: Path) -> list[Path]:
    stem = glob.escape(path.name.rpartition("_")[0])
    patterns = [f"{stem}_state*.json", f"{stem}_metadata*.json", "../main_state*.json"]
    return [state for pattern in patterns for state in path.parent.glob(pattern)]


def _records_escaping(state: Path, path: Path) -> bool:
    try:
        record = json.loads(state.read_bytes())
        record = record.get("data", record)
        return (record["data_file"], record["escaping"]) == (path.name, ESCAPING)
    except (OSError, ValueError, RecursionError, AttributeError, KeyError, TypeError):
        return False
