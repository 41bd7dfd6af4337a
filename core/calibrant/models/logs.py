"""Logs of a deployed application, the evals asked for on them, and audits."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["pending", "done", "failed"]


@dataclass(frozen=True, slots=True)
class LogEval:
    """One judge's work on one log."""

    row: int
    rater: int
    status: Status = "pending"
    version: int | None = None
    """The judge's version that answered."""
    attempts: int = 0
    due_at: float = 0.0
    note: str | None = None
    """Why it waits, or why it failed."""


@dataclass(frozen=True, slots=True)
class Audit:
    """A random sample of the logs that named a judge, were logged from `since` on, and had arrived by `created_at`."""

    id: int
    rater: int
    since: float
    created_at: float
    rows: tuple[int, ...]
