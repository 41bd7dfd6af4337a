"""The local judge at work."""

import os
import time
from collections.abc import Generator, Sequence
from typing import cast

import numpy as np

from calibrant.embeddings import kept_on
from calibrant.judging.answering import Answerer, Said
from calibrant.judging.recipes.first_reading import opening_vectors
from calibrant.judging.recipes.linear import LinearModel
from calibrant.judging.recipes.vectors import row_vectors
from calibrant.models import Judge, LocalSpec, Row
from calibrant.models.runs import RunOptions
from calibrant.store import Project
from calibrant.store.database import batches
from calibrant.tasks import Answer, BaseKind

STORED_TOGETHER = 10
"""Rows whose vectors share a write. A run can stop only between such."""


class LocalAnswerer(Answerer):
    width = max(4, min(os.cpu_count() or 1, 32))

    def __init__(self, project: Project, judge: Judge, options: RunOptions) -> None:
        spec = judge.version.spec
        assert isinstance(spec, LocalSpec) and spec.recipe
        self.task, self.shape, self.model = judge.version.tasks[0], spec.shape, LinearModel(spec.recipe.weights)
        self.read = row_vectors if spec.recipe.reads_conversation else opening_vectors
        self.shelf = project.vectors.shelf()

    def answer(self, rows: Sequence[Row]) -> Generator[Said, None, None]:
        for some in batches(rows, STORED_TOGETHER):
            with kept_on(self.shelf if some[0].population == "dataset" else None):  # a log is judged only once
                said = list(map(self._answer, some))
            yield from said

    def _answer(self, row: Row) -> Said:
        model, task, started = self.model, self.task, time.thread_time()
        vectors = self.read(row.cells, self.shape)
        answer, reason = model.answer(task, vectors)
        sure = confidence(task.kind, model.slopes @ model.features(vectors) + model.intercepts, answer)
        return Said({task.id: answer}, reason, sure, seconds=time.thread_time() - started)


def confidence(kind: BaseKind, scores: np.ndarray, answer: Answer) -> float | None:
    """How far the scores are from giving another answer: 0.5 on the edge, up to 1. It ranks rows, and is no chance.

    A scale without steps has no edges, and so no confidence.
    """
    if kind.span:
        if not (step := kind.spacing):
            return None
        low, high = kind.span
        margin = 0.5 - abs(np.clip(low + scores[0] * (high - low), low, high) - cast(float, answer)) / step
    elif kind.exclusive:
        second, best = np.sort([0.0, *scores] if len(scores) < 2 else scores)[-2:]
        margin = (best - second) / 2
    else:
        margin = np.abs(scores - 0.5).min(initial=0.5)
    return round(float(np.clip(0.5 + margin, 0.5, 1)), 6)
