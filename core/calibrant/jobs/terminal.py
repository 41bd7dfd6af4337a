"""A job's progress on standard error, for commands and scripts."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from calibrant.models.jobs import Step

LOG_SECONDS = 10
"""Between lines of progress, where they go to a file."""


@contextmanager
def progress_shown(each_step: bool) -> Iterator[Callable[[Step], None]]:
    """A bar in a terminal or a notebook, and a line now and then anywhere else. `each_step` leaves a line for each."""
    console, logged, begun = Console(stderr=True), time.monotonic(), set()
    live = console.is_terminal or console.is_jupyter
    bar = Progress(BarColumn(), TextColumn("{task.description}", markup=False), console=console, transient=True)
    task = bar.add_task("Starting…", total=None)

    def show(step: Step) -> None:
        nonlocal logged
        bar.update(task, description=str(step), completed=step.done, total=max(step.total, 1))
        if (each_step and step.doing not in begun) or (not live and time.monotonic() - logged > LOG_SECONDS):
            print(step if step.doing in begun or not each_step else Step(step.doing), file=sys.stderr)
            logged = time.monotonic()
        begun.add(step.doing)

    if not live:
        yield show
        return
    with bar:
        yield show
