"""Runs the `calibrant` command in this process, through its real entry point."""

import contextlib
import io
import json
import sys
from dataclasses import dataclass
from unittest import mock

from calibrant.cli import main


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def calibrant(*arguments):
    out, err, status = io.StringIO(), io.StringIO(), 0
    with (
        mock.patch.object(sys, "argv", ["calibrant", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
    return Finished(status, out.getvalue(), err.getvalue())
