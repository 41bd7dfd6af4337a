"""The form that a judge fills in: how it is asked for, and how a reply is read. Exported judges embed this file."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from html import unescape
from typing import Any, NamedTuple

from calibrant.names import find_name, fold, quote
from calibrant.tasks import Answer, Choice, MultiLabel, Task, Text

SAFE_KEY = re.compile(r"[A-Za-z0-9_.-]{1,64}")
"""Anthropic's rule for a property's name, and the strictest of any provider."""

REASON_CHARACTERS = 400
"""Small models would otherwise talk until they are cut off, and never reach the answer."""

REASON_HINT = "your reasoning, in one or two short sentences"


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
    def __init__(self, tasks: Sequence[Task]) -> None:
        self.tasks = dict(zip(safe_keys([task.name for task in tasks], taken=["think"]), tasks, strict=True))
        self.reason_key = "reason"
        while find_name(self.reason_key, self.tasks):
            self.reason_key = f"your_{self.reason_key}"
        self.slots = {
            key: dict(zip(safe_keys(task.kind.names), task.kind.names, strict=True))
            for key, task in self.tasks.items()
            if isinstance(task.kind, MultiLabel)
        }

    def schema(self) -> dict[str, Any]:
        """The reason comes first, so that the model has thought before it answers."""
        answers = {
            key: _object_schema({slot: {"type": "boolean"} for slot in self.slots[key]})
            if key in self.slots
            else task.kind.answer_schema()
            for key, task in self.tasks.items()
        }
        return _object_schema({self.reason_key: {"type": "string", "maxLength": REASON_CHARACTERS}, **answers})

    def response_format(self) -> dict[str, Any]:
        return {"type": "json_schema", "json_schema": {"name": "answer", "schema": self.schema(), "strict": True}}

    def instructions(self, method: str) -> str:
        hints = {self.reason_key: REASON_HINT} | {key: self._hint(key) for key in self.tasks}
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
        values: dict[str, Any] = {self.reason_key: reading.reason} if reading.reason else {}
        for key, task in self.tasks.items():
            answer: Any = reading.answers[task.id]
            slots = self.slots.get(key)
            values[key] = {s: name in answer for s, name in slots.items()} if slots else task.kind.to_cell(answer)
        if method == "xml":
            return "\n".join(f"<{key}>{str(value).replace('<', '&lt;')}</{key}>" for key, value in values.items())
        return json.dumps(values, ensure_ascii=False)

    def read(self, text: str) -> Reading:
        """Takes JSON or XML, whichever came. Raises ValueError with the cause."""
        text = _without_thinking(text.strip())
        if not text:
            raise ValueError("The reply was empty.")
        # Either form may quote the other inside its reason, so the one that opens first is the reply.
        xml_first = -1 < text.find("<") < (text + "{").find("{")
        readers = (self._from_xml, self._from_json) if xml_first else (self._from_json, self._from_xml)
        values = readers[0](text) or readers[1](text)
        if not values:
            raise ValueError("The reply is not in the form that was asked for.")
        answers = {task.id: self._answer(key, values) for key, task in self.tasks.items()}
        reason = values.get(find_name(self.reason_key, values) or "")
        return Reading(answers, _storable(str(reason)).strip() or None if reason else None)

    def _answer(self, key: str, values: Mapping[str, Any]) -> Answer:
        task = self.tasks[key]
        value = values.get(find_name(key, values) or find_name(task.name, values) or "")
        if isinstance(value, dict) and key in self.slots:
            slots = self.slots[key]
            value = {slots.get(find_name(slot, slots) or "", slot): chosen for slot, chosen in value.items()}
        answer = task.parse(_storable(value) if isinstance(value, str) else value)
        if answer is None and (task.required or not isinstance(task.kind, Text)):
            raise ValueError(f"The reply has no answer to {quote(task.name)}.")
        return "" if answer is None else answer

    def _from_json(self, text: str) -> dict[str, Any]:
        """The last object that answers a task: a model may quote the row, or think aloud, before it answers."""
        names = [*self.tasks, *(task.name for task in self.tasks.values())]
        found: dict[str, Any] = {}
        end = 0
        while (start := text.find("{", end)) >= 0:
            try:
                value, end = json.JSONDecoder(strict=False).raw_decode(text, start)
            except ValueError:
                end = start + 1
            except RecursionError:
                break
            else:
                found = value if any(find_name(name, value) for name in names) else found
        return found

    def _from_xml(self, text: str) -> dict[str, Any]:
        tags = "|".join(re.escape(key) for key in (self.reason_key, *self.tasks))
        elements = re.findall(rf"<({tags})\s*>(.*?)</\1\s*>", text, re.DOTALL | re.IGNORECASE)
        values = {find_name(tag, self.tasks) or tag: unescape(inner.strip()) for tag, inner in elements}
        for key, task in self.tasks.items():
            # The hints show outcomes in quotes, and models copy them.
            if key in values and isinstance(task.kind, Choice) and not task.kind.find(values[key]):
                values[key] = values[key].strip('"')
        return values


def _object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _without_thinking(text: str) -> str:
    """Some chat templates put the opening tag in the prompt, so that only the closing one is in the reply."""
    thought, closed, rest = text.partition("</think>")
    if text.startswith("<think>") or (closed and not thought.startswith(("{", "<", "`"))):
        return rest.strip()
    return text


def _storable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no file can hold."""
    return text.encode(errors="replace").decode()
