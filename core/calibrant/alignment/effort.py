"""The calls that one build makes: its progress, its budget, and the way to stop it."""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from calibrant.embeddings import MEGABYTES, download, embed, is_downloaded
from calibrant.errors import CalibrantError, ProviderError
from calibrant.judging.asking import Question, ask_all
from calibrant.judging.engine import run
from calibrant.judging.wording import dollars
from calibrant.models import Connection, JudgeSpec, JudgeVersion, Population
from calibrant.models.alignments import Step
from calibrant.models.runs import Call, RunOptions
from calibrant.store import Project


class UnfinishedError(CalibrantError):
    """A build was stopped, or reached its budget."""


@dataclass
class Effort:
    project: Project
    max_cost: float | None = None
    progress: Callable[[Step], None] = lambda step: None
    stop: threading.Event = field(default_factory=threading.Event)
    spent: float = 0.0

    def report(self, doing: str, done: int = 0, total: int = 0) -> None:
        """For work that makes no calls, which must be stoppable too."""
        if self.stop.is_set():
            raise self._unfinished()
        self.progress(Step(doing, done, total))

    def load_embeddings(self) -> None:
        """Before any call is paid for, since it fails when offline."""
        received = 0.0

        def show(size: float) -> None:
            nonlocal received
            received += size
            self.progress(
                Step("Downloading the embedding model, in MB", min(int(received / 1e6), MEGABYTES), MEGABYTES)
            )

        if not is_downloaded():
            show(0)
            download(show)
        self.report("Loading the embedding model")
        embed([""])

    def ask(self, doing: str, spec: JudgeSpec, connection: Connection, questions: Sequence[Question]) -> list[Call]:
        """A reply to each question. One that was answered before, by any build, is not asked again."""
        self.report(doing, 0, len(questions))
        started = time.time()
        replies = ask_all(
            self.project,
            spec,
            connection,
            questions,
            max_cost=self._left(),
            on_progress=lambda done, total: self.progress(Step(doing, done, total)),
            stop=self.stop,
        )
        calls = [call for call in replies if call is not None]
        self.spent += sum({call.digest: call.cost or 0 for call in calls if call.created_at >= started}.values())
        if len(calls) < len(questions):
            raise self._unfinished()
        return calls

    def run(self, doing: str, version: JudgeVersion, rows: Collection[int], population: Population = "dataset") -> None:
        """Stores the version's answers to those of the rows that lack one."""
        if not rows:
            return
        self.report(doing, 0, len(rows))
        result = run(
            self.project,
            RunOptions(rows=tuple(rows), population=population, max_cost=self._left()),
            version=version,
            on_progress=lambda state: self.progress(Step(doing, state.done, state.total)),
            stop=self.stop,
        )
        self.spent += result.cost or 0
        if result.state == "stopped":
            raise self._unfinished()
        if halted := result.judges[version.judge].halted:
            raise ProviderError(halted)

    def _left(self) -> float | None:
        return None if self.max_cost is None else max(0.0, self.max_cost - self.spent)

    def _unfinished(self) -> UnfinishedError:
        cause = "was stopped" if self.stop.is_set() else f"reached its budget of {dollars(self.max_cost or 0)}"
        return UnfinishedError(f"The build {cause}. Its answers are kept, so starting again pays only for the rest.")
