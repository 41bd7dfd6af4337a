"""The form that a judge fills in: how it is asked for, and how a reply is read. Exported judges embed this file."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from html import unescape
from typing import Any, NamedTuple

from calibrant.names import find_name, fold, quote
from calibrant.tasks import Answer, Choice, MultiLabel, Task, Text

SAFE_KEY = re.compile(r"[A-Za-z0-9_.-]{1,64}")
"""Anthropic's rule for a property's name, and the strictest of any provider."""

REASON_CHARACTERS = 400
"""Small models would otherwise talk until they are cut off, and never reach the answer."""

REASON_HINT = "your reasoning, in one or two short sentences"

OFF_FORM = "The reply is not in the form that was asked for."
RIVALS = "The reply holds more than one answer, or quotes one outside its reason."
GAP = "\0"
"""Stands where an answer was taken out of the text around it."""


class Reading(NamedTuple):
    answers: dict[int, Answer]
    """By the task's id."""
    reason: str | None = None


class Passage(NamedTuple):
    """A stretch of a reply that may be its answer: a JSON object, or a run of XML elements."""

    start: int
    end: int
    values: dict[str, Any]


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

    def read(self, text: str, row: str = "") -> Reading:
        """Takes JSON or XML, whichever came. Raises ValueError with the cause.

        A row may hold what looks like an answer, and a model may quote it before, after or inside its own. Position
        does not tell the two apart, so a reply that can be read in two ways is refused. `row` is what was shown.
        """
        text = _without_thinking(text.strip(), row)
        if not text:
            raise ValueError("The reply was empty.")
        passages = self._passages(text)
        answering = [passage for passage in passages if any(map(self._key, passage.values))]
        around = _around(text, passages)
        names = "|".join(map(re.escape, self._names))
        if not answering or re.search(rf"""["']({names})\\?["']\s*:|</?({names})\s*>""", around, re.IGNORECASE):
            raise ValueError(OFF_FORM)  # a broken answer, of which only a quotation inside it may be whole
        first, *others = [{t.id: self._answer(key, p.values) for key, t in self.tasks.items()} for p in answering]
        reason = next(filter(None, (p.values.get(find_name(self.reason_key, p.values) or "") for p in passages)), None)
        prose = re.sub(r"```\w*|</?[\w.-]+>", "", around)
        quoted = re.search(r"\w", prose) and all(_is_quoted(text, passage, row, bool(reason)) for passage in answering)
        if quoted or any(other != first for other in others) or self._contradicts(prose, first):
            raise ValueError(RIVALS)
        return Reading(first, _storable(str(reason)).strip() or None if reason else None)

    @property
    def _names(self) -> list[str]:
        return [self.reason_key, *self.tasks, *(task.name for task in self.tasks.values())]

    def _key(self, name: str) -> str | None:
        """Of the task that a reply calls so."""
        by_name = {task.name: key for key, task in self.tasks.items()}
        return find_name(name, self.tasks) or by_name.get(find_name(name, by_name) or "")

    def _contradicts(self, prose: str, answers: Mapping[int, Answer]) -> bool:
        """Whether the text around an answer gives another in plain words, as in `Verdict: fail`."""
        for key, task in self.tasks.items():
            label = rf"\b(?:{re.escape(key)}|{re.escape(task.name)})\**\s*(?:[:=]|is\b)[\s*\"']*"
            for said in re.findall(rf"{label}((?:[^\n{GAP}*\"',;.{{}}]|\.\d)+)", prose, re.IGNORECASE):
                for words in (said, *said.split()[:1]):
                    with suppress(ValueError):
                        if task.parse(words.strip()) not in (None, answers[task.id]):
                            return True
                        break
        return False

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

    def _passages(self, text: str) -> list[Passage]:
        """From left to right, so that what an object or an element quotes inside itself is passed over."""
        tags = "|".join(map(re.escape, (self.reason_key, *self.tasks)))
        opening = re.compile(rf'\{{\s*"|<({tags})\s*>', re.IGNORECASE)
        decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_rivals)
        found: list[Passage] = []
        end = run_end = 0
        while match := opening.search(text, end):
            start, end = match.span()
            if not match[1]:
                try:
                    values, end = decoder.raw_decode(text, start)
                except json.JSONDecodeError:
                    continue
                except RecursionError:
                    raise ValueError(OFF_FORM) from None
                if any(find_name(name, values) for name in self._names):
                    found.append(Passage(start, end, values))
                continue
            if not (closing := re.compile(rf"</{re.escape(match[1])}\s*>", re.IGNORECASE).search(text, end)):
                raise ValueError(OFF_FORM)
            pairs, end = [self._element(match[1], text[end : closing.start()])], closing.end()
            if found and found[-1].end == run_end and not re.search(r"[^\W\d]", text[run_end:start]):
                start, _, earlier = found.pop()
                pairs = [*earlier.items(), *pairs]
            found.append(Passage(start, run_end := end, _without_rivals(pairs)))
        return found

    def _element(self, tag: str, inner: str) -> tuple[str, str]:
        key, value = find_name(tag, self.tasks) or tag, unescape(inner.strip())
        # The hints show outcomes in quotes, and models copy them.
        if key in self.tasks and isinstance(kind := self.tasks[key].kind, Choice) and not kind.find(value):
            value = value.strip('"')
        return key, value


def _without_rivals(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Left alone, the last of two values for one key would win."""
    seen: dict[str, str] = {}
    if any(seen.setdefault(fold(name), repr(value)) != repr(value) for name, value in pairs):
        raise ValueError(RIVALS)
    return dict(pairs)


def _around(text: str, passages: Sequence[Passage]) -> str:
    edges = [0, *(edge for passage in passages for edge in (passage.start, passage.end)), len(text)]
    return GAP.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _is_quoted(text: str, passage: Passage, row: str, has_reason: bool) -> bool:
    """Of a passage amid other words: it is in the row, or it is a bare value in the middle of a sentence."""
    said, shown = (re.sub(r"[\s\\]", "", part).casefold() for part in (text[passage.start : passage.end], row))
    before, after = text[: passage.start].rpartition("\n")[2], text[passage.end :].partition("\n")[0]
    return said in shown or (not has_reason and bool(re.search(r"[\w,][ `\"']*$", before) or re.search(r"\w", after)))


def _object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _without_thinking(text: str, row: str) -> str:
    """Some chat templates put the opening tag in the prompt, so that only the closing one is in the reply."""
    thought, closed, rest = text.partition("</think>")
    if text.startswith("<think>") or (closed and closed not in row and not thought.startswith(("{", "<", "`"))):
        return rest.strip()
    return text


def _storable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no file can hold."""
    return text.encode(errors="replace").decode()
