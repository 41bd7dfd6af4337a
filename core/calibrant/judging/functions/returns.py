"""Reads what a function returned."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from calibrant.judging.answering import Said
from calibrant.names import find_name, listed, quote, storable
from calibrant.tasks import Answer, Task


class Returns:
    def __init__(self, tasks: Sequence[Task], today: Sequence[Task]) -> None:
        """A task or an outcome may go by its name when the version was made, or by its name today."""
        self.tasks, self.today = tasks, {task.id: task for task in today}
        self.by_name = {self.today.get(task.id, task).name: task for task in tasks} | {t.name: t for t in tasks}
        needed = [task for task in tasks if _needs_answer(task)] or tasks
        self.only = needed[0] if len(needed) == 1 else None
        self.names = listed((quote(task.name) for task in needed), 10)

    def read(self, value: Any) -> Said:
        try:
            return self._read(value)
        except ValueError as error:
            return Said(error=storable(str(error)))

    def _read(self, value: Any) -> Said:
        rest = dict(value) if isinstance(value, dict) else {}
        given = {self.by_name[name].id: rest.pop(key) for key in list(rest) if (name := find_name(key, self.by_name))}
        if not given:
            if self.only is None or (isinstance(value, dict) and not self.only.kind.nested):
                raise ValueError(f"The function returned {quote(value)}. It needs a dict with the keys {self.names}.")
            given, rest = {self.only.id: value}, {}
        reason, confidence = rest.get("reason"), rest.get("confidence")
        if confidence is not None and not (isinstance(confidence, int | float) and 0 <= confidence <= 1):
            raise ValueError(f"A confidence is a number from 0 to 1, and not {quote(confidence)}.")
        answers = {task.id: self._answer(task, given.get(task.id)) for task in self.tasks}
        return Said(answers, None if reason is None else storable(str(reason)), confidence)

    def _answer(self, task: Task, value: Any) -> Answer:
        try:
            answer = _parse(task, storable(value) if isinstance(value, str) else value)
        except ValueError:
            renamed = self.today.get(task.id, task)
            if renamed.kind.signature() != task.kind.signature():
                raise
            answer = _parse(renamed, value)
            answer = answer and task.decode(renamed.encode(answer))
        if answer is None and _needs_answer(task):
            raise ValueError(f"The function returned no answer to {quote(task.name)}.")
        task.encode(answer := "" if answer is None else answer).encode()  # half a character, deep in a text's JSON
        return answer


def _needs_answer(task: Task) -> bool:
    return task.required or not task.kind.free_form


def _parse(task: Task, value: Any) -> Answer | None:
    """True stands for "yes", or for 1 on a scale from 0 to 1. Whether it means "pass" or "fail" nobody can tell."""
    if isinstance(value, bool) and task.kind.span == (0, 1):
        return task.parse(int(value))
    if isinstance(value, bool) and task.kind.exclusive:
        with suppress(ValueError):
            return task.parse("yes" if value else "no")
    return task.parse(value)
