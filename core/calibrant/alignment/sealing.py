"""Which rows no aligned judge may learn from. A row's content decides it, never its id or its labels."""

import hashlib
import json
from collections.abc import Collection, Iterable
from itertools import chain
from typing import Literal

from calibrant.models import Row, Setting, cell_text
from calibrant.names import fold, quote
from calibrant.store import Project
from calibrant.store.database import batches

SEALED_SHARE = 0.3
FEWEST_GROUPS = 20
"""Rows are grouped by their inputs only if that makes this many groups."""


class Sealing(Setting):
    """How rows are grouped. A group is sealed, or open, as a whole."""

    key = "sealing"

    by: Literal["column", "inputs", "content"] | None = None
    """None until the first alignment fixes it."""
    columns: tuple[str, ...] = ()
    content_columns: tuple[str, ...] = ()

    def group(self, row: Row) -> int:
        """A hash of the row's group. A row that names no group is one with its duplicates alone."""
        named = any(cell_text(row.cells.get(column)).strip() for column in self.columns)
        return _hash(row, self.columns if named else self.content_columns)

    def content(self, row: Row) -> int:
        return _hash(row, self.content_columns)

    def marks(self, row: Row) -> set[int]:
        """Two rows that share a mark are relatives: of one group, or duplicates filed under different groups."""
        return {self.group(row), self.content(row)} if self.by == "column" else {self.group(row)}

    def seals(self, row: Row) -> bool:
        return self.group(row) < SEALED_SHARE * 2**64

    def describe(self) -> str:
        together = "Duplicates" if self.by == "content" else f"Rows with the same {self._shared()}"
        return f"About {SEALED_SHARE:.0%} of rows are sealed, whatever their labels. {together} stay on the same side."

    def _shared(self) -> str:
        return " and ".join(map(quote, self.columns))


def sealing_of(project: Project) -> Sealing:
    """The project's grouping, or before the first alignment the one that it would get."""
    stored = project.settings.get(Sealing)
    if stored.by is not None:
        return stored
    layout = project.layout
    content = (*layout.inputs, *layout.outputs)
    if layout.group_column:
        return Sealing(by="column", columns=(layout.group_column,), content_columns=content)
    if layout.inputs:
        groups = len({_hash(row, layout.inputs) for row in project.rows.scan()})
        if FEWEST_GROUPS <= groups < project.rows.count():
            return Sealing(by="inputs", columns=layout.inputs, content_columns=content)
    return Sealing(by="content", columns=content, content_columns=content)


def sealed_marks(project: Project, sealing: Sealing) -> set[int]:
    """The marks of the data set's sealed rows, labelled or not. No row that has one of them may teach."""
    return _marks(sealing, filter(sealing.seals, project.rows.scan()))


def relatives(project: Project, sealing: Sealing, of: Iterable[Row]) -> list[int]:
    """These rows, and every row or log that is related to one of them."""
    marks = _marks(sealing, of)
    everything = chain(project.rows.scan(), project.rows.scan("logs"))
    return [row.id for row in everything if not marks.isdisjoint(sealing.marks(row))]


def mark_relatives(project: Project, keys: Collection[int]) -> None:
    """Keeps rows that arrive later out of the scores of each version that learned from a relative of theirs."""
    sealing = project.settings.get(Sealing)
    if sealing.by is None or not keys:
        return
    versions = [version for judge in project.judges.all() for version in project.judges.versions(judge.id)]
    taught = [(version, project.judges.learned(version)) for version in versions if version.spec.recipe]
    involved = set(keys).union(*(learned for _, learned in taught))
    marks = {row.id: sealing.marks(row) for batch in batches(involved) for row in project.rows.get(batch)}
    for version, learned in taught:
        known = {mark for key in learned for mark in marks[key]}
        if related := [key for key in keys if not known.isdisjoint(marks[key])]:
            project.judges.mark_learned(version, related)


def _marks(sealing: Sealing, rows: Iterable[Row]) -> set[int]:
    return {mark for row in rows for mark in sealing.marks(row)}


def _hash(row: Row, columns: Iterable[str]) -> int:
    texts = json.dumps([fold(cell_text(row.cells.get(column))) for column in columns])
    return int.from_bytes(hashlib.blake2b(texts.encode(), digest_size=8, person=b"sealed").digest())
