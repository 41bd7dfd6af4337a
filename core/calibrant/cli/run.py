"""Commands: run."""

import typer

commands = typer.Typer()
