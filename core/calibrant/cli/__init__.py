"""The `calibrant` command. Commands import their work when called, so that `--help` answers at once."""

import atexit
import gc
import io
import os
import re
import sys

import typer

from calibrant.cli import align, data, deploy, diff, erase, experiment, export, notes, run, score, serve, triage, trust

app = typer.Typer(
    help="Can I trust this LLM judge? Label rows, run judges, and compare the two.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (serve, data, erase, notes, run, score, diff, align, experiment, deploy, export, trust, triage):
    app.add_typer(module.commands)


def _refuse_passwords(arguments: list[str]) -> None:
    """A URL in the wrong place would come back whole, in a usage error or as a missing file's name."""
    if arguments[:1] != ["redact"]:  # whose text may be just such a URL
        for url in filter(None, (re.match(r"(?is)(?:--[\w-]+=)?(postgres(ql)?://.*)", each) for each in arguments)):
            from calibrant.store import place_of

            place_of(url[1])


def main() -> None:
    atexit.register(gc.freeze)  # the collections at exit would walk every library's objects, for up to 0.7 s
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a file or a pipe its old code page, which lacks "ε" and most of the world's text.
            redirected = not stream.isatty() and "PYTHONIOENCODING" not in os.environ
            stream.reconfigure(encoding="utf-8" if redirected else None, errors="backslashreplace")
    try:
        _refuse_passwords(sys.argv[1:])
        app()
    except Exception as error:
        from calibrant.errors import user_message

        if (message := user_message(error)) is None:
            raise
        print(message, file=sys.stderr)
        sys.exit(1)
