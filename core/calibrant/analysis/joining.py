"""Several choices scored together, as one multi-label task with a slot for each of their outcomes."""

from collections.abc import Sequence

import polars as pl

from calibrant.analysis.reference import Reference
from calibrant.errors import InputError
from calibrant.names import quote
from calibrant.tasks import MultiLabel, Task


def joined_task(tasks: Sequence[Task]) -> Task:
    slots = []
    for task in tasks:
        if not task.kind.exclusive:
            raise InputError(f'task_strategy="multilabel" joins choices, and {quote(task.name)} is not one.')
        slots += [f"{task.name}: {name}" for name in task.kind.names]
    return Task(name=" + ".join(task.name for task in tasks), kind=MultiLabel.of(slots))


def joined(sides: Sequence[tuple[Reference, pl.DataFrame]]) -> list[tuple[Reference, pl.DataFrame]]:
    """One (reference, answers) from one for each task. A rater counts on the rows where they answered every task."""
    references, answers = zip(*sides, strict=True)
    tasks = [reference.task for reference in references]
    labels = _vectors(tasks, [reference.labels for reference in references], "row", "rater")
    adjudicated = _vectors(tasks, [reference.adjudicated for reference in references], "row")
    return [
        (Reference(joined_task(tasks), labels, references[0].against, adjudicated), _vectors(tasks, answers, "row"))
    ]


def _vectors(tasks: Sequence[Task], frames: Sequence[pl.DataFrame], *keys: str) -> pl.DataFrame:
    slots = []
    for task, frame in zip(tasks, frames, strict=True):
        names = {value: f"{task.name}: {task.show(value)}" for value in frame["value"].drop_nulls().unique()}
        slots.append(frame.drop_nulls("value").with_columns(pl.col("value").replace(names)))
    whole = pl.concat(slots).group_by(keys).agg("value").filter(pl.col("value").list.len() == len(tasks))
    encode = joined_task(tasks).encode
    return whole.with_columns(value=pl.Series([encode(names) for names in whole["value"].to_list()], dtype=pl.String))
