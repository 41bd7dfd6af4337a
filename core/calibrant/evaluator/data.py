"""Rows on their way into a project."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import polars as pl

from calibrant.errors import FileError, InputError
from calibrant.export.row_tables import text_frame
from calibrant.files import Table, read_table, table_from_frame
from calibrant.importing.naming import find_id_column
from calibrant.judging.sampling import stratified
from calibrant.lazy import cached_property
from calibrant.models import Layout, cell_text
from calibrant.projects.states import DataOrigin

WHOLE_NUMBER = r"^(0|-?[1-9][0-9]{0,14})$"
NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?$"


class EvalData:
    """A table of rows. Without an id column, they are numbered from 1 in a new column `id`."""

    def __init__(self, data: pl.DataFrame | Table, name: str = "rows", id_column: str | None = None) -> None:
        table = data if isinstance(data, Table) else table_from_frame(data, name)
        if table.problems:
            raise FileError(table.problems)
        table = table.with_paths([id_column])
        found = table.column(id_column) if id_column else find_id_column(table, Layout(), adds_rows=True)
        self.numbered = found is None
        self.id_column = found or "id"
        numbers = {"id": [str(number) for number in range(1, len(table) + 1)]} if self.numbered else {}
        self.table = replace(table, columns=numbers | table.columns)
        self.origin = DataOrigin(name=name)

    @property
    def name(self) -> str:
        return self.origin.name

    @cached_property
    def data(self) -> pl.DataFrame:
        """The rows as a data frame. A column of plain numbers is numeric; ids, and cells such as 007, are text."""
        frame = text_frame(self.table.columns)
        return frame.with_columns(_typed(column) for column in frame if column.name != self.id_column)

    def renumber(self, ids: list[str]) -> None:
        """Takes the ids that a project gave these rows, so that ratings made from `data` name the right ones."""
        self.table = replace(self.table, columns=self.table.columns | {self.id_column: ids})
        vars(self).pop("data", None)

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(name={self.name!r}, id_column={self.id_column!r}, rows={len(self)})"

    def stratified_sample_by_columns(
        self, columns: Sequence[str], sample_percentage: float = 0.1, sample_name: str | None = None, seed: int = 42
    ) -> "SampleEvalData":
        """A share of the rows from each combination of values in `columns`, and at least one. They keep their ids."""
        if not 0 < sample_percentage <= 1:
            raise InputError(
                f"sample_percentage is a share above 0 and up to 1, as in 0.1. It is not {sample_percentage}."
            )
        wanted = [columns] if isinstance(columns, str) else columns
        table = self.table.with_paths(wanted)
        names = tuple(map(table.column, wanted))
        if not names:
            raise InputError("Name at least one column to sample by.")
        strata = list(zip(*(map(cell_text, table.columns[name]) for name in names), strict=True))
        sample = SampleEvalData(self.table.take(stratified(strata, sample_percentage, seed)), self.name, self.id_column)
        sample.numbered = self.numbered
        sample.origin = self.origin.replace(
            sample_name=sample_name or f"{sample_percentage * 100:g}% of {self.name}, by {', '.join(names)}",
            stratification_columns=names,
            sample_percentage=sample_percentage,
            seed=seed,
            sampling_method="stratified_by_columns",
        )
        return sample


class SampleEvalData(EvalData):
    @property
    def sampling_info(self) -> dict[str, Any]:
        return self.origin.model_dump(mode="json", exclude={"name"}) | {"sampled_rows": len(self)}


class DataLoader:
    """The reader tells formats apart by content, so the three names for loading a file are one function."""

    @staticmethod
    def load(
        file_path: str | PathLike[str], name: str = "rows", id_column: str | None = None, encoding: str | None = None
    ) -> EvalData:
        table = read_table(file_path, expect=[id_column or "id"], encoding=encoding)
        if table.decoding and table.decoding.guessed:
            warnings.warn(f"{table.name}: {table.decoding.note('encoding=')}", stacklevel=2)
        return EvalData(table, name, id_column)

    load_csv = load_json = load_parquet = load

    @staticmethod
    def load_from_dataframe(data: Any, name: str = "rows", id_column: str | None = None) -> EvalData:
        """Takes a polars or a pandas frame."""
        return EvalData(data, name, id_column)


def _typed(column: pl.Series) -> pl.Series:
    filled = column.replace("", None)
    if filled.null_count() < filled.len():
        for pattern, kind in ((WHOLE_NUMBER, pl.Int64), (NUMBER, pl.Float64)):
            if filled.str.contains(pattern).all():
                return filled.cast(kind)
        if filled.str.contains("(?i)^(true|false)$").all():
            return filled.str.to_lowercase() == "true"
    return column
