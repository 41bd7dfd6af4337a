"""One question about a row."""

from typing import Annotated, get_args

from pydantic import BaseModel, ConfigDict, Field, field_validator

from calibrant.names import fold
from calibrant.tasks.base import Answer, BaseKind
from calibrant.tasks.choice import Choice
from calibrant.tasks.goals import Goals
from calibrant.tasks.multilabel import MultiLabel
from calibrant.tasks.scale import Scale
from calibrant.tasks.text import Text

Kind = Annotated[Choice | MultiLabel | Scale | Text, Field(discriminator="type")]
KINDS: tuple[type[BaseKind], ...] = get_args(get_args(Kind)[0])


class Task(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    id: int = 0
    """Stable through renames. 0 until the task is stored."""
    name: str
    kind: Kind
    guidelines: str = ""
    guidelines_version: int = 1
    required: bool = True
    goals: Goals = Goals()

    @field_validator("name")
    @classmethod
    def _usable_name(cls, name: str) -> str:
        if not name.strip():
            raise ValueError("A task needs a name.")
        if fold(name) == "original_id":
            raise ValueError('"original_id" is the id column of ratings files, so a task needs another name.')
        return name.strip()

    @property
    def outcome_names(self) -> dict[int, str]:
        """By id. Empty for a kind whose outcomes cannot be counted."""
        return {self.kind.id_of(name): name for name in self.kind.names if self.kind.has_classes}

    @property
    def failure(self) -> str | None:
        """The name of the outcome that the goals hunt."""
        return None if self.goals.failure is None else self.outcome_names.get(self.goals.failure)

    @property
    def bars(self) -> dict[str, float]:
        """The goals' bars, under the keys of `score --min`."""
        names = self.outcome_names
        return {
            goal.figure if goal.outcome is None else f"{goal.figure}:{names[goal.outcome]}": goal.bar
            for goal in self.goals.bars
            if goal.outcome is None or goal.outcome in names
        }

    def parse(self, cell: object) -> Answer | None:
        """The answer in a cell, or None for an empty one. Raises ValueError with the cause."""
        if cell is None or (isinstance(cell, str) and not cell.strip()):
            return None
        return self.kind.parse(cell, self.name)

    def encode(self, answer: Answer) -> str:
        return self.kind.encode(answer)  # type: ignore[arg-type]

    def decode(self, value: str) -> Answer:
        return self.kind.decode(value)

    def to_cell(self, answer: Answer) -> object:
        return self.kind.to_cell(answer)  # type: ignore[arg-type]

    def show(self, value: str) -> str:
        """A stored value as people read it."""
        return self.kind.show(self.decode(value))  # type: ignore[arg-type]

    def brief(self, value: str) -> str:
        """The same, without the digits of a computed number that say nothing."""
        return self.kind.brief(self.decode(value))  # type: ignore[arg-type]
