"""Commands: export."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from calibrant.cli.common import ProjectFolder, load, say, stoppable

commands = typer.Typer()


@commands.command()
def export(
    folder: ProjectFolder,
    target: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    data_format: Annotated[Literal["json", "csv", "parquet"], typer.Option("--format", help="Of the tables.")] = "json",
) -> None:
    """Write the whole project as plain files. Any command opens them as a project again."""
    from calibrant.export.whole import export_project

    with stoppable():
        export_project(load(folder), target, data_format)
    say(f"Exported the project to {target}. Invite and REST tokens stayed behind.")
