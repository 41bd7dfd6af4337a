"""Commands: deploy."""

import typer

commands = typer.Typer()
