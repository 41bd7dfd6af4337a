"""Tasks: the questions asked about a row. Each kind of task is one class."""

from calibrant.tasks.base import Answer, Outcome, OutcomeKind, UnknownOutcome
from calibrant.tasks.choice import Choice
from calibrant.tasks.goals import Goal, Goals
from calibrant.tasks.multilabel import MultiLabel
from calibrant.tasks.scale import Scale
from calibrant.tasks.task import Kind, Task
from calibrant.tasks.text import Text

__all__ = [
    "Answer",
    "Choice",
    "Goal",
    "Goals",
    "Kind",
    "MultiLabel",
    "Outcome",
    "OutcomeKind",
    "Scale",
    "Task",
    "Text",
    "UnknownOutcome",
]
