"""What every kind of task provides."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, model_validator

from calibrant.names import fold, quote, suggest

Answer = str | float | tuple[str, ...]
"""An outcome's name (choice), the selected names in schema order (multi-label), a number (scale), or text."""


class BaseKind(BaseModel, ABC):
    model_config = ConfigDict(frozen=True, extra="forbid")

    title: ClassVar[str]

    @abstractmethod
    def parse(self, cell: object, task: str) -> Any:
        """The answer that a non-empty cell or a model's reply stands for. Raises ValueError with the cause."""

    @abstractmethod
    def answer_schema(self) -> dict[str, Any]:
        """The JSON schema of a judge's answer."""

    @abstractmethod
    def describe(self) -> str:
        """What may be answered, in words."""

    @abstractmethod
    def merge(self, answers: Sequence[Any]) -> Any:
        """One answer from several to the same question, given in run order."""

    def signature(self) -> str:
        """Changes when the possible answers change, and not when one is renamed."""
        return self.title

    def encode(self, answer: Any) -> str:
        """The stored form. Equal answers have equal forms, and a rename leaves them alone."""
        return json.dumps(answer, ensure_ascii=False)

    def decode(self, value: str) -> Any:
        return json.loads(value)

    def to_cell(self, answer: Any) -> Any:
        """The answer as a ratings file holds it."""
        return answer

    def show(self, answer: Any) -> str:
        return str(answer)


class Outcome(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: int
    name: str


class OutcomeKind(BaseKind):
    """A kind whose answers are drawn from named outcomes."""

    fewest: ClassVar[int]

    outcomes: tuple[Outcome, ...]
    retired: tuple[Outcome, ...] = ()
    """Outcomes that were removed. History and old judge versions still refer to them."""

    @classmethod
    def of(cls, names: Sequence[str]) -> Self:
        return cls(outcomes=tuple(Outcome(id=i, name=name.strip()) for i, name in enumerate(names, 1)))

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(self.outcomes) < self.fewest:
            raise ValueError(
                f"A {self.title} task needs at least {'two outcomes' if self.fewest > 1 else 'one outcome'}."
            )
        seen: set[str] = set()
        for name in self.names:
            if not name.strip():
                raise ValueError("An outcome needs a name.")
            if fold(name) in seen:
                raise ValueError(
                    f"The outcome {quote(name)} is listed twice; letter case does not tell outcomes apart."
                )
            seen.add(fold(name))
        return self

    @property
    def names(self) -> list[str]:
        return [outcome.name for outcome in self.outcomes]

    def signature(self) -> str:
        return f"{self.title} {sorted(outcome.id for outcome in self.outcomes)}"

    def id_of(self, name: str) -> int:
        return next(outcome.id for outcome in self.outcomes + self.retired if outcome.name == name)

    def name_of(self, outcome_id: int) -> str:
        return next(outcome.name for outcome in self.outcomes + self.retired if outcome.id == outcome_id)

    def find(self, cell: object) -> str | None:
        """The outcome that a cell names, in any letter case, or as an equal number (`4.0` for `4`)."""
        text = str(cell)
        if text in self.names:
            return text
        for same in (fold, _as_number):
            matches = [name for name in self.names if same(name) == same(text)]
            if len(matches) == 1:
                return matches[0]
        return None

    def match(self, cell: object, task: str) -> str:
        name = self.find(cell)
        if name is None:
            raise ValueError(f"{quote(cell)} is not an outcome of {quote(task)}. {suggest(str(cell), self.names)}")
        return name


def _as_number(text: str) -> float:
    """NaN, which equals nothing, for text that is no number."""
    try:
        return float(text.replace(",", ".").replace("_", "x"))
    except ValueError:
        return float("nan")
