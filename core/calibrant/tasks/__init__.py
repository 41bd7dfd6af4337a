"""Tasks: the questions asked about a row. Each kind of task is one class."""

from calibrant.tasks.base import Answer, BaseKind, Outcome, OutcomeKind, UnknownOutcome
from calibrant.tasks.choice import Choice
from calibrant.tasks.goals import Goal, Goals
from calibrant.tasks.multilabel import MultiLabel, MultiLabelSchema
from calibrant.tasks.scale import Scale, ScaleSchema
from calibrant.tasks.task import KINDS, Kind, Task
from calibrant.tasks.text import Text

__all__ = [
    "KINDS",
    "Answer",
    "BaseKind",
    "Choice",
    "Goal",
    "Goals",
    "Kind",
    "MultiLabel",
    "MultiLabelSchema",
    "Outcome",
    "OutcomeKind",
    "Scale",
    "ScaleSchema",
    "Task",
    "Text",
    "UnknownOutcome",
]
