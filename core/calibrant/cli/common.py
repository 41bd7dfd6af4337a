"""What the commands share."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from calibrant.store import Project

SHORT = 3
"""The exit status of a command that finished, but short of what was asked."""

ProjectPlace = Annotated[
    str, typer.Argument(metavar="PROJECT", help="The project's folder, or postgresql://user@host/database/NAME.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")]


def load(place: str) -> "Project":
    from calibrant.importing.opening import open_project

    return open_project(place)


def say(message: str) -> None:
    """Progress and remarks go to standard error, as plain text."""
    print(message, file=sys.stderr)


@contextmanager
def stoppable(status: int = 130) -> Iterator[None]:
    """Where a job is stopped, by Ctrl-C or from a page, says what is left of it and exits."""
    from calibrant.errors import UnfinishedError

    try:
        yield
    except (UnfinishedError, KeyboardInterrupt) as cause:
        say(str(cause) or "Stopped by Ctrl-C.")
        raise typer.Exit(status) from None


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))
