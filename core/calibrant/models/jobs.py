"""A job is any work that outlives a click."""

import time
from typing import Any, Literal, NamedTuple

from pydantic import Field

from calibrant.models.base import Frozen

JobKind = Literal[
    "run", "build", "check", "trial", "embedding", "import", "variant", "export", "copy", "grouping", "logs"
]
JobState = Literal["running", "done", "stopped", "interrupted"]


class Step(NamedTuple):
    """Where a job stands. A `total` of 0 is a step whose length is not known."""

    doing: str
    done: int = 0
    total: int = 0
    detail: str = ""
    """Said in place of the bare count."""

    def __str__(self) -> str:
        detail = self.detail or (self.total and f"{self.done:,} of {self.total:,}")
        return f"{self.doing}: {detail}" if detail else f"{self.doing}…"


class Relay(Frozen):
    """How a job passes from one process to the next, where several machines share a project."""

    until: float = 0.0
    """Up to this time a server may take it over. Its owner keeps it a day ahead, and an ending takes it back."""
    turn: int = 0
    """How often it has been taken over."""
    crashes: int = 0
    """How many of its latest owners died with it."""
    unrecorded: float = 0.0
    """What the calls that were in flight at those deaths are thought to have cost."""
    obstacle: str | None = None
    """Why no server has taken it over."""

    @property
    def is_open(self) -> bool:
        return time.time() < self.until


class JobRecord(Frozen):
    name: str
    """A project has one job of a name, so work that must not be done twice at once has a fixed one."""
    kind: JobKind
    title: str
    order: dict[str, Any] = Field(default_factory=dict)
    """What it takes to resume the job."""
    started_at: float = Field(default_factory=time.time)
    """Resuming sets it anew, and taking over does not."""
    state: JobState = "running"
    stop_asked: bool = False
    step: Step = Step("Starting")
    report: dict[str, Any] = Field(default_factory=dict)
    """What this kind of job keeps beside its step."""
    error: str | None = None
    """Why it did not finish, where its process lived to tell."""
    relay: Relay = Relay()

    @property
    def attempt(self) -> tuple[float, int]:
        return self.started_at, self.relay.turn

    @property
    def orphaned(self) -> bool:
        """Its owner has gone, and nobody meant it to end."""
        return self.state == "interrupted" and self.relay.is_open and not self.stop_asked

    @property
    def under_way(self) -> bool:
        """As a server's page sees it: an orphan is about to go on."""
        return self.state == "running" or (self.orphaned and not self.relay.obstacle)
