"""What erasing or redacting did, or would do."""

from dataclasses import asdict, dataclass, field
from typing import Any

from calibrant.names import counted, listed, quote

OUT_OF_REACH = (
    "Out of reach: the files that you imported, earlier exports and downloads, backups, exported judges, pages that "
    "are still open, and the copies that model providers keep."
)


@dataclass
class Erased:
    redacting: bool
    dry_run: bool = False
    rows: int = 0
    logs: int = 0
    ratings: int = 0
    """Those that go with the rows, earlier revisions included. Redacting removes none."""
    other_texts: int = 0
    """Reasons, comments, replies, examples and the like in which something was replaced."""
    judges: list[str] = field(default_factory=list)
    """Those that learned from the rows, or hold the text in their prompt or recipe."""
    variants: list[str] = field(default_factory=list)
    """The ids of the rows that stay, and are other variants of an erased row's input."""
    files: list[str] = field(default_factory=list)
    """Changed or removed, in the project's folder."""
    left: list[str] = field(default_factory=list)
    """Where in the project the text still is."""
    tables_in_use: list[str] = field(default_factory=list)
    """On PostgreSQL, those that others needed while they were being written anew."""

    @property
    def found(self) -> bool:
        return bool(self.rows or self.logs or self.other_texts or self.files)

    def record(self) -> dict[str, Any]:
        return asdict(self) | {"out_of_reach": OUT_OF_REACH}

    def headline(self) -> str:
        rows, others = _counts((self.rows, "row"), (self.logs, "log")), _counts((self.other_texts, "other text"))
        if self.redacting:
            places = ", ".join([*rows, *others, *_counts((len(self.files), "file"))])
            verb = "Would redact" if self.dry_run else "Redacted"
            return f"{verb} the text in {places}. Ratings stay." if places else "The text is in no row, log or rating."
        if not rows:
            return "That was erased before."
        erased = " and ".join(rows) + "".join(f", with {count}" for count in _counts((self.ratings, "rating")))
        quoting = "".join(f", and what {count} quoted" for count in others)
        return f"{'Would erase' if self.dry_run else 'Erased'} {erased}{quoting}."

    def remarks(self) -> list[str]:
        remarks = []
        if self.judges:
            remarks.append(
                f"Learned from it: {listed(map(quote, self.judges), 20)}. Examples and guidelines lose the text, and "
                "stored answers stay. Weights, and what a guideline says in other words, stay until you align again."
            )
        if self.variants:
            others = listed(map(quote, self.variants), 20)
            remarks.append(f"The input stays in its other variants, until you erase those too: {others}.")
        if self.left:
            remarks.append(f"Still holding it, for you to change or delete: {listed(self.left, 20)}.")
        if self.tables_in_use:
            remarks.append(
                f"Others were using these tables, so they were not written anew: {listed(self.tables_in_use, 20)}. "
                "No query or dump finds the text, but unused parts of PostgreSQL's files may still hold it. To clear "
                "those too, run this as a command while the servers are stopped."
            )
        if not self.redacting:
            remarks.append("Other rows and logs that say the same stay as they are. Redact the text to reach those.")
        return [*remarks, OUT_OF_REACH]

    def summary(self) -> str:
        return "\n".join(
            [self.headline(), *self.remarks(), *["This was a dry run: nothing was changed."] * self.dry_run]
        )


def _counts(*parts: tuple[int, str]) -> list[str]:
    return [counted(count, noun) for count, noun in parts if count]
