"""Commands: trust."""

import sys
from typing import Annotated

import typer

from calibrant.cli.common import ProjectPlace, load, say

commands = typer.Typer()


@commands.command()
def trust(
    place: ProjectPlace,
    judge: Annotated[str, typer.Argument(help="The judge's id.")],
    yes: Annotated[bool, typer.Option("--yes", help="Trust it without being asked.")] = False,
) -> None:
    """Show a Python function that came from elsewhere, and let it run on this machine."""
    from calibrant.errors import InputError
    from calibrant.judging.functions import trust as trusting

    project = load(place)
    found = project.judges.get(judge)
    print(trusting.listing(trusting.function_of(found)))
    if trusting.trust_needed(project, found):
        question = "This code would run as you, with your files and keys. Trust it?"
        if not (yes or (sys.stdin.isatty() and typer.confirm(question, err=True))):
            raise InputError("Nothing was trusted. To let this code run as you, with your files and keys, add --yes.")
        trusting.trust(project, found)
    say("This source is trusted on this machine.")
