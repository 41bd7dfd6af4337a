"""The data set's rows as a table."""

import json
import tempfile
from collections.abc import Iterator
from typing import BinaryIO

import polars as pl

from calibrant.files.batches import write_batches
from calibrant.files.safe_names import own_column
from calibrant.models import Cell, Layout, cell_text
from calibrant.models.runs import ResultsFormat
from calibrant.store import Project
from calibrant.store.database import batches

BATCH = 2000


def id_column(layout: Layout) -> str:
    return layout.id_column or own_column("original_id", layout.columns)


def text_frame(columns: dict[str, list[Cell]]) -> pl.DataFrame:
    """Cells as they were written, with JSON as its text. A column may mix the two, which no typed column could."""
    text = {name: [None if cell is None else cell_text(cell) for cell in cells] for name, cells in columns.items()}
    return pl.DataFrame(text, dict.fromkeys(text, pl.String))


def row_columns(project: Project) -> Iterator[dict[str, list[Cell]]]:
    """A batch of rows at a time, as columns, the id first."""
    layout = project.layout
    for rows in batches(project.rows.scan(), BATCH):
        cells = {name: [row.cells.get(name) for row in rows] for name in layout.columns}
        yield {id_column(layout): [row.original_id for row in rows], **cells}


def write_rows(project: Project, file: BinaryIO, data_format: ResultsFormat) -> None:
    names = [id_column(project.layout), *project.layout.columns]
    if data_format == "json":
        _write_by_column(file, names, row_columns(project))
    else:
        write_batches(file, data_format, dict.fromkeys(names, pl.String), map(text_frame, row_columns(project)))


def _write_by_column(file: BinaryIO, names: list[str], parts: Iterator[dict[str, list[Cell]]]) -> None:
    """MetaEvaluator keeps rows as one JSON list for each column. The pieces wait on disk, not in memory."""
    pieces: dict[str, list[tuple[int, int]]] = {name: [] for name in names}
    with tempfile.TemporaryFile() as waiting:
        for part in parts:
            for name, cells in part.items():
                piece = json.dumps(cells, separators=(",\n    ", ": "))[1:-1].encode()
                pieces[name].append((waiting.tell(), waiting.write(piece)))
        for number, name in enumerate(pieces):
            file.write(f"{',' if number else '{'}\n  {json.dumps(name)}: [".encode())
            for place, (start, size) in enumerate(pieces[name]):
                waiting.seek(start)
                file.writelines([b",\n    " if place else b"\n    ", waiting.read(size)])
            file.write(b"\n  ]")
        file.write(b"\n}\n")
