"""Short ways to fill a project."""

from calibrant.models import ImportedSpec, Layout, Rating
from calibrant.tasks import Choice, MultiLabel, Scale, Task, Text

VERDICT = Task(name="verdict", kind=Choice.of(["good", "bad"]))
FLAWS = Task(name="flaws", kind=MultiLabel.of(["rude", "wrong", "long"]))
QUALITY = Task(name="quality", kind=Scale(min=1, max=5, step=1))
NOTE = Task(name="note", kind=Text(), required=False)


def add_rows(project, count, **columns):
    """Rows r1, r2, … with a question and an answer. Each keyword is a column: a function of the row's number."""
    columns = {"question": lambda n: f"Question {n}?", "answer": lambda n: f"Answer {n}.", **columns}
    project.settings.save(Layout(columns=tuple(columns), inputs=("question",), outputs=("answer",)))
    first = project.rows.count() + 1
    return project.rows.add(
        (f"r{n}", {name: make(n) for name, make in columns.items()}) for n in range(first, first + count)
    )


def add_labels(project, task, name, answers, draw="random", **fields):
    """`answers` maps a row's key to an answer; a list starts at the first row."""
    rater = project.annotators.ensure(name).rater
    project.ratings.add(
        Rating(row, task.id, rater, task.encode(answer), draw=draw, **fields) for row, answer in _by_row(answers)
    )


def add_answers(project, task, judge_id, answers, **fields):
    """As `add_labels`, for an imported judge. An answer of None is a failure."""
    version = project.judges.save(judge_id, ImportedSpec(), project.tasks.all())
    common = {"role": "answer", "version": version.answers_under[task.id], **fields}
    project.ratings.add(
        Rating(row, task.id, version.rater, None, error="No reply.", **common)
        if answer is None
        else Rating(row, task.id, version.rater, task.encode(answer), **common)
        for row, answer in _by_row(answers)
    )
    return version


def _by_row(answers):
    return answers.items() if isinstance(answers, dict) else enumerate(answers, 1)
