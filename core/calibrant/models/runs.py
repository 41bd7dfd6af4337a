"""Runs of judges over rows: what was asked for, each call, and how it went."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, PositiveInt

from calibrant.models.base import Frozen
from calibrant.models.jobs import JobState
from calibrant.models.rows import Population
from calibrant.tasks import Answer

CallStatus = Literal["success", "llm_error", "parsing_error", "other_error"]
"""`llm_error` may pass, as an outage does. `parsing_error` is an unreadable reply; `other_error`, a refused row."""

Cause = Literal["cut off", "refused", "off form", "too long", "filtered", "bad request", "time-out", "outage"]
"""Why a call failed, as finely as the remedies differ."""

Route = Literal["plain", "batch", "flex"]
"""How calls are sent and paid for. It changes no answer."""

ResultsFormat = Literal["json", "csv", "parquet"]

N = TypeVar("N", int, float)


def total(amounts: Iterable[N | None]) -> N | None:
    """None, not 0, where no amount is known."""
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None


@dataclass(slots=True)
class Call:
    """One question put to a model, with its second try if it needed one. Tokens, cost and time cover both."""

    version: int | None = None
    row: int | None = None
    digest: str | None = None
    """Of the request."""
    repeat: int = 0
    swapped: bool = False
    """The two outputs were shown in the other order. `answers` are as the model gave them."""
    current: bool = True
    status: CallStatus = "success"
    method: str | None = None
    run: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    created_at: float = field(default_factory=time.time)
    answers: dict[int, str] = field(default_factory=dict)
    """`Task.encode` of the answer, by the task's id. Empty for a failure."""
    error: str | None = None
    reason: str | None = None
    raw: str | None = None
    probabilities: dict[int, dict[str, float]] = field(default_factory=dict)
    """From logprobs, by the task's id, each as in `Rating.probabilities`."""
    model: str | None = None
    """The one that served it, as the provider names it."""
    cached_tokens: int | None = None
    """Those of `prompt_tokens` that were read from the provider's cache."""
    saved: float | None = None
    """What the cache took off the cost. Writing to it may cost extra, which counts against that."""
    rate: float | None = None
    """The share of the price that it was billed at, where not the whole. 0 is the copy of an identical call."""


@dataclass(slots=True)
class RowResult:
    """What one judge said of one row. Tokens, cost and time are summed over its calls."""

    row: int
    original_id: str
    answers: dict[int, Answer]
    status: CallStatus | Literal["partial"]
    reason: str | None = None
    error: str | None = None
    raw: str | None = None
    run: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None


class Sample(Frozen):
    """A seeded share of the rows, taken from each combination of values in `columns`."""

    share: float = Field(gt=0, le=1)
    columns: tuple[str, ...] = ()
    seed: int = 42


class RunOptions(Frozen):
    judge_ids: tuple[str, ...] | None = None
    """None for every judge that can be called."""
    run_id: str | None = None
    save_results: bool = True
    results_format: ResultsFormat = "json"
    skip_duplicates: bool = True
    consistency: int = Field(default=1, ge=1, le=100)
    concurrency: PositiveInt | None = None
    """The most calls in flight over all judges. None lets each endpoint find its own level."""
    limit: PositiveInt | None = None
    """The most rows that each judge is asked about."""
    max_cost: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    sample: Sample | None = None
    rows: tuple[int, ...] | None = None
    population: Population = "dataset"
    batch: bool = False
    """By the cheapest route, however slow. A judge that has batches out collects those, and begins no more."""


class JudgeProgress(BaseModel):
    version: int
    """The version's number."""
    route: Route = "plain"
    total: int = 0
    answered: int = 0
    failed: int = 0
    skipped: int = 0
    """Rows that already had a current answer."""
    batched: int = 0
    """Rows that wait in a batch. They are not in `total`."""
    calls: int = 0
    shared: int = 0
    """Calls that were not made, since an identical one was."""
    cost: float | None = None
    cached_tokens: int = 0
    saved: float | None = None
    """By the provider's cache."""
    halted: str | None = None
    """Why the judge gave up before its last row, and the remedy."""
    needs_key: bool = False
    """It gave up for a key that is missing or was refused."""
    waiting: str | None = None
    """What its calls are held up by at the moment."""
    notes: list[str] = Field(default_factory=list)
    failures: dict[str, str] = Field(default_factory=dict)
    """The first few failed rows' causes, by original id."""
    causes: dict[Cause, int] = Field(default_factory=dict)
    """How many rows failed for each cause."""

    def count(self, call: Call) -> None:
        self.calls, self.shared = self.calls + (call.rate != 0), self.shared + (call.rate == 0)
        self.cached_tokens += call.cached_tokens or 0
        self.cost, self.saved = total([self.cost, call.cost]), total([self.saved, call.saved])

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def new_run_id() -> str:
    return f"run_{time.strftime('%Y%m%d_%H%M%S')}_{secrets.token_hex(4)}"


class RunReport(BaseModel):
    run_id: str = Field(default_factory=new_run_id)
    state: JobState = "running"
    stopping: bool = False
    """Nothing more is being sent, and the calls in flight are awaited."""
    in_flight: int = 0
    next_cost: float | None = None
    """Where the budget ended the run, what one more call was expected to cost."""
    started_at: float = Field(default_factory=time.time)
    """A resumed run keeps it."""
    last_row: int | None = None
    """The key of the newest row when it began, past which a server that takes it over does not go."""
    seconds: float = 0.0
    seconds_left: float | None = None
    error: str | None = None
    """What interrupted it, where the process lived to tell."""
    judges: dict[str, JudgeProgress] = Field(default_factory=dict)
    results: dict[str, list[RowResult]] = Field(default_factory=dict, exclude=True)
    """Filled only where the run stores nothing."""

    @property
    def total(self) -> int:
        return sum(judge.total for judge in self.judges.values())

    @property
    def done(self) -> int:
        return sum(judge.answered + judge.failed for judge in self.judges.values())

    @property
    def cost(self) -> float | None:
        """Of the judges whose price is known."""
        return total(judge.cost for judge in self.judges.values())

    @property
    def judges_with_news(self) -> list[str]:
        return [name for name, judge in self.judges.items() if judge.answered or judge.failed]

    @property
    def unfinished(self) -> bool:
        return self.state != "done" or any(judge.halted for judge in self.judges.values())

    @property
    def short(self) -> bool:
        return self.unfinished or any(judge.failed or judge.batched for judge in self.judges.values())


class RunRecord(Frozen):
    name: str
    """Its job's."""
    options: RunOptions
    report: RunReport
