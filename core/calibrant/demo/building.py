"""Builds the demo through the importers that users' files go through. It calls no model."""

import time
from contextlib import closing
from pathlib import Path

from calibrant.demo.recordings import replay
from calibrant.errors import InputError
from calibrant.files import Table, read_table, read_yaml
from calibrant.importing import PersonColumn, import_ratings, import_rows
from calibrant.judging.yaml_file import load_judges
from calibrant.models import Rating
from calibrant.monitoring.audits import start_audit
from calibrant.monitoring.logs import NewLog, add_sample_logs
from calibrant.projects.staging import staged_store
from calibrant.projects.task_config import TaskConfig, apply_task_config
from calibrant.store import Project

NOTICE = (
    "Sample data. A model wrote these rows and gave the three sets of labels that stand in for people, so they are "
    "model-labelled. The judges' answers are recordings of real runs."
)
MONITORED_JUDGE = "SmolLM2-360M"
AUDITOR = "Strict reading"
AUDIT_SIZE = 40
DAY = 24 * 60 * 60


def build_demo(source: Path, folder: Path) -> Project:
    """All or nothing. `folder` may hold other files, such as `source` itself."""
    if Project.exists(folder):
        raise InputError(f"There is already a project in {folder}. Delete it to have the demo built anew.")
    folder.mkdir(parents=True, exist_ok=True)
    with staged_store(folder) as aside, closing(Project.create(aside)) as project, project.db.write():
        _add_data_set(project, source)
        _audit(project, read_table(source / "log_labels.csv"), _add_logs(project, source))
    return Project.open(folder)


def _add_data_set(project: Project, source: Path) -> None:
    apply_task_config(project, read_yaml(source / "task.yaml", TaskConfig))
    project.settings.save(project.about.replace(notice=NOTICE))
    import_rows(project, read_table(source / "rows.csv"))
    # The rows without labels are the first of the queue's random order, so the others are a random sample too.
    readings = PersonColumn("annotator", model_labelled=True)
    import_ratings(project, read_table(source / "labels.csv"), readings, random_sample=True)
    for judge in load_judges(project, source / "judges.yaml"):
        replay(project, judge, source, project.rows.keys())


def _add_logs(project: Project, source: Path) -> dict[str, int]:
    """Returns each log's key, by its id in the source files."""
    table, now = read_table(source / "logs.csv"), time.time()
    logs = [
        NewLog(
            inputs={"question": log["question"]},
            output=log["reply"],
            evals=[MONITORED_JUDGE],
            logged_at=now - float(log["days_ago"]) * DAY,
        )
        for log in map(table.record, range(len(table)))
    ]
    keys = dict(zip(table.columns["id"], add_sample_logs(project, logs), strict=True))
    replay(project, project.judges.get(MONITORED_JUDGE), source, keys)
    return keys


def _audit(project: Project, labels: Table, keys: dict[str, int]) -> None:
    """The file labels every log, so that the audit can draw its own sample. Only that sample's labels are stored."""
    drawn = start_audit(project, project.judges.get(MONITORED_JUDGE), AUDIT_SIZE, seed=1).rows
    rater = project.annotators.ensure(AUDITOR, model_labelled=True).rater
    project.ratings.add(
        Rating(keys[log], task.id, rater, task.encode(answer), draw="random", imported=True)
        for task in project.tasks.all()
        if task.name in labels.columns
        for log, answer in zip(labels.columns["original_id"], map(task.parse, labels.columns[task.name]), strict=True)
        if keys[log] in drawn and answer is not None
    )
