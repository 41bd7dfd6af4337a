"""Rows. Only redacting changes a stored row, so every rating stays true to what its rater saw."""

import hashlib
import json
import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import islice
from typing import Any

import polars as pl
from sqlalchemy import delete, func, select

from calibrant.models import Cell, Population, Row, cell_text
from calibrant.models.paths import Cells
from calibrant.store.changes import ROWS
from calibrant.store.database import Part, batches, insert_many
from calibrant.store.kept import keep
from calibrant.store.portable import has_text
from calibrant.store.tables.core import imports, next_key, rows

ROW_COLUMNS = ["id", "original_id", "population", "shuffle", "arrived_at", "cells"]
_SELECT = select(rows.c.id, rows.c.original_id, rows.c.cells, rows.c.population, rows.c.arrived_at)
_IN_DATASET = rows.c.population == "dataset"
_STREAM = {"yield_per": 1000}
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Rows(Part):
    def add(self, new: Iterable[tuple[str, Mapping[str, Cell]]], population: Population = "dataset") -> range:
        """Stores (original id, cells) pairs whose ids are new, and returns their keys."""
        with self.db.write() as connection:
            first, topic = next_key(connection, rows), "rows" if population == "dataset" else "logs"
            insert_many(connection, rows, ROW_COLUMNS, row_records(new, first, population), [topic])
            return range(first, next_key(connection, rows))

    def delete_dataset(self) -> None:
        with self.db.write() as connection:
            connection.execute(delete(rows).where(rows.c.population == "dataset"))
            connection.execute(delete(imports))  # nothing of them is left, and other rows will get their keys

    def count(self, population: Population = "dataset") -> int:
        def read() -> int:
            with self.db.read() as connection:
                return connection.scalar(select(func.count()).where(rows.c.population == population)) or 0

        return keep(self.db, "row count", read, ROWS) if population == "dataset" else read()

    def key_at(self, place: int) -> int:
        """That of the data set's row at this place in the order of arrival; 0 if there is none."""
        query = select(rows.c.id).where(_IN_DATASET).order_by(rows.c.id).offset(place).limit(1)
        with self.db.read() as connection:
            return connection.scalar(query) or 0

    def count_up_to(self, key: int) -> int:
        with self.db.read() as connection:
            return connection.scalar(select(func.count()).where(_IN_DATASET, rows.c.id <= key)) or 0

    def among(self, keys: range) -> set[int]:
        with self.db.read() as connection:
            return set(connection.scalars(select(rows.c.id).where(rows.c.id.between(keys.start, keys.stop - 1))))

    def keys(self, population: Population = "dataset") -> dict[str, int]:
        """Each row's key, by its original id."""
        query = select(rows.c.original_id, rows.c.id).where(rows.c.population == population)
        found = self.db.frame(query, {"original_id": pl.String, "key": pl.Int64}).sort("original_id")
        return dict(zip(found["original_id"].to_list(), found["key"].to_list(), strict=True))

    def holding(self, search: str) -> list[int]:
        """The keys of the data set's rows whose id or any cell contains `search`."""
        return list(self._holding(search, "dataset"))

    def _holding(self, search: str, population: Population) -> Generator[int, None, None]:
        wanted, query = search.casefold(), _SELECT.where(rows.c.population == population)
        if search.isascii() and _encode(search)[1:-1] == search:  # most rows are then ruled out without being read
            query = query.where(has_text(rows.c.original_id, search) | has_text(rows.c.cells, search))
        with (
            self.db.read() as connection,
            connection.execute(query.order_by(rows.c.id), execution_options=_STREAM) as found,
        ):
            for key, name, cells, *_ in found:
                if any(wanted in _as_text(cell).casefold() for cell in (name, *json.loads(cells).values())):
                    yield key

    def cell_starts(self, column: str, keys: Iterable[int], head: int) -> Iterator[tuple[int, str, int]]:
        """For each row its key, how its cell in this column or at this dotted path begins, and the cell's length."""
        for batch in batches(keys, 2000):
            for row in self._fetch(_SELECT.where(rows.c.id.in_(batch))):
                text = (_as_text if dict.__contains__(row.cells, column) else cell_text)(row.cells.get(column))
                yield row.id, text[:head], len(text)

    def get(self, keys: Iterable[int]) -> list[Row]:
        """The rows, in the order asked for."""
        wanted = list(keys)
        found = {row.id: row for batch in batches(wanted) for row in self._fetch(_SELECT.where(rows.c.id.in_(batch)))}
        return [found[key] for key in wanted if key in found]

    def find(self, original_id: str, population: Population = "dataset") -> Row | None:
        found = self._fetch(_SELECT.where(rows.c.population == population, rows.c.original_id == original_id))
        return found[0] if found else None

    def page(self, offset: int = 0, limit: int = 50, search: str = "", population: Population = "dataset") -> list[Row]:
        """Rows in order of arrival, of those whose id or any cell contains `search`."""
        if search:
            with closing(self._holding(search, population)) as found:
                return self.get(islice(found, offset, offset + limit))
        query = _SELECT.where(rows.c.population == population)
        return self._fetch(query.order_by(rows.c.id).offset(offset).limit(limit))

    def scan(self, population: Population = "dataset") -> Iterator[Row]:
        """Every row in order of arrival, with few in memory at a time."""
        query = _SELECT.where(rows.c.population == population).order_by(rows.c.id).limit(2000)
        after = 0
        while batch := self._fetch(query.where(rows.c.id > after)):
            yield from batch
            after = batch[-1].id

    def _fetch(self, query: Any) -> list[Row]:
        with self.db.read() as connection:
            records = connection.execute(query).all()
        return [
            Row(key, name, Cells(json.loads(cells)), population, at) for key, name, cells, population, at in records
        ]


def row_records(new: Iterable[tuple[str, Mapping[str, Cell]]], first: int, population: Population) -> Iterator[tuple]:
    now = time.time()
    for key, (original_id, cells) in enumerate(new, first):
        yield key, original_id, population, _shuffle(original_id), now, _encode(cells)


def _shuffle(original_id: str) -> int:
    """A place in the random order that stays put as rows are added."""
    return int.from_bytes(hashlib.blake2b(original_id.encode(), digest_size=6, person=b"queue").digest())


def _as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else "" if cell is None else _encode(cell)
