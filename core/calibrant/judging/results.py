"""What a judge said and what it cost, read back from the store."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from calibrant.judging.versions import lineage_of
from calibrant.models import JudgeVersion, Population, Rating, Row
from calibrant.models.runs import Call, RowResult, total
from calibrant.store import Project
from calibrant.store.database import batches
from calibrant.tasks import Task

R = TypeVar("R", Call, Rating)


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
    store, lineage = project.calls, lineage_of(project, version)
    tasks = [task for task in project.tasks.all() if task.id in version.answers_under]
    for keys in batches(store.rated_rows(version, population) if rows is None else rows, 1000):
        with project.db.read():
            ratings, calls = by_row(current_ratings(project, version, keys)), by_row(store.of_rows(lineage, keys))
            found = project.rows.get(key for key in keys if ratings[key])
        yield from (result_of(row, tasks, ratings[row.id], calls[row.id]) for row in found)


def result_of(row: Row, tasks: Sequence[Task], ratings: Sequence[Rating], calls: Sequence[Call]) -> RowResult:
    """`ratings` are oldest first."""
    values = {rating.task: rating.value for rating in ratings if rating.value is not None}
    error = next((rating.error for rating in reversed(ratings) if rating.error and rating.task not in values), None)
    failure = next((call for call in reversed(calls) if call.error), None)
    shown = failure if error else next((call for call in calls if not call.error), None)
    return RowResult(
        row.id,
        row.original_id,
        answers={task.id: task.decode(values[task.id]) for task in tasks if task.id in values},
        status="success" if not error else "partial" if values else failure.status if failure else "other_error",
        reason=next((rating.reason for rating in ratings if rating.reason), None),
        error=error,
        raw=shown.raw if shown else None,
        run=ratings[-1].run,
        prompt_tokens=total(call.prompt_tokens for call in calls),
        completion_tokens=total(call.completion_tokens for call in calls),
        cost=total(call.cost for call in calls),
        seconds=total(call.seconds for call in calls),
    )
