"""The local judge: a linear model on embeddings, which needs no key and no LLM."""

from collections.abc import Mapping

import numpy as np

from calibrant.judging.answer_form import Reading
from calibrant.judging.recipes.vectors import RowVectors, Shape, row_vectors
from calibrant.models.recipes import LinearRecipe, Weights
from calibrant.models.rows import Cell
from calibrant.tasks import Answer, Choice, MultiLabel, Scale, Task

# Every feature meets the same penalty, so these set how much each kind may count beside the embeddings.
RELEVANCE = 3.0
LENGTH = 0.3
INTERPLAY = 1.5


def features(row: RowVectors, centre: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """`axes` are the main ways in which the training inputs differ from their `centre`.

    Multiplying the outputs by them lets the same words count differently under different inputs: "the food was
    great" is praise when the input asks about the food, and says nothing when it asks about the service.
    """
    given = row.given.ravel()
    interplay = np.outer(axes @ (row.asked - centre), given).ravel()
    relevance = row.given @ row.asked
    return np.concatenate(
        [row.asked, given, RELEVANCE * relevance, LENGTH * np.log1p(row.lengths), INTERPLAY * interplay]
    )


def answer_locally(recipe: LinearRecipe, task: Task, cells: Mapping[str, Cell], shape: Shape) -> Reading:
    answer, reason = LinearModel(recipe.weights).answer(task, row_vectors(cells, shape))
    return Reading({task.id: answer}, reason)


class LinearModel:
    def __init__(self, weights: Weights) -> None:
        self.outcomes = weights.outcomes
        self.centre = np.array(weights.centre)
        self.axes = np.array(weights.axes).reshape(-1, len(self.centre))
        self.slopes = np.array(weights.slopes)
        self.intercepts = np.array(weights.intercepts)

    def features(self, row: RowVectors) -> np.ndarray:
        return features(row, self.centre, self.axes)

    def answer(self, task: Task, row: RowVectors) -> tuple[Answer, str]:
        """The answer, and the scores behind it in place of a reason."""
        kind = task.kind
        scores = (self.slopes @ self.features(row) + self.intercepts).tolist()
        if isinstance(kind, Scale):
            estimate = round(kind.min + scores[0] * (kind.max - kind.min), 6)
            return kind.snap(estimate), f"Estimated at {estimate:.3g} from similar labelled rows."
        assert isinstance(kind, Choice | MultiLabel)
        named = dict(zip(map(kind.name_of, self.outcomes), scores, strict=True))
        ranked = sorted(named, key=lambda name: -named[name])
        reason = f"Scores from similar labelled rows: {', '.join(f'{name} {named[name]:.2f}' for name in ranked)}."
        if isinstance(kind, Choice):
            return ranked[0], reason
        return kind.ordered([name for name in ranked if named[name] >= 0.5]), reason
