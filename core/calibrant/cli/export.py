"""Commands: export."""

from typing import Annotated, Literal

import typer

from calibrant.cli.common import ProjectPlace, load, say, stoppable

commands = typer.Typer()


@commands.command()
def export(
    place: ProjectPlace,
    target: Annotated[str, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    data_format: Annotated[Literal["json", "csv", "parquet"], typer.Option("--format", help="Of the tables.")] = "json",
) -> None:
    """Write the whole project as plain files. Any command opens them as a project again."""
    from calibrant.export.whole import export_project
    from calibrant.projects.folders import export_folder

    with stoppable():
        export_project(load(place), export_folder(target), data_format)
    say(f"Exported the project to {target}. Invite and REST tokens stayed behind.")


@commands.command()
def copy(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="The project's folder or URL.")],
    target: Annotated[str, typer.Argument(metavar="TARGET", help="A new folder, or postgresql://…/database/NAME.")],
) -> None:
    """Copy a project, whole, between folders and PostgreSQL, and check the copy."""
    from calibrant.export.copying import copy_project

    with stoppable():
        say(str(copy_project(source, target)))
