"""A judge's answers, or a person's labels, as the table that a results file holds."""

import hashlib
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from operator import attrgetter
from typing import Any, ClassVar

import polars as pl

from calibrant.files.safe_names import own_column
from calibrant.judging.results import RESULT_COLUMNS, result_frames
from calibrant.models import Annotator, Judge, JudgeVersion
from calibrant.models.runs import RowResult
from calibrant.projects.states import DataOrigin
from calibrant.store import Project
from calibrant.tasks import Answer, Task

BATCH = 10_000
SHORT_OF_SUCCESS = ("partial", "llm_error", "parsing_error", "other_error")

SHARED_COLUMNS = dict.fromkeys(
    ["status", "error_message", "error_details_json", "run_id", "sample_example_id"], pl.String
)
JUDGE_COLUMNS: dict[str, Any] = {
    "reason": pl.String,
    **SHARED_COLUMNS,
    "judge_id": pl.String,
    "llm_raw_response_content": pl.String,
    "llm_prompt_tokens": pl.Int64,
    "llm_completion_tokens": pl.Int64,
    "llm_total_tokens": pl.Int64,
    "llm_call_duration_seconds": pl.Float64,
    "llm_cost": pl.Float64,
}
PERSON_COLUMNS: dict[str, Any] = {
    "reason": pl.String,
    **SHARED_COLUMNS,
    "annotator_id": pl.String,
    "annotation_timestamp": pl.Datetime("us"),
}


def table_schema(tasks: list[Task], columns: dict[str, Any]) -> dict[str, Any]:
    """A task's column has the type that a judge's answer has in JSON, where the slots of an object become a list."""
    types = {"integer": pl.Int64, "number": pl.Float64, "string": pl.String}
    answers = {task.name: types.get(task.kind.answer_schema()["type"], pl.List(pl.String)) for task in tasks}
    return {"original_id": pl.String, **answers, **{own_column(name, answers): of for name, of in columns.items()}}


class ResultTable(ABC):
    """Read `batches` to the end before asking for `state`, which counts what they held."""

    columns: ClassVar[dict[str, Any]]

    def __init__(self, project: Project, tasks: list[Task], run_id: str, at: float) -> None:
        self.project, self.tasks, self.run_id = project, tasks, run_id
        self.at = datetime.fromtimestamp(at)
        self.schema = table_schema(tasks, self.columns)
        self.statuses: Counter[str] = Counter()

    @abstractmethod
    def parts(self) -> Iterator[pl.DataFrame]:
        """With original_id, each task's cells under its id, and those of the other columns that are not empty."""

    def batches(self) -> Iterator[pl.DataFrame]:
        sources = ["original_id", *(str(task.id) for task in self.tasks), *self.columns]
        for part in self.parts():
            self.statuses.update(dict(part["status"].value_counts().rows()))
            part = part.with_columns(sample_example_id="original_id")
            cells = (part.get_column(name, default=pl.repeat(None, part.height, eager=True)) for name in sources)
            table = pl.DataFrame(
                [column.cast(kind).alias(name) for column, (name, kind) in zip(cells, self.schema.items(), strict=True)]
            )
            yield from table.iter_slices(BATCH)

    def _cells(self, task: Task, values: pl.Series, stored_by: Task) -> pl.Series:
        """Each distinct value is decoded once."""
        if task.kind.stores_text and stored_by.kind.stores_text:
            return values.str.json_decode(pl.String)
        distinct = values.drop_nulls().unique()
        cells = pl.Series(
            values.name, [task.to_cell(stored_by.decode(value)) for value in distinct], self.schema[task.name]
        )
        return cells.gather(values.replace_strict(distinct, range(len(distinct)), default=None, return_dtype=pl.UInt32))

    def state(self) -> dict[str, Any]:
        return {
            "run_id": self.run_id,
            "task_schemas": {task.name: task.kind.to_schema() for task in self.tasks},
            "timestamp_local": self.at,
            "total_count": self.statuses.total(),
            "succeeded_count": self.statuses["success"],
            "is_sampled_run": self.project.settings.get(DataOrigin).sample_name is not None,
        }


class JudgeTable(ResultTable):
    """Every current answer of the judge, from whichever run; or else the `results` of a run that stored nothing."""

    columns = JUDGE_COLUMNS

    def __init__(
        self, project: Project, judge: Judge, run_id: str | None = None, results: list[RowResult] | None = None
    ) -> None:
        self.judge, self._results = judge, results
        at = time.time()
        if run_id is None:
            run_id, at = _run_of(project, judge.rater, project.tallies.last_answer(judge.version))
        super().__init__(project, _as_answered(project, judge.version), run_id, at)

    def parts(self) -> Iterator[pl.DataFrame]:
        tokens = pl.col("prompt_tokens"), pl.col("completion_tokens")
        for results in self._stored() if self._results is None else self._unsaved(self._results):
            yield results.with_columns(
                error_message="error",
                run_id=pl.col("run").replace("", None).fill_null(self.run_id),
                judge_id=pl.lit(self.judge.id),
                llm_raw_response_content="raw",
                llm_prompt_tokens=tokens[0],
                llm_completion_tokens=tokens[1],
                llm_total_tokens=pl.coalesce(tokens[0] + tokens[1], *tokens),
                llm_call_duration_seconds="seconds",
                llm_cost="cost",
            )

    def _stored(self) -> Iterator[pl.DataFrame]:
        now = {task.id: task for task in self.project.tasks.all()}
        for results in result_frames(self.project, self.judge.version):
            yield results.with_columns(
                self._cells(task, results[str(task.id)], now.get(task.id, task)) for task in self.tasks
            )

    def _unsaved(self, results: list[RowResult]) -> Iterator[pl.DataFrame]:
        yield pl.DataFrame(list(map(attrgetter(*RESULT_COLUMNS), results)), RESULT_COLUMNS, orient="row").with_columns(
            pl.Series(
                str(task.id), [answer_cell(task, one.answers.get(task.id)) for one in results], self.schema[task.name]
            )
            for task in self.tasks
        )

    def state(self) -> dict[str, Any]:
        spec = self.judge.version.spec
        counts = {f"{status}_count": self.statuses[status] for status in SHORT_OF_SUCCESS}
        return (
            super().state()
            | counts
            | {"judge_id": self.judge.id, "llm_client": dict(spec).get("llm_client", "")}
            | {"model_used": dict(spec).get("model", spec.model_name)}
        )


class PersonTable(ResultTable):
    """A person's latest labels, with their comments as `reason`."""

    columns = PERSON_COLUMNS

    def __init__(self, project: Project, person: Annotator) -> None:
        self.person = person
        # Named after the first label, so that each save replaces the last one's files.
        run_id, _ = _run_of(project, person.rater, project.tallies.first_label(person))
        super().__init__(project, project.tasks.all(), run_id, time.time())

    def parts(self) -> Iterator[pl.DataFrame]:
        store = self.project.results
        for stretch in store.stretches():
            with self.project.db.read():
                labels = store.labels(self.person, stretch).sort("id")
                lines = labels.group_by("row").agg(pl.col("created_at").max())
                lines = lines.join(store.ids(lines["row"]), on="row").sort("row")
            comments = labels.filter(pl.col("reason") != "").unique(
                ["row", "reason"], keep="first", maintain_order=True
            )
            parts = [comments.group_by("row").agg(pl.col("reason").str.join("\n"))]
            for task in self.tasks:
                own = labels.filter(task=task.id)
                parts.append(own.select("row", self._cells(task, own["value"].alias(str(task.id)), task)))
            for part in parts:
                lines = lines.join(part, on="row", how="left", maintain_order="left")
            yield lines.with_columns(
                status=pl.lit("success"),
                run_id=pl.lit(self.run_id),
                annotator_id=pl.lit(self.person.name),
                annotation_timestamp=pl.Series(
                    map(datetime.fromtimestamp, lines["created_at"]), dtype=pl.Datetime("us")
                ),
            )

    def state(self) -> dict[str, Any]:
        return super().state() | {"annotator_id": self.person.name}


def _as_answered(project: Project, version: JudgeVersion) -> list[Task]:
    """The version's tasks under their present names, but with the outcomes or the range that it could choose from."""
    asked = {task.id: task.kind for task in version.tasks}
    tasks = []
    for task in (task for task in project.tasks.all() if task.id in asked):
        then, now = asked[task.id], task.kind
        is_current = not version.spec.runnable or then.signature() == now.signature()
        tasks.append(task.model_copy(update={"kind": now if is_current else then.named_as(now)}))
    return tasks


def _run_of(project: Project, rater: int, rating: Any) -> tuple[str, float]:
    """A rating's run and time. One that came from no run gets an id of the usual shape, the same each time."""
    run, at = rating or (None, time.time())
    mark = hashlib.sha256(f"{project.about.uid} {rater}".encode()).hexdigest()[:8]
    return run or f"run_{datetime.fromtimestamp(at):%Y%m%d_%H%M%S}_{mark}", at


def answer_cell(task: Task, answer: Answer | None) -> Any:
    return None if answer is None else task.to_cell(answer)
