"""Filters and sorts the data set's rows by their keys, in the store and in polars. `lines` shows them."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import polars as pl

from calibrant.analysis.evidence import Evidence
from calibrant.annotation.review_queues import find_disputes
from calibrant.browsing.query import Column, Filter, Order, Reveal
from calibrant.errors import InputError
from calibrant.lazy import cached_property
from calibrant.metrics.forms import form_of, settled
from calibrant.models import JudgeVersion, Row
from calibrant.projects.sealing import Sealing, fixed_sealing, sealed_rows, sealing_of
from calibrant.store import Depends, Project
from calibrant.store.changes import ROWS
from calibrant.store.kept import keep
from calibrant.tasks import Task

HEAD = 100
"""So many characters of a cell decide its place in the order, and longer cells cannot be picked by their value."""
MOST_VALUES = 500
_NOTES = Depends("notes", "labels", "activity")
"""Comments on labels and skips are notes too."""


class RowTable:
    def __init__(self, project: Project, reveal: Reveal) -> None:
        self.project, self.reveal = project, reveal
        self.tasks = {task.id: task for task in project.tasks.all()}
        self.shown = [task for task in self.tasks.values() if task.id in reveal.tasks]
        self.shows_any = bool(self.shown or reveal.notes)

    @cached_property
    def judges(self) -> dict[int, dict[str, JudgeVersion]]:
        """By task and name, the versions in use."""
        return {key: {v.judge: v for v in Evidence(self.project, task).judges} for key, task in self.tasks.items()}

    @cached_property
    def sealing(self) -> Sealing | None:
        if not (self.shows_any and has_seal(self.project)):
            return None
        return sealing_of(self.project)

    @cached_property
    def modes(self) -> dict[int, str]:
        return {mode.id: mode.name for mode in self.project.failure_modes.all()}

    @cached_property
    def has_notes(self) -> bool:
        notes = self.project.notes
        return bool(notes.count() or self._kept(("noted",), lambda: list(notes.noted_rows()), _NOTES))

    def seals(self, row: Row) -> bool:
        return self.sealing is not None and self.sealing.seals(row)

    def matching(self, wanted: Filter) -> pl.Series:
        """The keys, in order of arrival."""
        keys = self.candidates(wanted)
        if wanted.failure_mode is not None:
            keys = _among(keys, self._notes().filter(mode=wanted.failure_mode)["row"])
        if not wanted.by_answer:
            return keys
        task = self._revealed(wanted.task)
        if answer := wanted.answer:
            said = (self._answers(task, wanted.judge) if wanted.judge else self._labels(task)).drop_nulls("value")
            values = [value for value in said["value"].unique() if answer.holds(task, value)]
            keys = _among(keys, said.filter(pl.col("value").is_in(values))["row"])
        if wanted.trouble == "people differ":
            keys = _among(keys, self._disputed(task, None))
        if wanted.trouble == "judge differs":
            keys = _among(keys, [row for judge in self._asked(task, wanted) for row in self._disputed(task, judge)])
        return self._visible(task, keys)

    def candidates(self, wanted: Filter) -> pl.Series:
        """Those that meet the conditions which give no answer away."""
        project, keys = self.project, self._ids["row"]
        tasks = [task for task in self.tasks.values() if wanted.task in (None, task.id)]
        if search := wanted.search:
            keys = _among(keys, self._kept(("search", search), lambda: project.rows.holding(search), ROWS))
        if wanted.cell:
            column, texts = wanted.cell
            cells = self._cells(column).filter(pl.col("text").is_in(texts), pl.col("length") <= HEAD)
            keys = _among(keys, cells["row"])
        if wanted.labelled is not None:
            labels = self._labellers(tasks)
            own = labels.filter(rater=wanted.by) if wanted.by else labels
            keys = _among(keys, own["row"], wanted.labelled)
        if wanted.noted is not None:
            noted = self._kept(("noted",), lambda: list(project.notes.noted_rows()), _NOTES)
            keys = _among(keys, noted, wanted.noted)
        if wanted.trouble == "failed":
            answers = (self._answers(task, judge) for task in tasks for judge in self._asked(task, wanted))
            keys = _among(keys, [row for each in answers for row in each.filter(pl.col("value").is_null())["row"]])
        return keys

    def ordered(self, keys: pl.Series, order: Order) -> pl.Series:
        """Rows with nothing in the column, or nothing that may be shown, come last."""
        if order.column is None:
            return keys.reverse() if order.descending else keys
        placed = keys.to_frame("row").join(self._sorted_by(order.column), on="row", how="left")
        text = pl.col("text").cast(pl.String).replace("", None)
        by = [text.cast(pl.Float64, strict=False).fill_nan(None), text.str.to_lowercase(), pl.col("row")]
        return placed.sort(by, descending=[order.descending, order.descending, False], nulls_last=True)["row"]

    def values_of(self, column: str) -> dict[str, int]:
        """A column's commonest short cells, with how many rows have each."""
        counts = self._cells(column).filter(pl.col("length") <= HEAD).group_by("text").len()
        return dict(counts.sort("len", "text", descending=[True, False]).head(MOST_VALUES).iter_rows())

    def _sorted_by(self, column: Column) -> pl.DataFrame:
        """row, text"""
        if column.kind == "id":
            return self._ids
        if column.kind == "cell":
            return self._cells(column.name)
        if column.kind == "labelled":
            return self._labellers(list(self.tasks.values())).group_by("row").agg(text=pl.col("rater").n_unique())
        if column.kind == "notes":
            return self._notes().group_by("row").agg(text=pl.len())
        task = self._revealed(column.task)
        said = (self._answers(task, column.name) if column.kind == "answers" else self._majority(task)).drop_nulls()
        words = {value: task.show(value) for value in said["value"].unique()}
        said = said.filter(pl.col("row").is_in(self._visible(task, said["row"]).implode()))
        return said.select("row", text=pl.col("value").replace(words))

    def _revealed(self, key: int | None) -> Task:
        if key not in self.reveal.tasks or key not in self.tasks:
            raise InputError("Show a task's labels and answers before you filter or sort by them.")
        return self.tasks[key]

    def _visible(self, task: Task, keys: pl.Series) -> pl.Series:
        if person := self.reveal.labelled_by:
            keys = _among(keys, self._labels(task).filter(rater=person)["row"])
        return self._unsealed(keys)

    def _notes(self) -> pl.DataFrame:
        """row, rater, mode: those that may be shown."""
        if not self.reveal.notes:
            raise InputError("Show the notes before you filter or sort by them.")

        def read() -> pl.DataFrame:
            records = [(note.row, note.rater, note.mode) for note in self.project.notes.all()]
            return pl.DataFrame(records, dict.fromkeys(["row", "rater", "mode"], pl.Int64), orient="row")

        notes = self._kept(("notes",), read, _NOTES)
        if person := self.reveal.labelled_by:
            own = self._labellers(list(self.tasks.values())).filter(rater=person)["row"]
            notes = notes.filter((pl.col("rater") == person) | pl.col("row").is_in(own.implode()))
        return notes.filter(pl.col("row").is_in(self._unsealed(notes["row"]).implode()))

    def _unsealed(self, keys: pl.Series) -> pl.Series:
        if self.reveal.sealed or self.sealing is None:
            return keys
        sealed = sealed_rows(self.project, self.sealing)
        return _among(keys, sealed, False)

    def _asked(self, task: Task, wanted: Filter) -> list[str]:
        return [judge for judge in self.judges[task.id] if wanted.judge in (None, judge)]

    def _disputed(self, task: Task, judge: str | None) -> list[int]:
        """As Review finds them: with this judge, or else among people."""

        def find() -> list[int]:
            disputes = find_disputes(self.project, task, self.project.judges.get(judge) if judge else None)
            return disputes.judge if judge else disputes.people

        return self._kept(("disputed", task.id, judge), find, Depends("labels", "answers", task=task.id))

    def _majority(self, task: Task) -> pl.DataFrame:
        labels, decided = self._labels(task), self.project.frames.labels(task, blind=False, role="adjudication")
        return settled(form_of(task.kind, labels["value"]), labels, decided)

    @cached_property
    def _ids(self) -> pl.DataFrame:
        def read() -> pl.DataFrame:
            keys = self.project.rows.keys()
            columns = {"row": list(keys.values()), "text": list(keys)}
            return pl.DataFrame(columns, {"row": pl.Int64, "text": pl.String}).sort("row")

        return self._kept(("ids",), read, ROWS)

    def _cells(self, column: str) -> pl.DataFrame:
        return self.project.frames.cells(column, self._ids["row"], HEAD)

    def _labellers(self, tasks: Sequence[Task]) -> pl.DataFrame:
        return self.project.tallies.labellers([task.id for task in tasks]).filter(on_log=False)

    def _labels(self, task: Task) -> pl.DataFrame:
        return self.project.frames.labels(task, blind=False)

    def _answers(self, task: Task, judge: str) -> pl.DataFrame:
        return self.project.frames.answers(task, self.project.judges.get(judge).version, with_learned=True)

    def _kept(self, key: tuple[Hashable, ...], compute: Callable[[], Any], depends: Depends) -> Any:
        return keep(self.project.db, ("table of rows", *key), compute, depends)


def has_seal(project: Project) -> bool:
    """Even before the seal is fixed, its rows are kept back once there is a judge that could be tuned."""
    return any(judge.version.spec.runnable for judge in project.judges.all()) or fixed_sealing(project) is not None


def _among(keys: pl.Series, others: pl.Series | Sequence[int], inside: bool = True) -> pl.Series:
    return keys.filter(keys.is_in(pl.Series(others, dtype=pl.Int64).implode()) == inside)
