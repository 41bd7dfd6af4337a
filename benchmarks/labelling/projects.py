"""Made-up projects to label."""

import random
from pathlib import Path

from calibrant.store import Project
from calibrant.tasks import Choice, Task
from tests.support.builders import add_answers, add_labels, add_rows

OUTCOMES = ["good", "bad", "unclear"]
FILLER = "A reply of about the length that a chat assistant gives to a short question. " * 6


def build(folder: Path, rows: int, labelled: int) -> Project:
    """Two judges have answered every row, and three people have labelled some. A row's text holds its key."""
    project, dice = Project.create(folder), random.Random(0)
    keys = add_rows(project, rows, answer=lambda n: f"Answer {n}. {FILLER}", topic=lambda n: f"topic {n % 8}")
    task = project.tasks.save(Task(name="verdict", kind=Choice.of(OUTCOMES), guidelines="Is the answer right?"))
    hidden = {key: dice.choice(OUTCOMES) for key in keys}

    def noisy(rows: list[int], noise: float) -> dict[int, str]:
        return {key: dice.choice(OUTCOMES) if dice.random() < noise else hidden[key] for key in rows}

    sample = sorted(dice.sample(keys, labelled))
    for name in ("first", "second", "third"):
        add_labels(project, task, name, noisy(sample, 0.15))
    for name, noise in (("strong", 0.1), ("weak", 0.5)):
        add_answers(project, task, name, noisy(list(keys), noise))
    return project
