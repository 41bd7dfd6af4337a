"""Who labels which rows."""

from typing import NamedTuple

from pydantic import Field

from calibrant.models.base import Setting
from calibrant.models.ratings import Draw


class LabellingPlan(Setting):
    """How the rows are shared out. By default everyone gets every row."""

    key = "plan"

    people_per_row: int | None = Field(default=None, ge=1)
    """None for everyone."""
    overlap: float = Field(default=0, ge=0, le=1)
    """The share of rows that everyone labels all the same. They come first in the order."""

    def shared_rows(self, rows: int) -> int:
        return rows if self.people_per_row is None else round(rows * self.overlap)


class Handout(NamedTuple):
    """A row that was put before an annotator, and what they did with it other than label it."""

    row: int
    rater: int
    draw: Draw
    skipped: bool = False
    flagged_at: float | None = None
    comment: str = ""
