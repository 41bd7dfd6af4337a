"""Commands: diff."""

from typing import Annotated

import typer

from calibrant.cli.common import JsonFlag, ProjectPlace, load, print_json

commands = typer.Typer()


@commands.command()
def diff(
    place: ProjectPlace,
    task: Annotated[str, typer.Argument(metavar="TASK")],
    first: Annotated[str, typer.Argument(metavar="JUDGE[@VERSION]", help="The one to compare with.")],
    second: Annotated[str, typer.Argument(metavar="JUDGE[@VERSION]", help="The new one.")],
    sealed: Annotated[
        bool, typer.Option("--sealed", help="The final check, on sealed rows. It names no row, and is counted.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Say which unsealed rows the second judge fixed and broke. It calls no model."""
    from calibrant.analysis import changes

    change = changes.diff(load(place), task, first, second, sealed)
    if as_json:
        print_json(change.to_json())
        return
    print(change.headline, change.figures, *change.notes, sep="\n")
    listed = change.to_json()
    for name in ("fixed", "broken", "failed"):
        if listed[name]:
            print(f"{name.capitalize()}: {', '.join(listed[name])}")
    if not change.difference.gain.rows:
        print("Label more rows, or run both on the labelled ones: with `calibrant run`, or on the workbench.")
    elif not sealed and change.first.rater == change.second.rater and any(change.counts):
        print("Later versions of this judge will not be scored on the rows that were compared here.")
    if change.first.spec.calls_model and change.second.spec.calls_model:
        from calibrant.judging.drafting import changed_lines

        if lines := changed_lines(change.first.spec.prompt, change.second.spec.prompt):
            print("\nThe prompt:", *lines, sep="\n")
