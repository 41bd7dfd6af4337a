"""What aligning a judge needs to know about a kind of task. A kind with no class here cannot be aligned."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrant.tasks import BaseKind, Choice, MultiLabel, Scale

BANDS = 5
"""A scale counts as this many outcomes where examples are balanced."""

_LEARNERS: dict[type[BaseKind], type["Learner"]] = {}


class Learner(ABC):
    """Targets and scores have a row for each case, and a number from 0 to 1 in each column."""

    def __init_subclass__(cls, kind: type[BaseKind]) -> None:
        _LEARNERS[kind] = cls

    def __init__(self, kind: Any) -> None:
        self.kind = kind

    @abstractmethod
    def target(self, answer: Any) -> list[float]:
        """An answer as what the local model is fitted to."""

    @abstractmethod
    def worst(self, labels: Sequence[str]) -> str:
        """The stored answer that is furthest from these stored labels."""

    def stratum(self, answer: Any) -> str:
        """Equal for answers that count as one where examples are balanced."""
        return self.kind.encode(answer)

    def row_weights(self, targets: NDArray) -> NDArray | None:
        return None

    def head_start(self, targets: NDArray) -> NDArray | float:
        """What is added to each fitted score."""
        return 0.0

    def margin(self, scores: NDArray) -> NDArray:
        """Near 0 where the answer was a close call."""
        return np.zeros(len(scores))


class ChoiceLearner(Learner, kind=Choice):
    def target(self, answer: str) -> list[float]:
        return [float(name == answer) for name in self.kind.names]

    def worst(self, labels: Sequence[str]) -> str:
        return min(map(self.kind.encode, self.kind.names), key=labels.count)

    def row_weights(self, targets: NDArray) -> NDArray:
        """Under which each outcome counts alike, as it does in balanced accuracy."""
        weights = (targets / np.maximum(targets.sum(axis=0), 1)).sum(axis=1)
        return weights / weights.mean()

    def margin(self, scores: NDArray) -> NDArray:
        second, first = np.sort(scores, axis=1)[:, -2:].T
        return first - second


class MultiLabelLearner(Learner, kind=MultiLabel):
    def target(self, answer: tuple[str, ...]) -> list[float]:
        return [float(name in answer) for name in self.kind.names]

    def worst(self, labels: Sequence[str]) -> str:
        chosen = [name for label in labels for name in self.kind.decode(label)]
        return self.kind.encode([name for name in self.kind.names if chosen.count(name) < len(labels) / 2])

    def head_start(self, targets: NDArray) -> NDArray:
        """A rare outcome's score seldom reaches a half, so its bar moves halfway down to how often it is chosen."""
        return (0.5 - targets.mean(axis=0)) / 2

    def margin(self, scores: NDArray) -> NDArray:
        return 2 * np.abs(scores - 0.5).min(axis=1)


class ScaleLearner(Learner, kind=Scale):
    def target(self, answer: float) -> list[float]:
        return [(answer - self.kind.min) / (self.kind.max - self.kind.min)]

    def worst(self, labels: Sequence[str]) -> str:
        return self.kind.encode(max(self.kind.span, key=lambda end: sum(abs(end - float(label)) for label in labels)))

    def stratum(self, answer: float) -> str:
        return str(round(self.target(answer)[0] * (BANDS - 1)))


def can_learn(kind: BaseKind) -> bool:
    return type(kind) in _LEARNERS


def learnable_titles() -> list[str]:
    return [kind.title for kind in _LEARNERS]


def learner_of(kind: BaseKind) -> Learner:
    return _LEARNERS[type(kind)](kind)
