"""Reads a table's label columns into the answers that each rater gave to each task."""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple, get_args

import polars as pl

from calibrant.files import Table
from calibrant.files.table import is_empty
from calibrant.importing.cells import id_text, marks_missing
from calibrant.importing.figures import Figure, read_figures
from calibrant.importing.findings import Findings
from calibrant.importing.request import ExternalJudge, LabelColumn, Person, PersonColumn, Request
from calibrant.models import Cell, cell_text
from calibrant.names import counted, fold, listed, quote
from calibrant.store.annotators import LONGEST_NAME
from calibrant.tasks import Task, UnknownOutcome

_GIVEN = {
    "line": pl.Int64,
    "original_id": pl.String,
    "name": pl.String,
    "value": pl.String,
    "reason": pl.String,
    "label": pl.Int64,
    "set": pl.Int64,
}


class AnswerSet(NamedTuple):
    """One rater's answers to one task."""

    task: Task
    rater: Person | ExternalJudge


class Answers(NamedTuple):
    sets: list[AnswerSet]
    given: pl.DataFrame
    """A line for each answer, with the stored form of its `value`, its `reason`, `confidence` and `cost`.

    `set` is its place among the sets, `line` in the table, and `label` among the request's label columns.
    `row` is the key of the row with its `original_id`, or 0 for one that the table itself brings.
    """


def read_answers(
    table: Table, request: Request, ids: list[str], keys: Mapping[str, int], findings: Findings
) -> Answers:
    places: dict[tuple, int] = {}
    sets: list[AnswerSet] = []
    lines = pl.DataFrame({"original_id": ids}, {"original_id": pl.String}).select(
        line=pl.int_range(pl.len()), original_id="original_id"
    )
    parts, missing = [pl.DataFrame(schema=_GIVEN)], Counter[str]()

    def place_of(label: LabelColumn, name: str) -> int:
        rater = Person(name, label.rater.model_labelled) if isinstance(label.rater, PersonColumn) else label.rater
        place = places.setdefault(
            (label.task.name, rater if isinstance(rater, ExternalJudge) else fold(name)), len(sets)
        )
        if place == len(sets):
            sets.append(AnswerSet(label.task, rater))
        return place

    names_in = cache(lambda column: pl.Series(map(id_text, table.columns[column]), dtype=pl.String))
    reasons_in = cache(lambda column: pl.Series(map(cell_text, table.columns[column]), dtype=pl.String))
    for number, label in enumerate(request.labels):
        part = lines.with_columns(
            name=names_in(label.rater.column)
            if isinstance(label.rater, PersonColumn)
            else pl.lit(label.rater.name.strip()),
            value=_values(table, label, request.spellings.get(label.task.name, {}), findings, missing),
            reason=reasons_in(label.reason_column).replace("", None)
            if label.reason_column
            else pl.lit(None, pl.String),
            label=pl.lit(number, pl.Int64),
        )
        part = _with_a_rater(part.drop_nulls("value"), label, findings).filter(pl.col("original_id") != "")
        if found := {name: place_of(label, name) for name in part["name"].unique(maintain_order=True)}:
            parts.append(part.with_columns(set=pl.col("name").replace_strict(found, return_dtype=pl.Int64)))
    if missing:
        marks = listed(map(quote, missing), 6)
        findings.notes.append(f"Read as no answer: {counted(missing.total(), 'cell')} with {marks}.")
    given = _with_figures(table, request, _first_ones(table, request, pl.concat(parts), findings), findings)
    rows = pl.Series([keys.get(key, 0) for key in ids] if sets else [], dtype=pl.Int64)
    return Answers(sets, given.drop("name").with_columns(row=rows.gather(given["line"])))


def _with_a_rater(given: pl.DataFrame, label: LabelColumn, findings: Findings) -> pl.DataFrame:
    if not isinstance(label.rater, PersonColumn):
        return given
    is_named = pl.col("name").str.len_chars().is_between(1, LONGEST_NAME)
    for line in given.filter(~is_named)["line"]:
        findings.fault(
            line, label.rater.column, f"This label needs an annotator: a name of 1 to {LONGEST_NAME} letters."
        )
    return given.filter(is_named)


def _first_ones(table: Table, request: Request, given: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """A rater answers once for a row."""
    slot = ["set", "original_id"]
    is_first = given.select(pl.struct(slot).is_first_distinct()).to_series()
    if is_first.all():
        return given
    firsts = given.filter(is_first)
    earlier = firsts.select(*slot, first="line", earlier="value")
    later = given.filter(~is_first).join(earlier, on=slot, maintain_order="left")
    others = later.filter(pl.col("value") != pl.col("earlier"))
    if request.repeats != "refuse":
        passed_over = f"Left out for a rater's earlier one: {counted(others.height, 'answer')}."
        findings.notes.extend([passed_over] * bool(others.height))
        return firsts
    findings.repeated_answers += others.height
    for line, key, name, number, first, value in others[
        "line", "original_id", "name", "label", "first", "earlier"
    ].rows():
        label = request.labels[number]
        cause = (
            f"{quote(name)} already answers {quote(label.task.show(value))} for the id {quote(key)}, "
            f"on line {table.lines[first]}. Keep one answer, or give each its own annotator."
        )
        findings.clash(first, line, label.column, cause)
    return firsts


def _with_figures(table: Table, request: Request, given: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """A column that serves several tasks is read once, so that each of its faults is told once."""
    for figure in get_args(Figure):
        given = given.with_columns(pl.lit(None, pl.Float64).alias(figure))
        columns = [getattr(label, f"{figure}_column") for label in request.labels]
        for column in filter(None, dict.fromkeys(columns)):
            is_served = pl.col("label").is_in([number for number, own in enumerate(columns) if own == column])
            lines = set(given.filter(is_served)["line"])
            numbers = read_figures(table, figure, column, lines, findings)
            by_line = pl.Series(map(numbers.get, range(len(table))), dtype=pl.Float64)
            given = given.with_columns(
                pl.when(is_served).then(by_line.gather(given["line"])).otherwise(figure).alias(figure)
            )
            if lacking := len(lines - numbers.keys() - findings.bad_rows):
                findings.notes.append(f"Without a {figure} in {quote(column)}: {counted(lacking, 'answered line')}.")
    return given


def _values(
    table: Table, label: LabelColumn, spellings: Mapping[str, str], findings: Findings, missing: Counter[str]
) -> pl.Series:
    """Each line's answer in its stored form, or null. `missing` counts the marks that were read as no answer."""
    task = label.task
    folded = {fold(old): new for old, new in spellings.items()}

    def read(cell: Cell) -> str | ValueError | None:
        try:
            if spellings and not is_empty(cell):
                whole = spellings.get(id_text(cell), folded.get(fold(id_text(cell))))
                cell = task.kind.respell(cell, spellings) if whole is None else whole
            answer = task.parse(cell)
        except ValueError as error:
            return error.with_traceback(None)
        return None if answer is None else task.encode(answer)

    read_text, cells, earlier = cache(read), table.columns[label.column], table.earlier.get(label.column)
    values = [read_text(cell) if isinstance(cell, str) else read(cell) for cell in cells]
    for index in [index for index, value in enumerate(values) if isinstance(value, ValueError)]:
        cell, error, values[index] = cells[index], values[index], None
        # A sheet may show "15%" for the 0.15 that is meant.
        if earlier and isinstance(bare := read(earlier[index]), str):
            values[index] = bare
        elif marks_missing(cell):
            missing[id_text(cell)] += 1
        else:
            findings.fault(index, label.column, str(error))
            findings.unknown_labels[task.name][error.label if isinstance(error, UnknownOutcome) else id_text(cell)] += 1
    return pl.Series(values, dtype=pl.String)
