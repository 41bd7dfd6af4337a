"""The exceptions that reach users. Each message names the cause and the remedy, and is shown as it stands."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import ValidationError


class CalibrantError(Exception):
    """A refusal that the user can act on."""


class InputError(CalibrantError, ValueError):
    """Something that the user typed or uploaded cannot be used."""


class NotFoundError(CalibrantError, LookupError):
    """A project, task, judge or row of that name does not exist."""


class StoreError(CalibrantError):
    """The project's database cannot be read or written."""


class ConnectionLost(StoreError):
    """The database's server is out of reach, or too busy, at present. A write under way may or may not be stored."""


class ProviderError(CalibrantError):
    """A model cannot be reached or used, and trying again will not help."""


class UnfinishedError(CalibrantError):
    """A job was stopped, or reached its budget."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One fault in a file, and where it is."""

    file: str
    cause: str
    line: int | None = None
    column: str | None = None
    value: str | None = None

    def __str__(self) -> str:
        line = f", line {self.line}" if self.line is not None else ""
        column = f', column "{self.column}"' if self.column is not None else ""
        return f"{self.file}{line}{column}: {self.cause}"


class FileError(InputError):
    """A file was refused whole. `problems` holds every fault; the message lists the first of them."""

    LISTED = 50

    def __init__(self, problems: Sequence[Problem], remedies: Sequence[str] = ()) -> None:
        self.problems = list(problems)
        lines = [str(problem) for problem in self.problems[: self.LISTED]]
        if len(self.problems) > self.LISTED:
            lines.append(f"… and {len(self.problems) - self.LISTED:,} more.")
        super().__init__("\n".join([*lines, *remedies, "Nothing was imported."]))


def explain(error: ValidationError) -> str:
    """Pydantic's complaints as plain sentences, without its type codes and links."""
    sentences = []
    for item in error.errors():
        place = ".".join(str(part) for part in item["loc"])
        own = item["type"] == "value_error"
        sentences.append(item["msg"].removeprefix("Value error, ") if own else f"{place}: {item['msg']}.")
    return " ".join(sentences)


def user_message(error: BaseException) -> str | None:
    """What to tell the user, or None where the error is a fault of ours."""
    if isinstance(error, CalibrantError):
        return str(error)
    if isinstance(error, ValidationError):
        return explain(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return None
