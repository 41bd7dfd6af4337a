"""The paid calls of one build or check, which share a budget."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from calibrant.errors import ProviderError
from calibrant.jobs import Job, UnfinishedError
from calibrant.judging.asking import Question, ask_all
from calibrant.judging.engine import run
from calibrant.judging.wording import dollars
from calibrant.models import Connection, JudgeVersion, LlmSpec, Population
from calibrant.models.jobs import Step
from calibrant.models.runs import Call, RunOptions


@dataclass
class Spending:
    job: Job[Any]
    run_id: str
    """Marks each stored call, so that they can be counted whatever becomes of the job."""
    max_cost: float | None = None
    spent: float = 0.0

    def ask(self, doing: str, spec: LlmSpec, connection: Connection, questions: Sequence[Question]) -> list[Call]:
        """A reply to each question. One that was answered before, by any build, is not asked again."""
        self.job.advance(doing, 0, len(questions))
        started = time.time()
        replies = ask_all(
            self.job.project,
            spec,
            connection,
            questions,
            run_id=self.run_id,
            max_cost=self._left(),
            on_progress=lambda done, total: self.job.tell(Step(doing, done, total)),
            stop=self.job.stop,
        )
        calls = [call for call in replies if call is not None]
        self.spent += sum({call.digest: call.cost or 0 for call in calls if call.created_at >= started}.values())
        if len(calls) < len(questions):
            self._give_up(doing)
        return calls

    def run(self, doing: str, version: JudgeVersion, rows: Collection[int], population: Population = "dataset") -> None:
        """Stores the version's answers to those of the rows that lack one."""
        if not rows:
            return
        self.job.advance(doing, 0, len(rows))
        result = run(
            self.job.project,
            RunOptions(rows=tuple(rows), population=population, max_cost=self._left(), run_id=self.run_id),
            version=version,
            on_progress=lambda state: self.job.tell(Step(doing, state.done, state.total)),
            stop=self.job.stop,
        )
        self.spent += result.cost or 0
        if result.state == "stopped":
            self._give_up(doing)
        if halted := result.judges[version.judge].halted:
            raise ProviderError(halted)

    def _left(self) -> float | None:
        return None if self.max_cost is None else max(0.0, self.max_cost - self.spent)

    def _give_up(self, doing: str) -> None:
        self.job.advance(doing)  # which ends a job that was stopped
        raise UnfinishedError(
            f"The build reached its budget of {dollars(self.max_cost or 0)}. "
            "Its answers are kept, so going on pays only for the rest."
        )
