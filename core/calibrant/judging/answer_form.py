"""The form that a judge fills in: how it is asked for, and how a reply is read."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from calibrant.judging.loose_replies import read_reply
from calibrant.models import QuestionForm
from calibrant.names import find_name, fold, quote, storable
from calibrant.tasks import Answer, Task

SAFE_KEY = re.compile(r"[A-Za-z0-9_.-]{1,64}")
"""Anthropic's rule for a property's name, and the strictest of any provider."""

REASON_CHARACTERS = 400
"""Small models would otherwise talk until they are cut off, and never reach the answer."""

REASON_HINT = "a short explanation, in one or two sentences"
"""Asked for its "reasoning", Claude may refuse, and the refusal is billed."""


class Reading(NamedTuple):
    answers: dict[int, Answer]
    """By the task's id."""
    reason: str | None = None


def safe_keys(names: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """A distinct key for each name: the name itself wherever every provider takes it."""
    reserved = {fold(name) for name in taken}
    used = reserved | {fold(name) for name in names if SAFE_KEY.fullmatch(name)}
    keys = []
    for name in names:
        key = name
        if not SAFE_KEY.fullmatch(name) or fold(name) in reserved:
            key = stem = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:56] or "item"
            number = 1
            while fold(key) in used:
                key = f"{stem}_{(number := number + 1)}"
            used.add(fold(key))
        keys.append(key)
    return keys


class AnswerForm:
    def __init__(self, tasks: Sequence[Task], asked_as: QuestionForm = "reason_first") -> None:
        self.asked_as, self.with_reason = asked_as, asked_as == "reason_first"
        self.tasks = dict(zip(safe_keys([task.name for task in tasks], taken=["think"]), tasks, strict=True))
        self.reason_key = "reason"
        while find_name(self.reason_key, self.tasks):
            self.reason_key = f"your_{self.reason_key}"
        self.slots = {
            key: dict(zip(safe_keys(names), names, strict=True))
            for key, task in self.tasks.items()
            if (names := list(task.kind.answer_schema().get("properties", ())))
        }
        """For an answer that is an object of yes-or-no slots, the name behind each slot's key."""
        self.fits_xml = not any(task.kind.nested for task in tasks)

    def schema(self) -> dict[str, Any]:
        """A reason comes first, so that the model has thought before it answers."""
        answers = {
            key: _object_schema({slot: {"type": "boolean"} for slot in self.slots[key]})
            if key in self.slots
            else task.kind.answer_schema()
            for key, task in self.tasks.items()
        }
        reason = {self.reason_key: {"type": "string", "maxLength": REASON_CHARACTERS}} if self.with_reason else {}
        return _object_schema(reason | answers)

    def instructions(self, method: str) -> str:
        hints = {self.reason_key: REASON_HINT} if self.with_reason else {}
        hints |= {key: self._hint(key) for key in self.tasks}
        if method == "xml":
            lines = [f"<{key}>{hint}</{key}>" for key, hint in hints.items()]
            return "\n".join(["Reply with these XML tags, in this order, and nothing else:", *lines])
        lines = [f'- "{key}": {hint}' for key, hint in hints.items()]
        return "\n".join(["Reply with one JSON object that has these keys, in this order:", *lines])

    def _hint(self, key: str) -> str:
        task = self.tasks[key]
        hint = task.kind.describe()
        if key in self.slots:
            named = (f'"{slot}"' if slot == name else f'"{slot}" ({name})' for slot, name in self.slots[key].items())
            hint = f"an object with true or false for each of {', '.join(named)}"
        return hint if key == task.name else f"for {json.dumps(task.name, ensure_ascii=False)}, {hint}"

    def write(self, reading: Reading, method: str) -> str:
        """The reply that would be read so. Examples are shown to the model in this form."""
        reason = {self.reason_key: reading.reason} if reading.reason and self.with_reason else {}
        return write_reply(reason | self.values(reading.answers), method)

    def values(self, answers: Mapping[int, Answer]) -> dict[str, Any]:
        """Answers as a reply holds them."""
        values = {}
        for key, task in self.tasks.items():
            answer: Any = answers[task.id]
            value, slots = task.kind.to_reply(answer), self.slots.get(key)
            values[key] = {slot: value[name] for slot, name in slots.items()} if slots else value
        return values

    def read(self, text: str, row: str = "") -> Reading:
        """Takes JSON or XML, whichever came. Raises ValueError with the cause. `row` is what was shown."""
        fields = {key: (task.name, partial(self._answer, key)) for key, task in self.tasks.items()}
        answers, reason = read_reply(text, row, fields, self.reason_key)
        return Reading({task.id: answers[key] for key, task in self.tasks.items()}, reason)

    def _answer(self, key: str, value: Any) -> Answer:
        task = self.tasks[key]
        if isinstance(value, dict) and (slots := self.slots.get(key)):
            value = {slots.get(find_name(slot, slots) or "", slot): chosen for slot, chosen in value.items()}
        elif isinstance(value, str):
            value = storable(value)
            if task.kind.exclusive:
                with suppress(ValueError):
                    return task.kind.parse(value, task.name)
                value = value.strip('"')  # the hints show outcomes in quotes, and models copy them
        answer = task.parse(value)
        if answer is None and (task.required or not task.kind.free_form):
            raise ValueError(f"The reply has no answer to {quote(task.name)}.")
        return "" if answer is None else answer


def write_reply(values: Mapping[str, Any], method: str) -> str:
    if method == "xml":
        return "\n".join(f"<{key}>{str(value).replace('<', '&lt;')}</{key}>" for key, value in values.items())
    return json.dumps(values, ensure_ascii=False)


def _object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
