"""Asking people to label particular rows, ahead of the ordinary queue."""

import random
from collections.abc import Iterable, Sequence
from typing import Literal

from calibrant.annotation.labels import needed_labels
from calibrant.models import Draw, Population
from calibrant.store import Project


def request_labels(project: Project, rows: Sequence[int], draw: Literal["random", "targeted"], people: int = 1) -> int:
    """Returns how many rows are new. `draw` says how the caller picked them, and goes on their labels.

    Targeted rows are served in the order given. Random ones are shuffled, so that a sample that is only half labelled
    is still random. Whoever has been shown an answer on one gets it too, unless it has its labels.
    """
    order = list(rows)
    if draw == "random":
        random.Random(0).shuffle(order)
    return project.label_requests.add(order, draw, people)


def requested_rows(project: Project, population: Population = "dataset", draw: Draw | None = None) -> list[int]:
    return project.label_requests.rows(population, draw)


def waiting_rows(project: Project, population: Population = "dataset", draw: Draw | None = None) -> list[int]:
    """The requested rows that still lack labels: blind ones, unless the rows were drawn at random."""
    return project.label_requests.rows(population, draw, short_of=needed_labels(project.tasks.all()))


def withdraw_requests(project: Project, rows: Iterable[int]) -> None:
    project.label_requests.withdraw(rows)
