"""What everyone said on some rows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from calibrant.analysis.people import annotator_names
from calibrant.models import JudgeVersion, Rating, Row, cell_text
from calibrant.store import Project
from calibrant.tasks import Task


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


def rated_rows(
    project: Project,
    task: Task,
    keys: Sequence[int],
    version: JudgeVersion | None = None,
    answers: Mapping[str, pl.DataFrame] | None = None,
    brief: bool = False,
) -> list[RatedRow]:
    """The rows with people's labels, the stored answer of `version`, and the answers in any named frames."""

    def shown(value: str | None) -> str:
        return "no answer" if value is None else task.brief(value) if brief else task.show(value)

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


def rows_table(project: Project, listed: Sequence[RatedRow]) -> pl.DataFrame:
    """One line for each row, with a column for each of its cells, and for each rater's answer and reason."""
    columns, records = project.layout.columns, []
    for each in listed:
        record = {name: cell_text(each.row.cells.get(name)) for name in columns}
        for role, remark, voices in (("label", "comment", each.labels), ("answer", "reason", each.answers)):
            for said in voices:
                record[f"{said.rater}: {role}"] = said.answer
                record |= {f"{said.rater}: {remark}": said.reason} if said.reason else {}
        records.append({"original_id": each.row.original_id} | record)
    return pl.DataFrame(records, infer_schema_length=None)
