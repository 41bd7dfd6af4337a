"""What both sample projects are built with."""

import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from calibrant.demo.recordings import replay
from calibrant.errors import InputError
from calibrant.files import Table, read_table, read_yaml
from calibrant.importing import import_rows
from calibrant.models import Judge, Rating
from calibrant.monitoring.logs import NewLog, add_sample_logs
from calibrant.projects.staging import staged_store
from calibrant.projects.task_config import TaskConfig, apply_task_config
from calibrant.store import Place, Project

DAY = 24 * 60 * 60


@contextmanager
def sample_project(source: Path, place: Place, notice: str) -> Iterator[Project]:
    """With its tasks and rows. All or nothing. A folder may hold other files, such as `source` itself."""
    if Project.exists(place):
        raise InputError(f"There is already a project in {place}. Delete it to have the demo built anew.")
    with staged_store(place) as aside, closing(Project.create(aside)) as project, project.db.write():
        apply_task_config(project, read_yaml(source / "task.yaml", TaskConfig))
        project.settings.save(project.about.replace(notice=notice))
        import_rows(project, read_table(source / "rows.csv"))
        yield project


def add_logs(project: Project, source: Path, judge: Judge) -> dict[str, int]:
    """With the judge's recorded answers. Returns each log's key, by its id in the source files."""
    table, now = read_table(source / "logs.csv"), time.time()
    logs = [
        NewLog(
            inputs={column: log[column] for column in project.layout.inputs},
            output=log["reply"],
            evals=[judge.id],
            logged_at=now - float(log["days_ago"]) * DAY,
        )
        for log in map(table.record, range(len(table)))
    ]
    keys = dict(zip(table.columns["id"], add_sample_logs(project, logs), strict=True))
    replay(project, judge, source, keys)
    return keys


def label_drawn(project: Project, name: str, labels: Table, keys: Mapping[str, int], drawn: Collection[int]) -> None:
    """The file labels all that could be drawn, so that the product draws its own sample. Only that one is stored."""
    rater = project.annotators.ensure(name, model_labelled=True).rater
    project.ratings.add(
        Rating(keys[row], task.id, rater, task.encode(answer), draw="random", imported=True)
        for task in project.tasks.all()
        if task.name in labels.columns
        for row, answer in zip(labels.columns["original_id"], map(task.parse, labels.columns[task.name]), strict=True)
        if keys[row] in drawn and answer is not None
    )
