"""The unlabelled, unsealed rows whose labels would teach a judge most."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from calibrant.alignment.local import Advance, fit_weights, load_embeddings, one_thread, read_rows
from calibrant.alignment.teaching import Case, gather_cases, labelled_rows, reviewed_first, shuffled_rows
from calibrant.annotation.requests import request_labels, requested_rows
from calibrant.jobs import Job
from calibrant.judging.recipes.linear import LinearModel
from calibrant.metrics.learning import learner_of
from calibrant.models import Row
from calibrant.models.content import Shape
from calibrant.projects.sealing import sealed_marks, sealing_of
from calibrant.store import Project
from calibrant.tasks import Task

MOST_COMPARED = 500
"""Of the labelled rows, and of the others, so that the time does not grow with the project."""
NOISE = 0.3


def queue_job(project: Project, task: Task, count: int) -> Job[int]:
    """Puts the best rows first in everyone's queue, and says how many."""

    def work(job: Job[int]) -> int:
        return request_labels(project, [row.id for row in teaching_rows(job, task, count)], "targeted")

    return Job(project, "embedding", f"Rows to label for {task.name}", work, name=f"queue-{task.id}")


def teaching_rows(job: Job[Any], task: Task, count: int) -> list[Row]:
    """Best first. Rows that have been requested already are left out."""
    project, layout = job.project, job.project.layout
    sealing = sealing_of(project)
    sealed = sealed_marks(project, sealing)
    keys = set(project.rows.keys().values()) - labelled_rows(project, task) - set(requested_rows(project))
    open_rows = (row for row in shuffled_rows(project, keys) if sealed.isdisjoint(sealing.marks(row)))
    pool = list(islice(open_rows, MOST_COMPARED))
    cases = reviewed_first(gather_cases(project, task, sealing))[:MOST_COMPARED]
    if not pool or not cases:
        return pool[:count]
    load_embeddings(job)
    return most_telling(job.advance, task, cases, pool, (layout.inputs, layout.outputs, layout.split_chats), count)


def most_telling(
    advance: Advance, task: Task, cases: Sequence[Case], pool: Sequence[Row], shape: Shape, count: int
) -> list[Row]:
    """The local model stands in for any judge, since it shows without a paid call what the labels leave open."""
    vectors = read_rows(advance, [*(case.row for case in cases), *pool], shape)
    model = LinearModel(fit_weights(task, cases, vectors))
    known = np.array([model.features(vectors[case.row.id]) for case in cases])
    unknown = np.array([model.features(vectors[row.id]) for row in pool])
    with one_thread():
        margin = learner_of(task.kind).margin(unknown @ model.slopes.T + model.intercepts)
        doubt = np.clip(1 - margin, 0.05, 1) ** 2
        return [pool[index] for index in _pick(known, unknown, doubt, count)]


def _pick(known: np.ndarray, unknown: np.ndarray, doubt: np.ndarray, count: int) -> list[int]:
    """Each pick is the row whose label would remove most of the model's variance over all the unknown rows.

    It is then taken as labelled, so that the next pick is no near copy of it.
    """
    centre = np.vstack([known, unknown]).mean(axis=0)
    known, unknown = known - centre, unknown - centre
    across = known @ unknown.T
    open_ = unknown @ unknown.T - across.T @ np.linalg.solve(known @ known.T + NOISE * np.eye(len(known)), across)
    picks: list[int] = []
    for _ in range(min(count, len(unknown))):
        worth = doubt * (open_**2).sum(axis=0) / (open_.diagonal() + NOISE)
        worth[picks] = -1
        picks.append(pick := int(worth.argmax()))
        open_ = open_ - np.outer(open_[pick], open_[pick]) / (open_[pick, pick] + NOISE)
    return picks
