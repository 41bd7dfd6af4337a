"""What a judge said and what it cost, read back from the store."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from calibrant.judging.versions import lineage_of
from calibrant.lookup import places_among
from calibrant.models import JudgeVersion, Population, Rating
from calibrant.models.runs import Call, RowResult
from calibrant.store import Project
from calibrant.store.database import batches
from calibrant.store.results import ANSWER, CALL, FEW, IDS
from calibrant.tasks import Task

R = TypeVar("R", Call, Rating)

RESULT_COLUMNS = {name: kind for name, kind in (IDS | ANSWER | CALL).items() if name not in ("id", "task", "value")}
"""The fields of a `RowResult`, but for its answers."""


@dataclass(frozen=True)
class Usage:
    rows: int
    calls: int
    prompt_tokens: int | None
    completion_tokens: int | None
    cost: float | None
    seconds: float | None

    @property
    def cost_per_row(self) -> float | None:
        return self.cost / self.rows if self.cost is not None and self.rows else None

    @property
    def seconds_per_row(self) -> float | None:
        return self.seconds / self.rows if self.seconds is not None and self.rows else None


def usage(project: Project, version: JudgeVersion) -> Usage:
    return Usage(*project.calls.totals(lineage_of(project, version)))


def by_row(records: Iterable[R]) -> defaultdict[int | None, list[R]]:
    grouped: defaultdict[int | None, list[R]] = defaultdict(list)
    for record in records:
        grouped[record.row].append(record)
    return grouped


def current_ratings(project: Project, version: JudgeVersion, keys: Iterable[int]) -> list[Rating]:
    own = project.ratings.of_rows(keys, rater=version.rater)
    return [rating for rating in own if rating.current and rating.version == version.answers_under.get(rating.task)]


def row_results(
    project: Project, version: JudgeVersion, population: Population = "dataset", rows: Iterable[int] | None = None
) -> Iterator[RowResult]:
    """For each row that the version answered or failed on, with outcomes under their present names."""
    tasks = [task for task in project.tasks.all() if task.id in version.answers_under]
    for frame in result_frames(project, version, population, rows):
        yield from _as_objects(frame, tasks)


def result_frames(
    project: Project, version: JudgeVersion, population: Population = "dataset", rows: Iterable[int] | None = None
) -> Iterator[pl.DataFrame]:
    """The same as columns. In place of `answers`, one is named for each task's id, and has the stored forms."""
    store, lineage = project.results, lineage_of(project, version)
    for keys in store.stretches(population) if rows is None else batches(rows, FEW):
        with project.db.read():
            if (ratings := store.answers(version, population, keys)).is_empty():
                continue
            ids, calls = store.ids(ratings["row"].unique(), population), store.calls(lineage, keys)
        if rows is not None:
            ids = pl.DataFrame({"row": keys}).join(ids, on="row", maintain_order="left")
        yield _results(ids if rows is not None else ids.sort("row"), version.answers_under, ratings, calls)


class Unsaved(NamedTuple):
    """What a run that stores nothing has of one row. The ratings and calls are oldest first."""

    row: int
    original_id: str
    ratings: Sequence[Rating]
    calls: Sequence[Call]


def unsaved_results(tasks: Sequence[Task], rows: Sequence[Unsaved]) -> list[RowResult]:
    def frame(part: str, schema: Mapping[str, Any]) -> pl.DataFrame:
        rest = attrgetter(*list(schema)[2:])
        owned = ((one.row, each) for one in rows for each in getattr(one, part))
        records = [(key, row, *rest(each)) for key, (row, each) in enumerate(owned)]
        return pl.DataFrame(records, dict(schema), orient="row")

    ids = pl.DataFrame([one[:2] for one in rows], IDS, orient="row")
    results = _results(ids, [task.id for task in tasks], frame("ratings", ANSWER), frame("calls", CALL))
    return list(_as_objects(results, tasks))


def _results(ids: pl.DataFrame, tasks: Iterable[int], ratings: pl.DataFrame, calls: pl.DataFrame) -> pl.DataFrame:
    """In the order of `ids`."""
    ratings, calls = (each if each["id"].is_sorted() else each.sort("id") for each in (ratings, calls))
    ids = ids.filter(pl.col("row").is_in(ratings["row"].implode()))
    rated, called = _Records(ids["row"], ratings), _Records(ids["row"], calls)
    has_value, has_failed = pl.col("value").is_not_null(), pl.col("error").is_not_null() & (pl.col("error") != "")
    answers = [rated.last("value", has_value & (pl.col("task") == task)).alias(str(task)) for task in tasks]
    failed = ratings.filter(has_failed)
    valued = ratings.filter(has_value, pl.col("row").is_in(failed["row"].implode()))
    unanswered = failed.join(valued, on=["row", "task"], how="anti")
    amounts = pl.col("prompt_tokens", "completion_tokens", "cost", "seconds")
    totals = calls.group_by("row").agg(pl.when(amounts.count() > 0).then(amounts.sum()))
    results = ids.with_columns(
        *answers,
        run=rated.last("run", pl.col("row").is_not_null()),
        reason=rated.first("reason", pl.col("reason") != ""),
        error=rated.last("error", pl.col("id").is_in(unanswered["id"].implode())),
        raw=called.first("raw", ~has_failed),
    ).join(totals, on="row", how="left", maintain_order="left")
    is_whole = pl.col("error").is_null()
    has_answer = pl.any_horizontal(False, *(answer.is_not_null() for answer in answers))
    status = pl.when(is_whole).then(pl.lit("success")).when(has_answer).then(pl.lit("partial"))
    return results.with_columns(
        status=status.otherwise(called.last("status", has_failed).fill_null("other_error")),
        raw=pl.when(is_whole).then("raw").otherwise(called.last("raw", has_failed)),
    )


class _Records:
    """Picks each row's oldest or newest record that fits, of those given oldest first. It copies no others."""

    def __init__(self, rows: pl.Series, records: pl.DataFrame) -> None:
        self._rows, self._records, self._their_rows = rows.to_numpy(), records, records["row"].to_numpy()

    def first(self, column: str, fitting: pl.Expr) -> pl.Series:
        return self._picked(column, self._places(fitting)[::-1])

    def last(self, column: str, fitting: pl.Expr) -> pl.Series:
        return self._picked(column, self._places(fitting))

    def _places(self, fitting: pl.Expr) -> NDArray:
        return self._records.select(fitting.arg_true()).to_series().to_numpy()

    def _picked(self, column: str, places: NDArray) -> pl.Series:
        latest = places_among(self._rows, self._their_rows[places])
        picked = pl.Series(np.append(places, 0)[latest]).set(pl.Series(latest < 0), None)
        return self._records[column].gather(picked)


def _as_objects(results: pl.DataFrame, tasks: Sequence[Task]) -> Iterator[RowResult]:
    for line in results.iter_rows(named=True):
        values = ((task, line[str(task.id)]) for task in tasks)
        answers = {task.id: task.decode(value) for task, value in values if value is not None}
        yield RowResult(answers=answers, **{name: line[name] for name in RESULT_COLUMNS})
