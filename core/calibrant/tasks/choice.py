"""Choice: exactly one of several outcomes."""

import json
import statistics
from collections.abc import Sequence
from typing import Any, Literal, Self

from calibrant.tasks.base import OutcomeKind


class Choice(OutcomeKind):
    title = "choice"
    written_as = list[str]
    example = "[a, b] for a choice"
    has_classes = True
    exclusive = True
    fewest = 2

    type: Literal["choice"] = "choice"

    @classmethod
    def from_schema(cls, schema: list[str]) -> Self:
        return cls.of(schema)

    def to_schema(self) -> list[str]:
        return self.names

    def parse(self, cell: object, task: str) -> str:
        return self.match(cell, task)

    def answer_schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": self.names}

    def describe(self) -> str:
        return f"one of {', '.join(json.dumps(name, ensure_ascii=False) for name in self.names)}"

    def summary(self) -> str:
        return f"One of: {' · '.join(self.names)}"

    def merge(self, answers: Sequence[str]) -> str:
        """The majority; a tie goes to the answer given first."""
        return statistics.mode(answers)

    def strays(self, answer: str) -> list[str]:
        return [] if answer in self.names else [answer]

    def encode(self, answer: str) -> str:
        return str(self.id_of(answer))

    def decode(self, value: str) -> str:
        return self.name_of(int(value))
