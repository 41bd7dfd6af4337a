"""The one thing that a project most needs next."""

from typing import NamedTuple

from calibrant.names import counted
from calibrant.projects.status import Status

FEW_LABELS = 20
"""Below this many labelled rows, an interval on agreement spans most of the scale."""


class Step(NamedTuple):
    page: str
    action: str
    why: str


def next_step(status: Status) -> Step:
    if not status.rows:
        return Step("data", "Upload rows", "Start with a file of what you want judged. It may hold labels already.")
    if not status.tasks:
        return Step("tasks", "Define a task", "A task is the question that people and judges answer about each row.")
    if status.labelled_rows < min(FEW_LABELS, status.rows):
        missing = min(FEW_LABELS, status.rows) - status.labelled_rows
        why = f"A judge is measured against people's labels. Label {counted(missing, 'more row')} for a first reading."
        return Step("annotate", "Label rows", why)
    if not status.judges:
        return Step("judges", "Add a judge", "There are labels to compare with. Let a model answer the same rows.")
    if not any(count.answered for count in status.judges.values()):
        return Step("judges", "Run a judge", "No judge has answered a row yet.")
    return Step("agreement", "See the verdict", "There are labels and answers on hand. See how well they agree.")
