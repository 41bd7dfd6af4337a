"""Which task each of a file's label columns answers, where a person maps the columns by hand."""

from collections.abc import Sequence

from calibrant.files import Table
from calibrant.importing.guessing import Guess, task_name_for
from calibrant.importing.rater_columns import UNNAMED_TASK
from calibrant.importing.request import LabelColumn
from calibrant.tasks import Task


def tasks_for_raters(meant: dict[str, str], stored: Sequence[Task], guess: Guess, one_rater: bool) -> dict[str, str]:
    """Each column's task name, once it is known who rated. `meant` holds the first guesses, `stored` their tasks."""
    if one_rater and len(meant) > 1:  # one rater answers a task once, so these columns are not several raters'
        return meant | {column: column for column in meant if column in guess.raters}
    if not (one_rater or guess.raters.keys() & meant.keys()):
        return dict.fromkeys(meant, stored[0].name if stored else UNNAMED_TASK)
    return meant


def other_labels(table: Table, tasks: Sequence[Task], guess: Guess, labels: Sequence[LabelColumn]) -> list[str]:
    """Columns that answer one of the tasks and are not being imported, such as a second annotator's."""
    taken = {label.column for label in labels}
    meant = {name: task_name_for(name, table, tasks, guess) for name in [*guess.labels, *taken]}
    wanted = {task.name for task in tasks} | {name for c in labels for name in (c.task.name, meant[c.column])}
    return [name for name in guess.labels if name not in taken and meant[name] in wanted]
