"""The rate of each outcome in the logs, corrected by audits."""

from dataclasses import replace

import polars as pl

from calibrant.analysis.rates import Notes, Rate, Sample, check_rates
from calibrant.models import JudgeVersion
from calibrant.monitoring.audits import audit_labels, judged_by, with_parts
from calibrant.monitoring.weighing import Weighed
from calibrant.store import Project
from calibrant.tasks import Task

NOTES = Notes(
    what_to_label="it needs labels on a random sample of these logs. Label an audit.",
    unsampled="no labelled audit covers",
    unanswered="this version of the judge did not answer",
    none_answered="This version of the judge has answered none of these logs.",
)


def estimate_logs(project: Project, task: Task, version: JudgeVersion, logs: pl.DataFrame | None = None) -> list[Rate]:
    """Rates in the judge's logs: all of them, or those in a frame from `Logs.traffic`."""
    check_rates(task, version)
    with project.db.read():
        logs = project.logs.traffic(version.rater) if logs is None else logs.drop("value", strict=False)
        labels = audit_labels(project, task)
        answered = with_parts(project, version.rater, judged_by(project, task, version, logs), set(labels["row"]))
    weighed = Weighed(task, answered, labels)
    notes = NOTES.about(len(logs), len(answered), len(weighed.logs))
    if not weighed.rows:
        return Sample(task, answered.with_columns(weight=0.0), labels, notes).rates()

    unchecked = None if weighed.unchecked.is_empty() else (weighed.unchecked["row"], weighed.unchecked_note)

    def rates(reading: pl.DataFrame) -> list[Rate]:
        weights = reading.group_by("row").agg(pl.col("weight").sum())
        judged = weighed.logs.join(weights, on="row", how="left", maintain_order="left")
        judged = judged.with_columns(pl.col("weight").fill_null(0.0))
        given = reading.select("row", value="truth")
        return Sample(task, judged, given, [weighed.blindness_note, *notes], unchecked).rates()

    return [_spanning(*alike) for alike in zip(*map(rates, weighed.readings), strict=True)]


def _spanning(rate: Rate, *others: Rate) -> Rate:
    ends = [end for each in (rate, *others) for end in (each.low, each.high) if end is not None]
    return replace(rate, low=min(ends), high=max(ends))
