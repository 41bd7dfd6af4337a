"""A file of results or annotations, checked against the project's rows and tasks."""

import math
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path

from calibrant.errors import FileError, Problem
from calibrant.files import read_table
from calibrant.files.safe_names import own_column
from calibrant.files.table import is_empty
from calibrant.importing.cells import id_text
from calibrant.models import Cell, cell_text
from calibrant.names import quote
from calibrant.tasks import Task

REMEDY = "Mend the file, or move it out of the folder."


class ResultFile:
    def __init__(self, path: Path, tasks: list[Task], keys: Mapping[str, int]) -> None:
        self.table = read_table(path, expect=["original_id"])
        self.tasks = [task for task in tasks if task.name in self.table.columns]
        self.problems: list[Problem] = list(self.table.problems)
        self._keys = keys
        self._columns: dict[str, list[Cell] | None] = {}

    def rows(self) -> Iterator[tuple[int, int]]:
        """Each line's index and its row's key. When all are read, any fault found on the way refuses the file."""
        column = self.table.column("original_id")
        first: dict[int, int] = {}
        for index, original_id in enumerate(map(id_text, self.table.columns[column])):
            if (key := self._keys.get(original_id)) is None:
                self.fault(index, column, f"No row in data/ has the id {quote(original_id)}.")
            elif (earlier := first.setdefault(key, index)) == index:
                yield index, key
            elif self._answers(earlier) != self._answers(index):
                line = self.table.lines[earlier]
                self.fault(index, column, f"The id {quote(original_id)} is also on line {line}, with other answers.")
        if self.problems:
            raise FileError(self.problems)

    def fault(self, index: int, column: str, cause: str) -> None:
        self.problems.append(self.table.problem(index, column, f"{cause} {REMEDY}"))

    def value(self, index: int, task: Task) -> str | None:
        """The stored form of an answer. Raises ValueError for one that the task does not allow."""
        answer = task.parse(self.table.columns[task.name][index])
        return None if answer is None else task.encode(answer)

    def text(self, index: int, name: str) -> str | None:
        """A cell of one of the columns beside the tasks', all of which may be missing."""
        if name not in self._columns:
            self._columns[name] = self.table.columns.get(own_column(name, [task.name for task in self.tasks]))
        cells = self._columns[name]
        return None if cells is None or is_empty(cells[index]) else cell_text(cells[index])

    def number(self, index: int, name: str) -> float | None:
        text = self.text(index, name)
        try:
            return number if text is not None and math.isfinite(number := float(text)) else None
        except ValueError:
            self.fault(index, name, f"{quote(text)} is not a number.")
            return None

    def time(self, index: int, name: str) -> float | None:
        text = self.text(index, name)
        try:
            return None if text is None else datetime.fromisoformat(text).timestamp()
        except ValueError:
            self.fault(index, name, f"{quote(text)} is not a time.")
            return None

    def _answers(self, index: int) -> list[Cell]:
        return [self.table.columns[task.name][index] for task in self.tasks]


def left_out(file: str, names: Mapping[str, object], tasks: list[Task]) -> list[str]:
    """A note for each task that a file answers and the project no longer has."""
    gone = names.keys() - {task.name for task in tasks}
    return [f"{file} answers {quote(name)}, which is no task in main_state.json. That was left out." for name in gone]
