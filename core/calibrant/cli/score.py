"""Commands: score."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from calibrant.cli.common import SHORT, JsonFlag, ProjectPlace, load, print_json, say

commands = typer.Typer()


class Against(StrEnum):
    pooled = "pooled"
    individual_average = "individual_average"
    majority_vote = "majority_vote"


@commands.command()
def score(
    place: ProjectPlace,
    task: Annotated[list[str] | None, typer.Option(help="Only this task. May be repeated.")] = None,
    judge: Annotated[list[str] | None, typer.Option(help="Only this judge. May be repeated.")] = None,
    against: Annotated[Against, typer.Option(help="Which labels a judge is compared with.")] = Against.pooled,
    epsilon: Annotated[
        float,
        typer.Option(help="The Alt-Test's allowance: 0.2 for experts, 0.15 for skilled annotators, 0.1 for a crowd."),
    ] = 0.2,
    minimums: Annotated[
        list[str] | None,
        typer.Option("--min", metavar="METRIC=V", help="Exit with 3 unless every judge is this good. May be repeated."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a report: .html, .csv or .json.")
    ] = None,
    embeddings: Annotated[
        bool, typer.Option(help="Embed text answers, once, for semantic similarity.", show_default=False)
    ] = True,
    as_json: JsonFlag = False,
) -> None:
    """Compare each judge with people."""
    from calibrant.analysis.gate import Bar, check_bars, misses
    from calibrant.errors import InputError
    from calibrant.report import comparing

    try:
        bars = [Bar.parse(text) for text in minimums or ()]
    except InputError as error:
        raise typer.BadParameter(str(error), param_hint="--min") from error
    project = load(place)
    check_bars(bars, [project.tasks.get(name) for name in task or ()] or project.tasks.all())
    scoring = comparing.score if embeddings else comparing.score_project
    scored = scoring(project, task or (), against.value, epsilon, judge)
    if report:
        say(f"Wrote {scored.save(report.absolute())}")
    scored.write_folders()
    if as_json:
        print_json([score.record() for score in scored.records])
    elif scored.studies:
        scored.print()
    else:
        say("This project has no task yet, so there is nothing to score.")
    if missed := misses([each for study in scored.studies for each in study.assessments], bars):
        say("\n".join(missed))
        raise typer.Exit(SHORT)
