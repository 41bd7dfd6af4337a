"""People's word on a judge's answer, from which the next aligned judge learns."""

from typing import NamedTuple

from calibrant.annotation.labels import own_labels
from calibrant.models import Annotator, Rating
from calibrant.store import Project
from calibrant.tasks import Answer, Task


class Word(NamedTuple):
    value: str
    reason: str


def correct(project: Project, person: Annotator, task: Task, row: int, answer: Answer, why: str = "") -> None:
    """Stores a label given in view of a judge's answer. It is never blind, so it changes no blind score."""
    with project.db.write():
        project.ratings.expose(person.rater, [row], task.id, to_judge=True)
        earlier = own_labels(project, person, [row])[row].get(task.id)
        value = task.encode(answer)
        label = Rating(
            row,
            task.id,
            person.rater,
            value,
            reason=why.strip() or (earlier.reason if earlier and earlier.value == value else None),
            draw=earlier.draw if earlier else "targeted",
            guidelines_version=task.guidelines_version,
            blind=False,
        )
        project.ratings.add([label])


def last_word(project: Project, person: Annotator, task: Task, row: int) -> Word | None:
    """Their label, if they gave it in view of other answers."""
    label = own_labels(project, person, [row])[row].get(task.id)
    return Word(label.value, label.reason or "") if label and label.value is not None and not label.blind else None
