"""Fits the local judge: ridge regression on embeddings, kept as plain numbers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from calibrant.alignment.ranking import Trained
from calibrant.alignment.teaching import Case, folds, reviewed_first
from calibrant.embeddings import MEGABYTES, download, is_downloaded, on_all_cores
from calibrant.jobs import Job
from calibrant.judging.local import confidence
from calibrant.judging.recipes.linear import LinearModel, features
from calibrant.judging.recipes.vectors import RowVectors, row_vectors
from calibrant.metrics.learning import learner_of
from calibrant.models import Row
from calibrant.models.alignments import Answers
from calibrant.models.content import Shape
from calibrant.models.jobs import Step
from calibrant.models.recipes import LinearRecipe, Weights
from calibrant.tasks import Task

COMMONEST = "commonest answer"

MOST_ROWS = 2000
PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0)
INPUT_AXES = 4
DIGITS = 5


Advance = Callable[[str, int, int], None]
"""A job's way to hear what is being done, and how much of it."""


def load_embeddings(job: Job[Any]) -> None:
    """Before any call is paid for, since it fails when offline."""
    received = 0.0

    def show(size: float) -> None:
        nonlocal received
        received += size
        job.tell(Step("Downloading the embedding model, in MB", min(int(received / 1e6), MEGABYTES), MEGABYTES))

    if not is_downloaded():
        show(0)
        download(show)


def train_locally(advance: Advance, task: Task, cases: Sequence[Case], shape: Shape) -> Trained:
    """The model from all the cases, with cross-validation answers for it and for always giving the commonest one."""
    cases = reviewed_first(cases)[:MOST_ROWS]
    vectors = read_rows(advance, [case.row for case in cases], shape)
    answers: Answers = {}
    sureness: dict[int, float] = {}
    parts = folds(cases, cases)
    for done, (held_out, known) in enumerate(parts):
        advance("Cross-validating", done, len(parts))
        model = LinearModel(fit_weights(task, known, vectors))
        for key in (case.row.id for case in held_out):
            answer, _ = model.answer(task, vectors[key])
            answers[key] = task.encode(answer)
            if sure := confidence(task.kind, model.slopes @ model.features(vectors[key]) + model.intercepts, answer):
                sureness[key] = sure
    constant = task.encode(task.kind.merge([case.answer for case in cases]))  # type: ignore[misc]
    recipe = LinearRecipe(weights=fit_weights(task, cases, vectors), reads_conversation=True)
    entries: dict[str, Answers] = {COMMONEST: dict.fromkeys(answers, constant), recipe.name: answers}
    return Trained(recipe, len(cases), cases, entries, answers, constant=constant, confidence=sureness)


def read_rows(advance: Advance, rows: Sequence[Row], shape: Shape) -> dict[int, RowVectors]:
    vectors = {}
    advance("Reading the rows", 0, len(rows))
    for done, read in enumerate(on_all_cores(lambda row: row_vectors(row.cells, shape), rows)):
        vectors[rows[done].id] = read
        advance("Reading the rows", done + 1, len(rows))
    return vectors


def fit_weights(task: Task, cases: Sequence[Case], vectors: Mapping[int, RowVectors]) -> Weights:
    rows = [vectors[case.row.id] for case in cases]
    learner = learner_of(task.kind)
    labels = [[learner.target(task.decode(value)) for _, value in case.labels] for case in cases]
    targets = np.array([np.mean(own, axis=0) for own in labels])
    with one_thread():
        centre, axes = _input_axes(np.array([row.asked for row in rows]))
        table = np.array([features(row, centre, axes) for row in rows])
        slopes, intercepts = _regress(table, targets, learner.row_weights(targets))
    arrays = {"centre": centre, "axes": axes, "slopes": slopes, "intercepts": intercepts + learner.head_start(targets)}
    numbers = {name: array.astype(float).round(DIGITS).tolist() for name, array in arrays.items()}
    return Weights(outcomes=tuple(task.outcome_names), **numbers)


def one_thread() -> threadpool_limits:
    """BLAS threads spin while they wait for each other. On a busy machine that turned a second into a minute."""
    return threadpool_limits(1, "blas")


def _regress(table: np.ndarray, targets: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """With the penalty that does best where each row in turn is left out.

    It is scikit-learn's `RidgeCV`, which takes longer to import than all of a build's fits take.
    """
    if len(table) == 1:
        return np.zeros((targets.shape[1], table.shape[1])), targets[0]
    weights = np.ones(len(table)) if weights is None else weights
    middle, mean = (np.average(side, axis=0, weights=weights) for side in (table, targets))
    table, targets = (np.sqrt(weights)[:, None] * side for side in (table - middle, targets - mean))
    spread, axes = np.linalg.eigh(table @ table.T)

    def duals(penalty: float) -> np.ndarray:
        return axes @ (axes.T @ targets / (spread + penalty)[:, None])

    def error(penalty: float) -> float:
        leverage = axes**2 @ (spread / (spread + penalty)) + weights / weights.sum()
        return float(np.mean((penalty * duals(penalty) / (1 - leverage)[:, None]) ** 2))

    slopes = duals(min(PENALTIES, key=error)).T @ table
    return slopes, mean - slopes @ middle


def _input_axes(asked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre = asked.mean(axis=0)
    _, spread, directions = np.linalg.svd(asked - centre, full_matrices=False)
    return centre, directions[spread > 1e-3][:INPUT_AXES]
