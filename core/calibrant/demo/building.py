"""Builds `demo`, which has every kind of task, through the importers that users' files go through."""

from pathlib import Path

from calibrant.demo.parts import add_logs, label_drawn, sample_project
from calibrant.demo.recordings import replay
from calibrant.files import read_table
from calibrant.importing import PersonColumn, import_ratings
from calibrant.judging.yaml_file import load_judges
from calibrant.monitoring.audits import start_audit
from calibrant.store import Place, Project

NOTICE = (
    "Sample data. A model wrote these rows and gave the three sets of labels that stand in for people, so they are "
    "model-labelled. The judges' answers are recordings of real runs."
)
MONITORED_JUDGE = "SmolLM2-360M"
AUDITOR = "Strict reading"
AUDIT_SIZE = 40


def build_demo(source: Path, place: Place) -> Project:
    with sample_project(source, place, NOTICE) as project:
        # The rows without labels are the first of the queue's random order, so the others are a random sample too.
        readings = PersonColumn("annotator", model_labelled=True)
        import_ratings(project, read_table(source / "labels.csv"), readings, random_sample=True)
        for judge in load_judges(project, source / "judges.yaml"):
            replay(project, judge, source, project.rows.keys())
        monitored = project.judges.get(MONITORED_JUDGE)
        logs = add_logs(project, source, monitored)
        audit = start_audit(project, monitored, AUDIT_SIZE, seed=1)
        label_drawn(project, AUDITOR, read_table(source / "log_labels.csv"), logs, audit.rows)
    return Project.open(place)
