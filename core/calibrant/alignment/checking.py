"""Puts labelled rows that a version did not learn from to it, and the sealed ones to its baseline as well."""

import random

import polars as pl

from calibrant.alignment.combining import baseline_answers
from calibrant.alignment.cross_validation import question_about
from calibrant.alignment.judges import source_of
from calibrant.alignment.spending import Spending
from calibrant.analysis.evidence import Evidence
from calibrant.errors import InputError
from calibrant.models import JudgeSpec, JudgeVersion, Row
from calibrant.models.alignments import Alignment, Answers
from calibrant.models.recipes import PromptedRecipe
from calibrant.projects.hashes import some_grouped
from calibrant.projects.sealing import sealing_of
from calibrant.store import Project

MOST_PAID, MOST_FREE = 200, 2000


def most_checked(spec: JudgeSpec) -> int:
    """The rows of one check. The next check takes as many more."""
    return MOST_PAID if spec.calls_model or any(member.runnable for member in spec.members) else MOST_FREE


def unchecked_rows(project: Project, version: JudgeVersion, most: int | None = None) -> list[Row]:
    """What a check would take, at random."""
    lines = _uncompared(Evidence(project, version.tasks[0]), version).rows()
    random.Random(0).shuffle(lines)
    keys = [key for key, is_due in lines if is_due]
    return project.rows.get(keys[: most_checked(version.spec) if most is None else most])


def unchecked_count(evidence: Evidence, version: JudgeVersion) -> int:
    return min(int(_uncompared(evidence, version)["is_due"].sum()), most_checked(version.spec))


def _uncompared(evidence: Evidence, version: JudgeVersion) -> pl.DataFrame:
    """row, is_due. Due are the rows that lack the version's answer, and the sealed ones that lack the baseline's."""
    project, row = evidence.project, pl.col("row")
    is_answered = row.is_in(evidence.answers(version).drop_nulls()["row"].implode())
    compared = [key for key, value in project.alignments.get(version).before.items() if value]
    rows = evidence.reference_for(version).rows.to_frame().filter(~(is_answered & row.is_in(compared))).sort(row)
    sealed = some_grouped(project, sealing_of(project), rows.filter(is_answered)["row"]).filter("sealed")["row"]
    return rows.with_columns(is_due=~is_answered | row.is_in(sealed.implode()))


def check(spending: Spending, version: JudgeVersion, rows: list[Row]) -> None:
    project = spending.job.project
    spending.run("Scoring the judge", version, [row.id for row in rows])
    records, sealing = project.alignments, sealing_of(project)
    before = _baseline(spending, version, records.get(version), [row for row in rows if sealing.seals(row)])
    with project.db.write():
        record = records.get(version)
        records.save(version, record.replace(before=record.before | before))


def check_within_limit(spending: Spending, version: JudgeVersion) -> None:
    """A build's own check. Under a limit on calls it goes in steps, each with room for a second try at every call."""
    record = spending.job.project.alignments.get(version)
    scored = sum(map(bool, record.before.values()))
    rows = unchecked_rows(spending.job.project, version, max(0, most_checked(version.spec) - scored))
    if spending.max_calls is None:
        check(spending, version, rows)
        return
    source = source_of(spending.job.project, record)
    each = len(version.spec.orders) + len(source.spec.orders if source else (False,))
    while (step := min(len(rows), int(spending.calls_left - each * scored) // (2 * each))) > 0:
        check(spending, version, rows[:step])
        rows = rows[step:]


def _baseline(spending: Spending, version: JudgeVersion, record: Alignment, rows: list[Row]) -> Answers:
    project, task, spec = spending.job.project, version.tasks[0], version.spec
    if spec.members:
        return baseline_answers(project, task, record, [row.id for row in rows])
    if not spec.calls_model:
        return {row.id: record.constant for row in rows}
    if spec.recipe == PromptedRecipe():  # it is its own baseline, and a second asking would show chance as a change
        own = dict(project.frames.answers(task, version).iter_rows())
        return {row.id: own.get(row.id) for row in rows}
    if record.source is not None:
        if (source := source_of(project, record)) is None:
            raise InputError(f"It is compared with the {record.baseline}, which has been deleted. Align it again.")
        answers = spending.answers(f"Scoring the {record.baseline}", source, task, rows)
        return {row: call.answers.get(task.id) for row, call in answers.items()}
    plain = spec.replace(recipe=None, form="reason_first", prompt=record.plain_prompt or spec.prompt)
    questions = [question_about(plain, task, row, PromptedRecipe()) for row in rows]
    replies = spending.ask("Scoring the plain prompt", plain, project.judges.at(version).connection, questions)
    return {row.id: reply.answers.get(task.id) for row, reply in zip(rows, replies, strict=True)}
