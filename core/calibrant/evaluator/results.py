"""One rater's results: a data frame, and what its state file says about it."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import polars as pl
from pydantic import ConfigDict, Field

from calibrant.errors import FileError
from calibrant.export.result_tables import (
    JUDGE_COLUMNS,
    PERSON_COLUMNS,
    ResultTable,
    answer_cell,
    table_schema,
)
from calibrant.export.row_tables import text_frame
from calibrant.files import Table, read_table
from calibrant.files.safe_names import own_column
from calibrant.projects.states import DataFile, JudgeRun, PersonRun, Run, inside, read_state
from calibrant.projects.task_config import kind_of
from calibrant.store import Project
from calibrant.store.together import CORES, read_together
from calibrant.tasks import Task


class _Results(Run):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    columns: ClassVar[dict[str, Any]]

    results_data: pl.DataFrame = Field(default_factory=pl.DataFrame, repr=False)
    """With the columns of a results file."""
    stored: bool = Field(default=False, repr=False)
    """They were read from a project's store, and not from a file or a run that stored nothing."""

    @classmethod
    def of(cls, table: ResultTable, stored: bool = True) -> Self:
        frame = pl.concat([pl.DataFrame(schema=table.schema), *table.batches()])
        return cls(results_data=frame, stored=stored, **table.state())

    @classmethod
    def of_each(
        cls, project: Project, table: Callable[[Project, Any], ResultTable], raters: Iterable[Any]
    ) -> list[Self]:
        """Those that have any."""
        # With a thread to spare, three raters do not leave one of two cores idle.
        works = [lambda rater=rater: cls.of(table(project, rater)) for rater in raters]
        return [results for results in read_together(project.db, works, CORES + 1) if len(results)]

    @classmethod
    def load_state(cls, state_file: str | PathLike[str]) -> Self:
        """Reads a state file and the table that it names. It needs no project."""
        path = Path(state_file)
        results, described = read_state(path, cls), read_state(path, DataFile)
        tasks = [Task(name=name, kind=kind_of(schema)) for name, schema in results.task_schemas.items()]
        schema = table_schema(tasks, cls.columns)
        if results.total_count:
            table = read_table(inside(path.parent, described.data_file), expect=["original_id"])
            results.results_data = _typed(table, tasks, schema)
        else:
            results.results_data = pl.DataFrame(schema=schema)
        return results

    @property
    def data(self) -> pl.DataFrame:
        return self.results_data

    def __len__(self) -> int:
        return self.results_data.height

    def get_successful_results(self) -> pl.DataFrame:
        return self._with_status("success", "imported")

    def get_failed_results(self) -> pl.DataFrame:
        return self._with_status("error", "llm_error", "parsing_error", "other_error")

    def get_error_count(self) -> int:
        return self.get_failed_results().height

    def get_task_success_rate(self, task_name: str) -> float:
        """The share of rows that have an answer to the task."""
        return self.results_data[task_name].count() / (len(self) or 1)

    def _with_status(self, *statuses: str) -> pl.DataFrame:
        return self.data.filter(self._column("status").is_in(statuses))

    def _column(self, name: str) -> pl.Series:
        return self.results_data[own_column(name, self.task_schemas)]


class JudgeResults(JudgeRun, _Results):
    columns = JUDGE_COLUMNS

    @property
    def data(self) -> pl.DataFrame:
        """original_id, a column for each task, status, tokens and duration, and then the rest of `results_data`."""
        short = {"status": "status", "tokens": "llm_total_tokens", "duration": "llm_call_duration_seconds"}
        summary = [self._column(long).alias(own_column(name, self.task_schemas)) for name, long in short.items()]
        first = [*self.results_data[:, : 1 + len(self.task_schemas)], *summary]
        return pl.DataFrame([*first, *self.results_data.drop([column.name for column in first], strict=False)])

    def get_partial_results(self) -> pl.DataFrame:
        return self._with_status("partial")


class HumanAnnotationResults(PersonRun, _Results):
    columns = PERSON_COLUMNS


def _typed(table: Table, tasks: list[Task], schema: dict[str, Any]) -> pl.DataFrame:
    """The same frame from JSON, CSV or Parquet."""
    problems, empty = list(table.problems), [None] * len(table)

    def cell(task: Task, index: int, written: object) -> Any:
        try:
            return answer_cell(task, task.parse(written))
        except ValueError as error:
            problems.append(table.problem(index, task.name, str(error)))
            return None

    others = schema.keys() - {task.name for task in tasks}
    columns = {name: _from_text(name, table.columns.get(name, empty), schema[name]) for name in others}
    for task in tasks:
        cells = [cell(task, index, written) for index, written in enumerate(table.columns.get(task.name, empty))]
        columns[task.name] = pl.Series(task.name, cells, schema[task.name])
    if problems:
        raise FileError(problems)
    return pl.DataFrame({name: columns[name] for name in schema})


def _from_text(name: str, cells: list[Any], kind: Any) -> pl.Series:
    text = text_frame({name: cells}).to_series().replace("", None)
    if kind == pl.Datetime:
        return text.str.replace(" ", "T").str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False)
    return text if kind == pl.String else text.cast(pl.Float64, strict=False).cast(kind, strict=False)
