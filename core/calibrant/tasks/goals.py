"""What a judge of a task must achieve. Goals shape verdicts and rankings, and never what a judge is asked."""

from collections.abc import Collection
from typing import Literal

from pydantic import BaseModel, ConfigDict, FiniteFloat

Better = Literal["higher", "lower"]


class Goal(BaseModel):
    """One bar. For an error, such as `mae`, it is the most that is allowed."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    figure: str
    outcome: int | None = None
    """For a figure of one outcome, such as its recall."""
    bar: FiniteFloat


class Goals(BaseModel):
    """Outcomes are held by their ids, so that a rename leaves the goals alone."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    failure: int | None = None
    """The outcome that is hunted."""
    bars: tuple[Goal, ...] = ()
    better: Better = "higher"
    """Which end of a scale is the good one."""

    @property
    def outcomes(self) -> set[int]:
        return {key for key in (self.failure, *(goal.outcome for goal in self.bars)) if key is not None}

    def among(self, outcomes: Collection[int]) -> "Goals":
        """Without what names any other outcome."""
        bars = tuple(goal for goal in self.bars if goal.outcome is None or goal.outcome in outcomes)
        return Goals(failure=self.failure if self.failure in outcomes else None, bars=bars, better=self.better)
