"""Multi-label: any number of the outcomes, none included."""

import ast
import json
import statistics
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import model_validator

from calibrant.names import fold, quote
from calibrant.tasks.base import OutcomeKind, Written

UNSELECTED = "FALSE"


class MultiLabelSchema(Written):
    outcomes: list[str]


class MultiLabel(OutcomeKind):
    title = "multi-label"
    written_as = MultiLabelSchema
    example = "{outcomes: [a, b]}"
    has_classes = True
    fewest = 1

    type: Literal["multi-label"] = "multi-label"

    @model_validator(mode="after")
    def _no_reserved_name(self) -> Self:
        if any(_is_unselected(name) for name in self.names):
            raise ValueError(f'"{UNSELECTED}" marks an empty slot, so a multi-label outcome needs another name.')
        return self

    @classmethod
    def from_schema(cls, schema: MultiLabelSchema) -> Self:
        return cls.of(schema.outcomes)

    def to_schema(self) -> MultiLabelSchema:
        return MultiLabelSchema(outcomes=self.names)

    def parse(self, cell: object, task: str) -> tuple[str, ...]:
        """Reads the slot vector, the selected names as a list or as text, or an object of outcome: true or false."""
        items = self._split(cell) if isinstance(cell, str) else cell
        if isinstance(items, dict):
            slots = {self.match(name, task): value for name, value in items.items()}
            if missing := [name for name in self.names if name not in slots]:
                raise ValueError(f"The answer to {quote(task)} says nothing about {quote(missing[0])}.")
            return self._from_vector([slots[name] for name in self.names], task)
        if not isinstance(items, list | tuple):
            items = [items]
        if any(isinstance(item, bool) or _is_unselected(item) for item in items):
            return self._from_vector(items, task)
        return self.ordered({self.match(item, task) for item in items})

    def _split(self, text: str) -> object:
        return [text] if self.find(text) else selected_items(text)

    def _from_vector(self, slots: Sequence[object], task: str) -> tuple[str, ...]:
        order = f"The slots of {quote(task)} are {', '.join(self.names)}."
        if len(slots) != len(self.names):
            raise ValueError(f"This vector has {len(slots)} slots, not {len(self.names)}. {order}")
        for name, slot in zip(self.names, slots, strict=True):
            if not _is_unselected(slot) and fold(str(slot)) != "true" and self.match(slot, task) != name:
                raise ValueError(f"{quote(slot)} stands in the slot of {quote(name)}. {order}")
        return tuple(name for name, slot in zip(self.names, slots, strict=True) if not _is_unselected(slot))

    def ordered(self, selected: Collection[str]) -> tuple[str, ...]:
        return tuple(name for name in self.names if name in selected)

    def answer_schema(self) -> dict[str, Any]:
        slots = {name: {"type": "boolean"} for name in self.names}
        return {"type": "object", "properties": slots, "required": self.names, "additionalProperties": False}

    def describe(self) -> str:
        return f"true or false for each of {', '.join(json.dumps(name, ensure_ascii=False) for name in self.names)}"

    def summary(self) -> str:
        return f"Any of: {' · '.join(self.names)}"

    def merge(self, answers: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
        """The majority in each slot; a tie goes to the answer given first."""
        return tuple(name for name in self.names if statistics.mode(name in answer for answer in answers))

    def respell(self, cell: object, spellings: Mapping[str, str]) -> object:
        items = self._split(cell) if isinstance(cell, str) and cell.strip() else cell
        if not isinstance(items, list | tuple):
            return items
        blank = [UNSELECTED] if any(map(_is_unselected, items)) else []
        words = [spellings.get(str(item).strip(), item) for item in items]
        return [part for word in words for part in (blank if word == "" else [word])]

    def strays(self, answer: tuple[str, ...]) -> list[str]:
        return [name for name in answer if name not in self.names]

    def move(self, answer: tuple[str, ...], moves: Mapping[str, str | None]) -> tuple[str, ...]:
        targets = [name if name in self.names else moves[name] for name in answer]
        return self.ordered({self.match(name, self.title) for name in targets if name is not None})

    def encode(self, answer: Sequence[str]) -> str:
        return json.dumps(sorted(self.id_of(name) for name in answer))

    def decode(self, value: str) -> tuple[str, ...]:
        selected = json.loads(value)
        return tuple(outcome.name for outcome in self.outcomes + self.retired if outcome.id in selected)

    def to_cell(self, answer: tuple[str, ...]) -> list[str]:
        return [name if name in answer else UNSELECTED for name in self.names]

    def to_reply(self, answer: tuple[str, ...]) -> dict[str, bool]:
        return {name: name in answer for name in self.names}

    def show(self, answer: tuple[str, ...]) -> str:
        return "; ".join(answer) or "none of these"

    def brief(self, answer: tuple[str, ...]) -> str:
        return "every outcome" if len(answer) > 2 and list(answer) == self.names else self.show(answer)


def selected_items(text: str) -> object:
    """What a cell lists, as JSON or with a separator."""
    text = text.strip()
    if fold(text) in ("none", "none of these"):
        return []
    if not text.startswith(("[", "{")):
        separator = next((mark for mark in ";|\n" if mark in text), ",")
        return [part.strip() for part in text.split(separator) if part.strip()]
    for read in (json.loads, ast.literal_eval):  # pandas writes lists as Python source
        try:
            return read(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    raise ValueError(f'{quote(text)} is not a complete list. Write the selected outcomes as in ["first", "second"].')


def _is_unselected(slot: object) -> bool:
    return fold(str(slot)) == fold(UNSELECTED)
