"""A function at work in a run."""

from collections.abc import Generator, Sequence
from threading import Lock
from typing import Any

from calibrant.errors import ProviderError
from calibrant.judging.answering import Answerer, Said
from calibrant.judging.functions.process import Ended, Process
from calibrant.judging.functions.returns import Returns
from calibrant.judging.functions.trust import edited_since, function_of, origin_of, trust_needed
from calibrant.models import Judge, Row
from calibrant.models.runs import RunOptions
from calibrant.names import quote, storable, suggest
from calibrant.store import Project

TIMEOUT = 10.0
MOST_PROCESSES = 8
SENT_AT_ONCE = 250
ENDINGS_TO_HALT = 10
"""Of its process, one after another. Each may take a whole time-out."""


class FunctionAnswerer(Answerer):
    def __init__(self, project: Project, judge: Judge, options: RunOptions) -> None:
        self.spec = function_of(judge)
        if (origin := origin_of(project, self.spec)) is None:
            raise ProviderError(trust_needed(project, judge))
        self.folder = origin.folder if origin.folder.is_dir() else None
        self.notes = list(filter(None, [edited_since(project, self.spec)]))
        self.width = min(options.concurrency or 1, MOST_PROCESSES)
        self.timeout = judge.connection.timeout or TIMEOUT
        self.returns = Returns(judge.version.tasks, project.tasks.all())
        self.shown = [*self.spec.inputs, *self.spec.outputs]
        self.columns = dict.fromkeys([*self.shown, *project.layout.columns])
        self.passed: dict[str, bool] = {}
        """The columns that it is called with, and whether it must have each."""
        self.idle: list[Process] = []
        self.started: set[Process] = set()
        self.lock, self.closed, self.endings = Lock(), False, 0

    def answer(self, rows: Sequence[Row]) -> Generator[Said | None, None, None]:
        done = 0
        while done < len(rows):
            if self.endings >= ENDINGS_TO_HALT:
                raise ProviderError(
                    f"The function hung or crashed on {ENDINGS_TO_HALT} rows in a row. Mend it, or raise its timeout."
                )
            process = yield from self._process()
            process.send(some := [self._arguments(row) for row in rows[done : done + SENT_AT_ONCE]])
            try:
                for _ in some:
                    reply = yield from process.reply(self.timeout)
                    done, self.endings = done + 1, 0
                    yield self._said(reply)
            except Ended as end:
                self._end(process)
                done, self.endings = done + 1, self.endings + 1
                yield Said(error=f"The function {end}")
            else:
                self.idle.append(process)

    def close(self) -> None:
        with self.lock:
            self.closed = True
        for process in list(self.started):
            self._end(process)

    def _end(self, process: Process) -> None:
        self.started.discard(process)
        process.end()

    def _process(self) -> Generator[None, None, Process]:
        with self.lock:
            if self.closed:
                raise ProviderError("The run is over.")
            if self.idle:
                return self.idle.pop()
            self.started.add(process := Process(self.spec, self.folder, self.timeout))
        parameters = yield from process.loaded()
        named = parameters["named"]
        if unknown := [name for name, required in named.items() if required and name not in self.columns]:
            raise ProviderError(
                f"The function's parameter {quote(unknown[0])} is not a column. {suggest(unknown[0], self.columns)} "
                "Name its parameters after the columns, or take them all with **row."
            )
        everything = dict.fromkeys(self.shown if parameters["open"] else (), True)
        self.passed = everything | {name: required for name, required in named.items() if name in self.columns}
        return process

    def _arguments(self, row: Row) -> dict[str, Any]:
        return {name: row.cells.get(name) for name, required in self.passed.items() if required or name in row.cells}

    def _said(self, reply: dict[str, Any]) -> Said:
        said = Said(error=storable(reply["error"])) if "error" in reply else self.returns.read(reply["value"])
        said.seconds = reply["seconds"]
        return said
