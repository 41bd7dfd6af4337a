"""What everyone said on some rows, for display. Each listing takes who is looking, and records that they saw it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from calibrant.analysis.people import annotator_names
from calibrant.annotation.onlookers import Looking, record_exposure
from calibrant.annotation.review import send_to_review
from calibrant.judging.results import row_results
from calibrant.judging.stability import tallies
from calibrant.models import JudgeVersion, Rating, Row, cell_text
from calibrant.models.runs import RowResult
from calibrant.projects.sealing import fixed_sealing
from calibrant.store import Project
from calibrant.tasks import Answer, Task


@dataclass(frozen=True)
class Said:
    rater: str
    answer: str
    reason: str = ""


@dataclass(frozen=True)
class RatedRow:
    row: Row
    labels: list[Said]
    answers: list[Said]
    value: str | None
    """The answer that a person may confirm or correct: that of the version, or else of the last frame."""
    sealed: bool = False


@dataclass(frozen=True)
class JudgedRow:
    row: Row
    result: RowResult
    answers: list[tuple[Task, Answer, list[Any]]]
    """For each task that it answered: the answer, and what each repeat said."""


def judged_rows(
    project: Project,
    looking: Looking,
    version: JudgeVersion,
    keys: Sequence[int],
    unsaved: Sequence[RowResult] | None = None,
) -> list[JudgedRow]:
    """A version's stored results on these rows, or those among the `unsaved` ones of a run that stored nothing."""
    found = row_results(project, version, rows=keys) if unsaved is None else unsaved
    results = {result.row: result for result in found if result.row in keys}
    tasks = [task for task in project.tasks.all() if task.id in version.answers_under]
    for task in tasks:  # also where it failed, since what the model wrote is shown
        record_exposure(project, looking, task, results.keys())
    asked, listed = tallies(project, version, list(results)), []
    for row in project.rows.get(list(results)):
        said = results[row.id].answers
        answers = [
            (task, said[task.id], [answer for answer, _ in asked[row.id].repeats(task)])
            for task in tasks
            if task.id in said
        ]
        listed.append(JudgedRow(row, results[row.id], answers))
    return listed


def rated_rows(
    project: Project,
    looking: Looking,
    task: Task,
    keys: Sequence[int],
    version: JudgeVersion | None = None,
    answers: Mapping[str, pl.DataFrame] | None = None,
) -> list[RatedRow]:
    """The rows with people's labels, the stored answer of `version`, and the answers in any named frames, in brief."""
    sealing = fixed_sealing(project)
    return [
        replace(each, sealed=bool(sealing and each.row.population == "dataset" and sealing.seals(each.row)))
        for each in _listed(project, looking, task, keys, version, answers, brief=True)
    ]


def send_listed(project: Project, looking: Looking, task: Task, keys: Sequence[int]) -> None:
    """Sends a list's rows to Review. They all count as seen, since its heading may give away all their answers."""
    record_exposure(project, looking, task, keys)
    send_to_review(project, task, keys, "Sent from a chart of agreement.")


def _listed(
    project: Project,
    looking: Looking,
    task: Task,
    keys: Sequence[int],
    version: JudgeVersion | None,
    answers: Mapping[str, pl.DataFrame] | None,
    brief: bool,
) -> list[RatedRow]:
    def shown(value: str | None) -> str:
        return "no answer" if value is None else task.brief(value) if brief else task.show(value)

    record_exposure(project, looking, task, keys)
    names = annotator_names(project)
    ratings = defaultdict(list)
    for rating in project.ratings.of_rows(keys, task=task.id):
        ratings[rating.row].append(rating)
    given = {
        name: dict(frame.filter(pl.col("row").is_in(keys)).select("row", "value").iter_rows())
        for name, frame in (answers or {}).items()
    }
    filed_under = version.answers_under.get(task.id, 0) if version else 0
    listed = []
    for row in project.rows.get(keys):
        labels = [r for r in ratings[row.id] if r.role != "answer" and r.value is not None]
        judged = next((r for r in ratings[row.id] if r.version == filed_under and r.current), None)
        said = [Said(name, shown(own[row.id])) for name, own in given.items() if row.id in own]
        if version and judged:
            name = version.judge + f" version {version.number}" * bool(given)
            said.append(Said(name, shown(judged.value), judged.reason or judged.error or ""))
        by_people = [Said(_speaker(r, names), shown(r.value), r.reason or "") for r in labels]
        values = [own[row.id] for own in given.values() if row.id in own] + ([judged.value] if judged else [])
        listed.append(RatedRow(row, by_people, said, values[-1] if values else None))
    return listed


def together(labels: Sequence[Said]) -> list[Said]:
    """Those who said the same, with no comment of their own, on one line."""
    raters = defaultdict(list)
    for said in labels:
        raters[said.answer, said.reason].append(said.rater)
    return [Said(", ".join(names), answer, reason) for (answer, reason), names in raters.items()]


def _speaker(rating: Rating, names: Mapping[int, str]) -> str:
    if rating.role == "adjudication":
        return f"Settled by {names[rating.rater]}"
    return names[rating.rater] + ("" if rating.blind else " (after review)")


def rows_table(
    project: Project,
    looking: Looking,
    task: Task,
    keys: Sequence[int],
    version: JudgeVersion | None = None,
    answers: Mapping[str, pl.DataFrame] | None = None,
) -> pl.DataFrame:
    """One line for each row, with a column for each of its cells, and for each rater's answer and reason."""
    columns, records = project.layout.columns, []
    for each in _listed(project, looking, task, keys, version, answers, brief=False):
        record = {name: cell_text(each.row.cells.get(name)) for name in columns}
        for role, remark, voices in (("label", "comment", each.labels), ("answer", "reason", each.answers)):
            for said in voices:
                record[f"{said.rater}: {role}"] = said.answer
                record |= {f"{said.rater}: {remark}": said.reason} if said.reason else {}
        records.append({"original_id": each.row.original_id} | record)
    return pl.DataFrame(records, infer_schema_length=None)
