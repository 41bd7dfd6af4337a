"""The labelled rows that a judge may learn from. Everything that shapes a judge comes through here."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest
from typing import NamedTuple

import polars as pl

from calibrant.metrics.learning import learner_of
from calibrant.models import Population, Row
from calibrant.models.notes import FROM_NOTES, Note
from calibrant.projects.sealing import Sealing, open_groups, sealed_among
from calibrant.store import Project
from calibrant.store.database import batches
from calibrant.store.ratings import Standing
from calibrant.tasks import Answer, Task

FOLDS = 5


@dataclass(frozen=True)
class Case:
    """An open row, with the latest that people said of it."""

    row: Row
    group: int
    labels: tuple[tuple[int, str], ...]
    """Each annotator and their stored answer, newest first; or the adjudication alone."""
    answer: Answer
    """The majority, of which the newest label breaks a tie."""
    stratum: str
    comments: tuple[str, ...]
    reviewed: bool
    """Someone confirmed, corrected, adjudicated or explained it."""
    tied: bool
    labelled_at: float


def labelled_rows(project: Project, task: Task) -> set[int]:
    """The keys of the data set's rows that have a label or an adjudication, sealed or not."""
    return _labelled(project, task, "dataset")


def labelled_logs(project: Project, task: Task) -> set[int]:
    return _labelled(project, task, "logs")


def _labelled(project: Project, task: Task, population: Population) -> set[int]:
    said = partial(project.frames.labels, task, blind=False, population=population)
    return set(pl.concat([said()["row"], said(role="adjudication")["row"]]).unique().to_list())


class NewLabels(NamedTuple):
    teaching: int
    sealed: int
    """On sealed rows, which no judge learns from."""


def labels_since(project: Project, task: Task, moment: float) -> NewLabels:
    counts = project.alignments.labels_since(task, moment)
    sealed = sum(counts[key] for key in sealed_among(project, counts))
    return NewLabels(sum(counts.values()) - sealed, sealed)


def shuffled_rows(project: Project, keys: Iterable[int]) -> Iterator[Row]:
    """In a seeded random order, read as they are needed. Files are often sorted, so their head is no fair sample."""
    order = sorted(keys)
    random.Random(0).shuffle(order)
    for batch in batches(order, 500):
        yield from project.rows.get(batch)


def gather_cases(project: Project, task: Task, sealing: Sealing) -> list[Case]:
    """In the order of their hashes, so that neither ids nor the order of a file matter."""
    groups = open_groups(project, sealing, labelled_rows(project, task) | labelled_logs(project, task))
    rows = project.rows.get(groups)
    said: dict[int, list[Standing]] = defaultdict(list)
    for rating in project.ratings.standing(task.id):
        said[rating.row].append(rating)
    # A log that has blind labels only belongs to an audit, and is worth more as a check than as an example.
    rows = [row for row in rows if said[row.id] and (row.population == "dataset" or _corrected(said[row.id]))]
    notes = _notes_for(project, task, [row.id for row in rows])
    return [_case(task, row, groups[row.id], said[row.id], notes[row.id]) for row in rows]


def _notes_for(project: Project, task: Task, keys: Sequence[int]) -> dict[int, list[Note]]:
    """By row. A task that was made from a failure mode hears only of that one."""
    modes = {mode.id for mode in project.failure_modes.all() if mode.task == task.id}
    found = defaultdict(list)
    for note in project.notes.all(keys, comments=bool(modes)):
        if not modes or note.mode in modes:
            found[note.row].append(note)
    return found


def _corrected(ratings: Iterable[Standing]) -> bool:
    return any(not rating.blind or rating.role == "adjudication" for rating in ratings)


def _case(task: Task, row: Row, group: int, ratings: Sequence[Standing], notes: Sequence[Note]) -> Case:
    deciding = [rating for rating in ratings if rating.role == "adjudication"] or ratings
    labels = tuple((rating.rater, rating.value) for rating in deciding)
    answer = task.kind.merge([task.decode(value) for _, value in labels])  # type: ignore[misc]
    votes = [count for _, count in Counter(value for _, value in labels).most_common(2)]
    # A comment that argues for another answer than the row's would teach against the example that carries it.
    agreeing = [rating for rating in ratings if task.kind.span or rating.value == task.encode(answer)]
    said = [(rating.reason or "").strip() for rating in agreeing if rating.run != FROM_NOTES]
    noted = (note.placed_text for note in notes if any(rating.rater == note.rater for rating in agreeing))
    comments = tuple(filter(None, [*said, *(text for text in noted if text not in said)]))
    return Case(
        row=row,
        group=group,
        labels=labels,
        answer=answer,
        stratum=learner_of(task.kind).stratum(answer),
        comments=comments,
        reviewed=bool(comments) or _corrected(ratings),
        tied=not task.kind.span and len(votes) == 2 and votes[0] == votes[1],
        labelled_at=ratings[0].created_at,
    )


def reviewed_first(cases: Iterable[Case]) -> list[Case]:
    """Where not every case can be used, the latest corrections must be."""
    return sorted(cases, key=lambda case: -case.labelled_at if case.reviewed else 0)


def in_turn(cases: Iterable[Case]) -> list[Case]:
    """One case of each outcome, then a second of each, so that any head of the list is as balanced as can be."""
    piles: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        piles[case.stratum].append(case)
    return [case for case in chain.from_iterable(zip_longest(*piles.values())) if case is not None]


def folds(tested: Sequence[Case], known: Sequence[Case]) -> list[tuple[list[Case], list[Case]]]:
    """Pairs of (cases to test on, cases to learn from). No case is tested on what its own group taught."""
    groups = sorted({case.group for case in tested})
    held_out = [set(groups[start::FOLDS]) for start in range(min(FOLDS, len(groups)))]
    return [
        ([case for case in tested if case.group in held], [case for case in known if case.group not in held])
        for held in held_out
    ]


def label_frame(cases: Iterable[Case]) -> pl.DataFrame:
    records = [(case.row.id, rater, value) for case in cases for rater, value in case.labels]
    return pl.DataFrame(records, schema={"row": pl.Int64, "rater": pl.Int64, "value": pl.String}, orient="row")


def answer_frame(answers: Mapping[int, str | None]) -> pl.DataFrame:
    return pl.DataFrame(
        {"row": list(answers), "value": list(answers.values())}, schema={"row": pl.Int64, "value": pl.String}
    )
