"""Commands that remove text for good: delete-rows and redact."""

from typing import TYPE_CHECKING, Annotated

import typer

from calibrant.cli.common import JsonFlag, ProjectPlace, load, print_json

if TYPE_CHECKING:
    from calibrant.erasing import Erased

commands = typer.Typer()

DryRun = Annotated[bool, typer.Option("--dry-run", help="Report what would go; change nothing.")]


@commands.command("delete-rows")
def delete_rows(
    place: ProjectPlace,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="The ids of rows or logs.")],
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Erase rows or logs, with their ratings and all that quotes them. This cannot be undone."""
    from calibrant import erasing

    _report(erasing.delete_rows(load(place), ids, dry_run), as_json)


@commands.command()
def redact(
    place: ProjectPlace,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The text itself, not a pattern.")],
    match_case: Annotated[
        bool, typer.Option("--match-case", help="Leave the text where its letter case differs.")
    ] = False,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Replace a text wherever it is stored. Ratings stay. This cannot be undone."""
    from calibrant import erasing

    _report(erasing.redact(load(place), text, match_case, dry_run), as_json)


def _report(outcome: "Erased", as_json: bool) -> None:
    if as_json:
        print_json(outcome.record())
    else:
        print(outcome.summary())
