"""`calibrant demo` and `calibrant serve`."""

from typing import Annotated

import typer

from calibrant.cli.common import say

commands = typer.Typer()

Projects = Annotated[
    str, typer.Argument(help="The folder or the postgresql://user@host/database that holds the projects.")
]
Port = Annotated[int | None, typer.Option(min=0, max=65535, help="By default, the first free one from 8501.")]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")]


@commands.command()
def demo(projects_dir: Projects = "projects", port: Port = None, no_browser: NoBrowser = False) -> None:
    """Take a tour of a sample project. It needs no key and no network."""
    from calibrant import server
    from calibrant.demo import SAMPLES
    from calibrant.server.site import DEMO_SOURCE
    from calibrant.store import Project, place_of

    projects = place_of(projects_dir)
    for name, build in SAMPLES.items():
        if not Project.exists(place := projects / name):
            say(f"Building {place} …")
            build(DEMO_SOURCE, place).close()
    server.serve(projects, port=port, open_browser=not no_browser, path="/?project=tour")


@commands.command()
def serve(
    projects_dir: Projects = "projects",
    host: Annotated[str, typer.Option(help="Any address but loopback turns access control on.")] = "127.0.0.1",
    port: Port = None,
    public_url: Annotated[
        str | None, typer.Option(help="The address of a proxy in front of the server. Turns access control on.")
    ] = None,
    no_browser: NoBrowser = False,
) -> None:
    """Serve the dashboard, for all those projects or for one of them."""
    from calibrant import server

    server.serve(projects_dir, host, port, public_url, open_browser=not no_browser)
