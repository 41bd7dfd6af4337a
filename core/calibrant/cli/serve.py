"""Commands: serve."""

import typer

commands = typer.Typer()
