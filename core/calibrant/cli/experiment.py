"""Commands: experiment and add-variant."""

from pathlib import Path
from typing import Annotated

import typer

from calibrant.cli.common import SHORT, JsonFlag, ProjectPlace, load, print_json, say, stoppable
from calibrant.cli.data import FORMATS, Encoding, Sheet

commands = typer.Typer()


@commands.command()
def experiment(
    place: ProjectPlace,
    task: Annotated[str, typer.Argument(metavar="TASK", help="The task by which variants are compared.")],
    judge: Annotated[str, typer.Option(metavar="ID", help="The judge whose stored answers are used.")],
    by: Annotated[str, typer.Option(metavar="COLUMN", help="The column that names each row's variant.")],
    baseline: Annotated[str, typer.Option(metavar="VALUE", help="The variant that the others are compared with.")],
    pair_on: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that names each input. By default, its text does.")
    ] = None,
    variant: Annotated[
        list[str] | None, typer.Option(metavar="VALUE", help="Only this variant. May be repeated.")
    ] = None,
    label: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Queue N random inputs for people, such as 25.")
    ] = None,
    max_drop: Annotated[
        float | None,
        typer.Option(metavar="X", help="Exit with 3 unless a worsening of more than X is ruled out; 0.05 is 5 points."),
    ] = None,
    allow_unchecked: Annotated[
        bool, typer.Option("--allow-unchecked", help="Where a variant has no labels, let the gate go by the judge.")
    ] = False,
    report: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Also write .html, .md or .json. May be repeated.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare variants of your application: better, worse, cannot tell or unchecked."""
    from calibrant.report.experiment import run_experiment

    found = run_experiment(
        load(place),
        task,
        judge,
        by,
        baseline,
        pair_on,
        variants=variant or (),
        max_drop=max_drop,
        allow_unchecked=allow_unchecked,
        label=label,
    )
    if found.drawn:
        say(str(found.drawn))
    for file in report or ():
        say(f"Wrote {found.save(file.absolute())}")
    if as_json:
        print_json(found.records)
    else:
        found.print()
    if not found.passed:
        say("\n".join(found.misses))
        raise typer.Exit(SHORT)


@commands.command("add-variant")
@stoppable()
def add_variant(
    place: ProjectPlace,
    name: Annotated[str, typer.Argument(metavar="NAME", help="What to call the variant.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help=f"Its outputs, with ids or inputs: {FORMATS}")],
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column for its name. By default the project's own.")
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Add another variant's outputs for the project's inputs."""
    from calibrant.experiments import adding

    say(adding.add_variant(load(place), name, file, by, sheet=sheet, encoding=encoding).summary())
