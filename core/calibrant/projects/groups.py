"""The groups of rows that are sealed, or open, as a whole. A row's content decides, never its id or labels."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

from pydantic import Field

from calibrant.models import Row, Setting, cell_text
from calibrant.names import fold, quote

SEALED_SHARE = 0.3
"""Of all rows, those that no aligned judge learns from."""
SEALED_BELOW = int(SEALED_SHARE * 2**64)

_fold = lru_cache(maxsize=16)(fold)  # a row's cells are asked for several times running


class Sealing(Setting):
    """How rows are grouped. A group is sealed, or open, as a whole."""

    key = "sealing"

    by: Literal["column", "inputs", "content"] | None = None
    """None until the first alignment, or the first look at rows to tune a prompt, fixes it."""
    columns: tuple[str, ...] = ()
    content_columns: tuple[str, ...] = ()
    near_copies: bool = False
    """Whether near-copies are one group. That depends on the other rows, so the next four keep what was found."""
    joined: dict[int, int] = Field(default_factory=dict)
    """The group of rows that have near-copies, by the hash that would be theirs without."""
    bridged: dict[int, tuple[int, ...]] = Field(default_factory=dict)
    """By its content, the other groups that a later row is a near-copy of. To join them would move the seal."""
    placed: int = 0
    """How many of the data set's rows have been compared, in order of arrival."""
    placed_logs: tuple[int, ...] = ()
    redacted: dict[int, dict[str, int]] = Field(default_factory=dict)
    """By a redacted row's key, the hashes that it had before, by the columns that they cover."""

    def group(self, row: Row) -> int:
        """A hash of the row's group."""
        return self.group_of(self.own_group(row))

    def group_of(self, own: int) -> int:
        return self.joined.get(own, own)

    def own_group(self, row: Row) -> int:
        """Near-copies aside. A row that names no group is one with its duplicates alone."""
        return self.hash(row, self.columns if self.is_named(row) else self.content_columns)

    def is_named(self, row: Row) -> bool:
        return any(cell_text(row.cells.get(column)).strip() for column in self.columns)

    def content(self, row: Row) -> int:
        return self.hash(row, self.content_columns)

    def hash(self, row: Row, columns: Sequence[str]) -> int:
        kept = self.redacted.get(row.id)
        return (kept and kept.get("\n".join(columns))) or _hash(row, columns)

    def marks(self, row: Row) -> set[int]:
        """Two rows that share a mark are relatives: of one group, or duplicates filed under different groups."""
        if self.by == "column":
            return {self.group(row), self.content(row)}
        return {self.group(row), *(self.bridged.get(self.content(row), ()) if self.bridged else ())}

    def seals(self, row: Row) -> bool:
        return self.group(row) < SEALED_BELOW

    def describe(self) -> str:
        together = "Duplicates" if self.by == "content" else f"Rows with the same {self._shared()}"
        together += (" and near-copies" if self.by == "content" else ", and near-copies,") * self.near_copies
        return f"About {SEALED_SHARE:.0%} of rows are sealed, whatever their labels. {together} stay on the same side."

    @property
    def group_column(self) -> str | None:
        return self.columns[0] if self.by == "column" else None

    def _shared(self) -> str:
        return " and ".join(map(quote, self.columns))


def folded(row: Row, columns: Iterable[str]) -> list[str]:
    return [_fold(cell_text(row.cells.get(column))) for column in columns]


def _hash(row: Row, columns: Iterable[str]) -> int:
    return digest(json.dumps(folded(row, columns)))


def digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8, person=b"sealed").digest())
