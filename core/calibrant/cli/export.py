"""Commands: export."""

import typer

commands = typer.Typer()
