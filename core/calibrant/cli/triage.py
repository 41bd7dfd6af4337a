"""Commands: triage."""

from typing import Annotated

import typer
from typer import Argument, Option

from calibrant.cli.common import JsonFlag, ProjectPlace, load, print_json, say

commands = typer.Typer()


@commands.command()
def triage(
    place: ProjectPlace,
    task: Annotated[str, Argument(metavar="TASK", help="A choice, scale or multi-label task.")],
    judge: Annotated[str, Option(metavar="ID", help="A judge whose answers have a confidence.")],
    agreement: Annotated[float, Option(metavar="SHARE", help="How often it must agree with a person.")] = 0.9,
    send: Annotated[bool, Option("--send", help="Queue the other rows for people.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only look: leave the marking of logs as it is.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Find the rows that may be left to a judge, and mark its logs as sure or unsure by the same target."""
    if send and dry_run:
        raise typer.BadParameter("--dry-run sends nothing. Leave out one of the two.")
    from calibrant.analysis.triage import triage
    from calibrant.analysis.triage_words import describe_marking
    from calibrant.names import counted

    found = triage(load(place), task, judge, agreement, send, dry_run)
    if as_json:
        print_json(found.to_json())
    else:
        print("\n".join(found.sentences))
    if found.judges_logs and not dry_run:
        say(describe_marking(found.as_threshold))
    if send:
        say(f"Queued {counted(found.sent, 'row')} for people. {len(found.waiting):,} now wait on the Annotate page.")
    elif unsent := len(found.for_people) - len(found.waiting):
        say(f"Add --send to queue for people the {counted(unsent, 'other row')} without a label.")
