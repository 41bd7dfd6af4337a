"""The paid calls of one build or check, which share a budget."""

import math
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from calibrant.errors import ProviderError, UnfinishedError
from calibrant.jobs import Job
from calibrant.judging.asking import Question, ask_all
from calibrant.judging.engine import run
from calibrant.judging.results import current_ratings
from calibrant.judging.wording import dollars
from calibrant.llm.control import Control
from calibrant.models import Connection, JudgeVersion, LlmSpec, Population, Row
from calibrant.models.jobs import Step
from calibrant.models.runs import Call, RunOptions
from calibrant.names import counted
from calibrant.tasks import Task


@dataclass
class Spending:
    job: Job[Any]
    run_id: str
    """Marks each stored call, so that they can be counted whatever becomes of the job."""
    max_cost: float | None = None
    max_calls: int | None = None
    spent: float = 0.0
    sent: int = 0
    """Requests, with second tries and those that failed. Never more than `max_calls`."""
    _needed: set[object] = field(default_factory=set)

    @property
    def used(self) -> int:
        """Of the limit on calls. A stored answer counts too, so that a build that is resumed takes the same path."""
        return max(len(self._needed), self.sent)

    @property
    def calls_left(self) -> float:
        return math.inf if self.max_calls is None else max(0, self.max_calls - self.used)

    def ask(self, doing: str, spec: LlmSpec, connection: Connection, questions: Sequence[Question]) -> list[Call]:
        """A reply to each question. One that was answered before, by any build, is not asked again."""
        self.job.advance(doing, 0, len(questions))
        started, control = time.time(), self._control()
        self._needed.update(question.digest(spec) for question in questions)
        try:
            replies = ask_all(
                self.job.project,
                spec,
                connection,
                questions,
                run_id=self.run_id,
                on_progress=lambda done, total: self.job.tell(Step(doing, done, total)),
                stop=self.job.stop,
                control=control,
            )
        except ProviderError:  # which a build may outlive
            self.spent += control.spent
            raise
        finally:
            self.sent += control.sent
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
        control = self._control()
        self._needed.update((version.id, row, swapped) for row in rows for swapped in version.spec.orders)
        result = run(
            self.job.project,
            RunOptions(rows=tuple(rows), population=population, max_cost=self._left(), run_id=self.run_id),
            version=version,
            on_progress=lambda state: self.job.tell(Step(doing, state.done, state.total)),
            stop=self.job.stop,
            control=control,
        )
        self.spent += result.cost or 0
        self.sent += control.sent
        if result.state == "stopped" or (result.done < result.total and self.sent == self.max_calls):
            self._give_up(doing)
        if halted := result.judges[version.judge].halted:
            raise ProviderError(halted)

    def answers(self, doing: str, version: JudgeVersion, task: Task, rows: Sequence[Row]) -> dict[int, Call]:
        """A stored judge's answer to each row, in the shape of a reply. It is asked only for those that it lacks."""
        for population in ("dataset", "logs"):
            self.run(doing, version, [row.id for row in rows if row.population == population], population)
        found = {row.id: Call(error="The judge gave no answer.") for row in rows}
        for rating in current_ratings(self.job.project, version, found):
            if rating.task == task.id:
                answers = {} if rating.value is None else {task.id: rating.value}
                found[rating.row] = Call(answers=answers, reason=rating.reason, error=rating.error)
        return found

    def _control(self) -> Control:
        return Control(self._left(), max_calls=None if self.max_calls is None else self.max_calls - self.sent)

    def _left(self) -> float | None:
        return None if self.max_cost is None else max(0.0, self.max_cost - self.spent)

    def _give_up(self, doing: str) -> None:
        self.job.advance(doing)  # which ends a job that was stopped
        budget = counted(self.sent, "call") if self.sent == self.max_calls else dollars(self.max_cost or 0)
        raise UnfinishedError(
            f"The build reached its budget of {budget}. Its answers are kept, so going on pays only for the rest."
        )
