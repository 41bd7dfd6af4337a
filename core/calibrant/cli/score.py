"""Commands: score."""

import typer

commands = typer.Typer()
