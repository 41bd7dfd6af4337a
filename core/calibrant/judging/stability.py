"""How often a judge agrees with itself, when it is asked again or shown the outputs in the other order."""

from dataclasses import dataclass, field
from typing import Literal

from calibrant.judging.results import by_row
from calibrant.judging.tally import Tally
from calibrant.judging.versions import lineage_of, sources_of
from calibrant.libraries import importing
from calibrant.models import JudgeVersion
from calibrant.names import counted, in_percent, quote
from calibrant.store import Project
from calibrant.store.database import batches
from calibrant.tasks import Task


@dataclass
class Stability:
    task: Task
    under: Literal["repeats", "order"]
    rows: int = 0
    unsteady: list[int] = field(default_factory=list)
    """The rows on which the answer changed."""

    @property
    def sentence(self) -> str:
        with importing:  # the statistics are slow to load, and most runs need none
            from calibrant.metrics.weights import share_interval

        found = len(self.unsteady) if self.under == "order" else self.rows - len(self.unsteady)
        value, low, high = map(in_percent, share_interval(found, self.rows))
        share = f"{found:,} of {counted(self.rows, 'row')}, {value}% ({low}–{high}%)"
        what = "the order of the outputs changes its answer" if self.under == "order" else "it agrees with itself"
        return f"On {quote(self.task.name)}, {what} on {share}."

    def count(self, row: int, changed: bool) -> None:
        self.rows += 1
        if changed:
            self.unsteady.append(row)


def tallies(project: Project, version: JudgeVersion, keys: list[int]) -> dict[int, Tally]:
    sources = sources_of(project, version)
    calls = by_row(project.calls.of_rows(set().union(*sources.values()), keys))
    return {key: Tally(version, sources, calls[key]) for key in keys}


def stability(project: Project, version: JudgeVersion) -> list[Stability]:
    """Over the rows that were asked more than once. Free text never repeats itself, and is left out."""
    tasks = [task for task in project.tasks.all() if task.id in version.answers_under and not task.kind.free_form]
    checks = [(Stability(task, "repeats"), Stability(task, "order")) for task in tasks]
    for keys in batches(project.calls.repeated_rows(lineage_of(project, version)), 1000):
        for key, tally in tallies(project, version, keys).items():
            for repeats, order in checks:
                if len(answers := [answer for answer, _ in tally.repeats(repeats.task)]) > 1:
                    repeats.count(key, len(set(answers)) > 1)
                if changes := tally.order_changes(order.task):
                    order.count(key, any(changes))
    return [check for pair in checks for check in pair if check.rows]
