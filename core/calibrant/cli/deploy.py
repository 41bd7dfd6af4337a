"""Commands that put a judge to work: source, estimate, cap and token."""

import io
import sys
from typing import Annotated

import typer

from calibrant.cli.common import JsonFlag, ProjectPlace, load, print_json, say

commands = typer.Typer()


@commands.command()
def source(place: ProjectPlace, judge: Annotated[str, typer.Argument(help="The judge's id.")]) -> None:
    """Print an LLM judge as one Python file with evaluate(**columns)."""
    from calibrant.export.source import judge_source

    project = load(place)
    text = judge_source(project, project.judges.get(judge))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as Python reads source, whatever the terminal's encoding
    sys.stdout.write(text)


@commands.command()
def estimate(
    place: ProjectPlace,
    task: Annotated[str, typer.Argument(help="A choice, multi-label or scale task.")],
    judge: Annotated[str, typer.Option(metavar="ID", help="The judge whose answers are corrected.")],
    logs: Annotated[bool, typer.Option("--logs", help="Rates in the logged traffic, not in the data set.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print the rate of each outcome, corrected for the judge's errors."""
    from calibrant.analysis import rates
    from calibrant.monitoring.rates import estimate_logs

    project = load(place)
    asked, version = project.tasks.get(task), project.judges.get(judge).version
    found = (estimate_logs if logs else rates.estimate)(project, asked, version)
    if as_json:
        print_json([rate.record() for rate in found])
        return
    for rate in found:
        print(rates.describe_rate(asked, rate, "audited" if logs else "labelled"))
    if notes := rates.all_notes(found):
        print(notes)


@commands.command()
def cap(
    place: ProjectPlace,
    dollars: Annotated[float | None, typer.Option(help="US dollars a day, for models of known price.")] = None,
    calls: Annotated[int | None, typer.Option(help="Calls a day, for models of unknown price.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show or change the most that judging logs may spend in a day."""
    from calibrant.monitoring.cap import change_cap

    standing = change_cap(load(place), dollars, calls)
    if as_json:
        print_json(standing.record())
    else:
        print(standing.sentence)


@commands.command()
def token(
    place: ProjectPlace,
    name: Annotated[str, typer.Option(help="What the token is for.")] = "",
    show: Annotated[bool, typer.Option("--list", help="List the tokens in use, and make none.")] = False,
    revoke: Annotated[int | None, typer.Option(metavar="NUMBER", help="Revoke that token, and make none.")] = None,
) -> None:
    """Print a new REST token. It cannot be read again."""
    from calibrant.monitoring import tokens

    project = load(place)
    if revoke is not None:
        say(f"Revoked: {tokens.describe_token(tokens.revoke_token(project, revoke))}")
    elif show:
        for active in project.tokens.active("rest"):
            print(tokens.describe_token(active))
    else:
        print(tokens.make_token(project, name))
