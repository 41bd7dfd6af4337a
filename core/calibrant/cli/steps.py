"""Shows the steps of a build on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TaskID

from calibrant.models.alignments import Step


@contextmanager
def steps_shown() -> Iterator[Callable[[Step], None]]:
    """A bar for each step in a terminal, and elsewhere a line."""
    console = Console(stderr=True)
    bars: dict[str, TaskID] = {}
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:

        def show(step: Step) -> None:
            if step.doing not in bars:
                for earlier in bars.values():
                    progress.update(earlier, visible=False)
                bars[step.doing] = progress.add_task(step.doing, total=None)
                console.print(f"{step.doing}…", highlight=False)
            progress.update(bars[step.doing], completed=step.done, total=step.total or None)

        yield show
