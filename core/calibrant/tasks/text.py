"""Text: a free answer."""

import json
from collections.abc import Sequence
from typing import Any, Literal, Self

from calibrant.tasks.base import BaseKind


class Text(BaseKind):
    title = "text"
    written_as = type(None)
    example = "null for text"
    free_form = stores_text = True

    type: Literal["text"] = "text"

    @classmethod
    def from_schema(cls, schema: None) -> Self:
        return cls()

    def to_schema(self) -> None:
        return None

    def parse(self, cell: object, task: str) -> str:
        return cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)

    def answer_schema(self) -> dict[str, Any]:
        return {"type": "string"}

    def describe(self) -> str:
        return "free text"

    def merge(self, answers: Sequence[str]) -> str:
        if len(answers) == 1:
            return answers[0]
        return "\n===\n".join(f"<RUN {number}>\n{answer}" for number, answer in enumerate(answers, 1))
