"""Tells a mended copy of an earlier file from another rater's file, so that nobody is counted twice."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from calibrant.files import Table
from calibrant.importing import words
from calibrant.importing.answers import Answers, read_answers
from calibrant.importing.findings import Findings
from calibrant.importing.request import ExternalJudge, LabelColumn, Person, Request
from calibrant.importing.rows import RowPlan
from calibrant.models import ImportedSpec
from calibrant.names import counted, find_name, quote
from calibrant.store import Project
from calibrant.tasks import Task

REVISED = re.compile(
    r"\b(fix(ed)?|correct(ed|ions?)|mended|updated?|revised|edited|clean(ed)?|final|new|latest|copy( of)?|"
    r"(v|rev|version) ?\d+)\d*\b|\(\d+\)"
)
NAMELESS = re.compile(rf"\b({words.LABEL}|labell?ed|annotated|export|data|result|sheet|book|file|row|all)s?\b|[\W\d]")
MENDED_SHARE = 0.1
"""Two people seldom differ on fewer labels than this share, and a mended file seldom on more."""
GLANCED = 200
"""Answers. Labels that cover half of a file cannot miss so many random ones, and to read all labels is slow."""


class Overlap(NamedTuple):
    """An import's labels against those that were imported for one annotator."""

    name: str
    shared: int
    equal: int


class Proposal(NamedTuple):
    rater: Person | ExternalJudge
    why: str = ""
    """Said where the file is taken for a copy."""


def propose_rater(project: Project, table: Table, id_column: str | None, tasks: Mapping[str, Task]) -> Proposal:
    """Who gave the ratings of a file that does not say. `tasks` holds the stored task of each label column."""
    stem = table.stem
    judges = [judge.id for judge in project.judges.all() if isinstance(judge.version.spec, ImportedSpec)]
    people = [person.name for person in project.annotators.all()]
    for names, kind in ((people, Person), (judges, ExternalJudge)):
        if name := find_name(stem, names):
            return Proposal(kind(name))
    for names, kind in ((people, Person), (judges, ExternalJudge)):
        if name := next((name for name in names if _unrevised(name) == _unrevised(stem)), None):
            return Proposal(kind(name), f"By its name, this file is a mended copy of that of {quote(name)}.")
    # In a first file, such as "gpt-4o answers.csv", the model may be the one that is judged.
    is_judged = not project.layout.columns and words.has_word(stem, f"{words.OUTPUT}|labell?ed|annotated|rated")
    if words.names_model(stem) and not is_judged:
        return Proposal(ExternalJudge(stem))
    if people and tasks and not words.has_word(stem, words.ANNOTATOR):
        labels = tuple(LabelColumn(column, task, Person(stem)) for column, task in tasks.items())
        request, findings = Request(id_column, adds_rows=False, labels=labels), Findings(table)
        rows = RowPlan(project, table, request, findings)
        closest = closest_annotator(project, read_answers(table, request, rows.ids, rows.keys, findings))
        if closest and _is_copy(stem, closest):
            return Proposal(Person(closest.name), f"{describe(closest)}, so it is taken for a mended copy.")
    return Proposal(Person(stem))


def closest_annotator(project: Project, answers: Answers) -> Overlap | None:
    """Of those whose imported labels cover half of these answers, the one with the most that are equal."""
    tasks = pl.Series([one.task.id for one in answers.sets], dtype=pl.Int64)
    given = answers.given.select("row", "value", task=tasks.gather(answers.given["set"]))
    if (given := given.filter(pl.col("row") > 0, pl.col("task") > 0)).is_empty():
        return None
    if not project.imports.any_imported_label(given["row"].sample(min(given.height, GLANCED), seed=0)):
        return None
    imported = project.imports.imported_labels(set(given["task"].unique())).sort("id")
    pairs = imported.unique(["task", "rater", "row"], keep="last").join(given, on=["task", "row"])
    equal = (pl.col("value") == pl.col("value_right")).sum()
    overlaps = pairs.group_by("rater").agg(shared=pl.len(), equal=equal).filter(pl.col("shared") * 2 >= given.height)
    if overlaps.is_empty():
        return None
    rater, *counts = overlaps.sort(-pl.col("equal").cast(pl.Float64) / pl.col("shared"), "rater").row(0)
    return Overlap(next(person.name for person in project.annotators.all() if person.rater == rater), *counts)


def describe(overlap: Overlap) -> str:
    labels = counted(overlap.shared, "label")
    return f"This file repeats {overlap.equal:,} of {labels} that were imported for {quote(overlap.name)}"


def _is_copy(stem: str, overlap: Overlap) -> bool:
    """In doubt it is one: changing stored labels must be confirmed, whereas a second annotator would go unnoticed."""
    rest, differing = _unrevised(stem), overlap.shared - overlap.equal
    is_nameless = not NAMELESS.sub("", rest)
    if is_nameless and not re.search(r"\d", rest):  # "labels.csv", but not "labels2.csv"
        return True
    if f" {_unrevised(overlap.name)} " in f" {rest} " and NAMELESS.sub("", _unrevised(overlap.name)):
        return True  # "maria round 2.csv"
    share = MENDED_SHARE * (2 if is_nameless or rest != words.spaced(stem) else 1)
    return overlap.equal >= 4 and differing <= max(1, overlap.shared * share)


def _unrevised(name: str) -> str:
    """A model's version is part of its name."""
    spaced = words.spaced(name)
    keeps_version = words.names_model(name)
    return " ".join(REVISED.sub(lambda mark: mark[0] if keeps_version and mark[0][0] == "v" else " ", spaced).split())
