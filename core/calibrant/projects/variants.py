"""Rows that are another variant's answer to an earlier row's input."""

from calibrant.models import Layout, Row, cell_text
from calibrant.models.variants import ORIGINAL, shared_id
from calibrant.names import fold
from calibrant.projects.groups import folded
from calibrant.store import Project

FEWEST_INPUTS = 20
"""Where no column names variants, rows with the same input are taken for some only if there are this many inputs."""


class Variants:
    """Let it `meet` the data set's rows in order. Those before the place `start` have their side of the seal."""

    def __init__(self, project: Project, start: int) -> None:
        self._layout, self._start, self._since = project.layout, start, last_aligned(project)
        self._firsts: dict[object, tuple[int, str]] = {}
        self._pairs: list[tuple[int, int]] = []
        self._place = -1

    def meet(self, row: Row) -> None:
        self._place += 1
        place, by = self._place, self._layout.variant_column
        if not (by or self._start):
            return
        variant = cell_text(row.cells.get(by, ORIGINAL)).strip() if by else str(place >= self._start)
        given = _given(self._layout, row)
        marks = [hash(given)] * any(given) + [shared_id(row.original_id, variant)] * bool(by)
        earlier = [self._firsts.setdefault(mark, (place, variant)) for mark in marks]
        first = next((at for at, other in earlier if other != variant), None)
        if first is not None and place >= self._start and row.arrived_at > self._since:
            self._pairs.append((place, first))

    def pairs(self) -> list[tuple[int, int]]:
        """The place of each such row, with that of the first that has its inputs or, failing that, its id."""
        return self._pairs if self._layout.variant_column or len(self._firsts) >= FEWEST_INPUTS else []


def last_aligned(project: Project) -> float:
    """Rows that were there by then have their side of the seal, whichever release placed them."""
    versions = (version for judge in project.judges.all() for version in project.judges.versions(judge.id))
    return max((version.created_at for version in versions if version.spec.aligned), default=0)


def _given(layout: Layout, row: Row) -> tuple[str, ...]:
    if layout.split_chats:
        return tuple(fold(shown.text) for shown in layout.view(row.cells).inputs)
    return tuple(folded(row, layout.inputs))
