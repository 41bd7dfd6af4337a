"""What a plan will cost, and which statistics it will allow, before anyone labels."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from calibrant.metrics.alt_test import FEWEST_ROWS
from calibrant.models.labelling import LabellingPlan
from calibrant.names import counted


class Prospect(NamedTuple):
    statistic: str
    possible: bool
    detail: str


@dataclass(frozen=True)
class Outlook:
    rows_each: int
    prospects: list[Prospect]
    short_of_people: bool
    """The plan asks for more labels on a row than there are people to give them."""


def outlook(plan: LabellingPlan, rows: int, people: int) -> Outlook:
    """Assumes that the people do equal parts of the work."""
    shared = plan.shared_rows(rows)
    rest, each = rows - shared, min(plan.people_per_row or people, people)

    def with_at_least(labels: int) -> int:
        return shared * (people >= labels) + rest * (each >= labels)

    own_overlap = shared * (people > 1) + rest * (each > 1) * each // people
    pair_overlap = shared + rest * each * (each - 1) // (people * (people - 1)) if people > 1 else 0
    doubled, tripled = with_at_least(2), with_at_least(3)
    prospects = [
        Prospect("A judge's agreement with people", rows > 0, _precision(rows) or "needs rows"),
        Prospect("Agreement among people", doubled > 0, _precision(doubled) or "needs rows that two people label"),
        Prospect(
            "Agreement in pairs",
            pair_overlap > 0,
            f"on about {counted(pair_overlap, 'row')} a pair" if pair_overlap else "needs rows that both label",
        ),
        Prospect(
            "A majority when two disagree",
            tripled > 0,
            f"on {counted(tripled, 'row')}" if tripled else "needs three people on a row; ties go to Review",
        ),
        _alt_test(own_overlap, people),
    ]
    return Outlook(shared + math.ceil(rest * each / people), prospects, (plan.people_per_row or 0) > people)


def _precision(rows: int) -> str:
    """The widest that a 95% interval on a share can be, with one label a row (Wilson's, at 50%)."""
    if not rows:
        return ""
    return f"on {counted(rows, 'row')}, to within {counted(math.ceil(98 / math.sqrt(rows + 3.84)), 'point')} either way"


def _alt_test(own_overlap: int, people: int) -> Prospect:
    name = "The Alt-Test"
    if own_overlap < FEWEST_ROWS:
        return Prospect(name, False, f"needs {FEWEST_ROWS} shared rows for each person, who would have {own_overlap}")
    caveat = "" if people >= 3 else ", though its authors ask for three people"
    return Prospect(name, True, f"on about {counted(own_overlap, 'shared row')} a person{caveat}")
