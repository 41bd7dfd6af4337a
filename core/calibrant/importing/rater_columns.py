"""Tables with a column for each rater: "Alice" and "Bob", "Rating 1" and "Rating 2", or "verdict (gpt-4o)"."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from calibrant.files import Table
from calibrant.importing import words
from calibrant.importing.cells import SAMPLE, id_text, marks_missing, sample
from calibrant.importing.proposals import MOST_OUTCOMES, possible_answers, propose_kind
from calibrant.importing.request import ExternalJudge, Person
from calibrant.libraries import importing
from calibrant.names import find_name, fold, loosely
from calibrant.tasks import Choice, Task
from calibrant.tasks.scale import NUMBER

UNNAMED_TASK = "label"
SEPARATOR = r"[\s_:./()\[\]-]+"
MOST_COMPARED = 300
ANY_ANSWER = {"yes", "no", "true", "false", "pass", "fail", "good", "bad"}
"""Outcomes that do not tell one task from another."""
RATERS_KAPPA = 0.4
"""Two people's answers to one question mostly agree this well, and the answers to two questions seldom do."""


class RaterColumn(NamedTuple):
    tasks: tuple[str, ...]
    """The task that it answers, stored or new. Several where its values fit several stored ones."""
    rater: Person | ExternalJudge


def find_rater_columns(
    table: Table, free: Iterable[str], tasks: Sequence[Task], sure: bool = False
) -> dict[str, RaterColumn]:
    """`free` holds the columns that have no other role. `sure` asks for more evidence."""
    names = [task.name for task in tasks]
    samples = {
        column: cells
        for column in free
        if not find_name(column, names) and not words.has_word(column, words.REMARK)
        if (cells := [cell for cell in sample(table.columns[column]) if not marks_missing(cell)])
    }
    numbered = _numbered(samples, tasks)
    found = dict(numbered)
    for column, cells in samples.items():
        if column not in found and (own := _of_stored_task(column, cells, tasks)):
            found[column] = own
    # Numbers fit a scale by chance, so a column of them needs company, or a name that is written as one.
    plain = [column for column, own in found.items() if own.rater == Person(column) and _are_numbers(samples[column])]
    for column in plain if sure or len(plain) == 1 else ():
        if not (column.istitle() or words.has_word(column, words.PERSON) or words.unnumbered(column) != column):
            del found[column]
    found |= _of_new_tasks({column: cells for column, cells in samples.items() if column not in found})
    doubtful = _maybe_criteria(table, {column: own for column, own in found.items() if column not in numbered}, samples)
    return {column: found[column] for column in samples if column in found and column not in doubtful}


def _maybe_criteria(table: Table, found: Mapping[str, RaterColumn], samples: Mapping[str, list[str]]) -> set[str]:
    """Columns such as "on_brand" and "apology" hold the same answers too. As raters, they would seem to agree.

    So a task's columns must show whose they are: by half of their names, by agreeing, or by that task's own outcomes.
    """
    by_task = defaultdict(list)
    for column, own in found.items():
        by_task[own.tasks].append(column)

    def are_raters(tasks: tuple[str, ...], columns: list[str]) -> bool:
        values = [fold(cell) for column in columns for cell in samples[column]]
        if tasks != (UNNAMED_TASK,) and not (
            _are_numbers(values) or sum(v in ANY_ANSWER for v in values) * 2 > len(values)
        ):
            return True
        named = sum(found[c].rater != Person(c) or words.names_person(c) for c in columns)
        kappas = [_kappa(table, *pair) for pair in pairwise(columns)]
        return named * 2 >= len(columns) or (bool(kappas) and sum(kappas) >= RATERS_KAPPA * len(kappas))

    return {column for tasks, columns in by_task.items() if not are_raters(tasks, columns) for column in columns}


def _kappa(table: Table, *columns: str) -> float:
    """Cohen's, or 0 where too few lines have both."""
    lines = zip(*(table.columns[column][: 4 * SAMPLE] for column in columns), strict=True)
    pairs = [pair for line in lines if all(pair := [fold(id_text(cell)) for cell in line])]
    if len(pairs) < 10:
        return 0
    with importing:  # scipy, which commands that only open a project should not wait for
        from calibrant.metrics import Pairs, Undefined, form_of
        from calibrant.metrics.choice import cohens_kappa
        from calibrant.metrics.weights import Weights
    # Outcomes are named by number, as a cell may hold what no outcome's name can.
    values, codes = np.unique(np.array(pairs, dtype=object), return_inverse=True)
    kind = Choice.of([str(code) for code in range(len(values) + 1)])
    stored = pl.Series([str(outcome.id) for outcome in kind.outcomes])
    first, second = (stored[side] for side in codes.reshape(-1, 2).T)
    kappa = cohens_kappa(Pairs(form_of(kind, first), (first, second), Weights.exact(np.ones(len(pairs)))))
    return 0 if isinstance(kappa, Undefined) else float(kappa[0])


def stored_task_columns(
    table: Table, free: list[str], tasks: Sequence[Task], sure: bool = False
) -> dict[str, RaterColumn]:
    """The raters' columns that answer a stored task."""
    names = {task.name for task in tasks}
    found = find_rater_columns(table, free, tasks, sure) if tasks else {}
    return {column: own for column, own in found.items() if own.tasks[0] in names}


def fitting_tasks(cells: Sequence[str], tasks: Iterable[Task]) -> list[Task]:
    """Those whose answers the cells are, typos aside. Any cell fits a text task, so those are left out."""
    return [task for task in tasks if not takes(task, "\0 anything") and _fits(task, cells)]


def rater_named(name: str) -> Person | ExternalJudge:
    return ExternalJudge(name) if words.names_model(name) else Person(name)


def _may_name_rater(name: str) -> bool:
    return words.may_name_person(name) or (words.names_model(name) and not words.has_word(name, words.METADATA))


def _numbered(samples: Mapping[str, list[str]], tasks: Sequence[Task]) -> dict[str, RaterColumn]:
    """Columns that differ only in their number, where the rest names a task, a label or an annotator."""
    groups = defaultdict(list)
    for column in samples:
        if words.unnumbered(column) != column:
            groups[fold(words.unnumbered(column))].append(column)
    found: dict[str, RaterColumn] = {}
    for columns in (columns for columns in groups.values() if len(columns) > 1):
        stem, cells = words.unnumbered(columns[0]), [cell for column in columns for cell in samples[column]]
        if stored := find_name(stem, [task.name for task in tasks]):
            answered: tuple[str, ...] = (stored,)
        elif not _look_like_labels(cells):
            continue
        elif words.is_word(stem, words.PERSON):
            answered = tuple(task.name for task in fitting_tasks(cells, tasks)) or (UNNAMED_TASK,)
        elif words.has_word(stem, f"{words.LABEL}|{words.CRITERION}") and not words.has_word(stem, words.METADATA):
            answered = (stem,)
        else:
            continue
        found |= {column: RaterColumn(answered, Person(column)) for column in columns}
    return found


def _of_stored_task(column: str, cells: list[str], tasks: Sequence[Task]) -> RaterColumn | None:
    for task, name in _splits(column):
        stored = next((other for other in tasks if loosely(other.name) == loosely(task)), None)
        if stored and _may_name_rater(name) and _fits(stored, cells):
            return RaterColumn((stored.name,), rater_named(name))
    if _may_name_rater(column) and (fitting := fitting_tasks(cells, tasks)):
        return RaterColumn(tuple(task.name for task in fitting), rater_named(column))
    return None


def _of_new_tasks(samples: Mapping[str, list[str]]) -> dict[str, RaterColumn]:
    """Two or more columns that hold the same few values, under names that do not say what is asked."""
    labelled = [column for column, cells in samples.items() if _look_like_labels(cells)][:MOST_COMPARED]
    by_task: dict[str, dict[str, str]] = defaultdict(dict)
    for column in labelled:
        for task, name in _splits(column):
            if words.has_word(task, f"{words.LABEL}|{words.CRITERION}") and _may_name_rater(name):
                by_task[task][column] = name
        if _may_name_rater(column):
            by_task[UNNAMED_TASK][column] = column
    found: dict[str, RaterColumn] = {}
    values = {column: {fold(cell) for cell in samples[column]} for column in labelled}
    for task, names in by_task.items():
        free = [column for column in names if column not in found]
        groups = ([other for other in free if _alike(values[column], values[other])] for column in free)
        if len(alike := max(groups, key=len, default=[])) > 1:
            found |= {column: RaterColumn((task,), rater_named(names[column])) for column in alike}
    return found


def _splits(column: str) -> list[tuple[str, str]]:
    """Each way to read the name as a task's and a rater's, in either order."""
    name = column.rstrip(")] ")
    cuts = [(name[: cut.start()], name[cut.end() :]) for cut in re.finditer(SEPARATOR, name[:100])]
    return [pair for first, last in cuts if first and last for pair in ((first, last), (last, first))]


def _look_like_labels(cells: list[str]) -> bool:
    kind = propose_kind(cells)
    is_rating = _are_numbers(cells) and kind.answer_schema().get("maximum", 0) <= 100
    return is_rating or 0 < len(possible_answers(kind)) <= min(MOST_OUTCOMES, max(2, len(cells) - 1))


def _alike(first: set[str], second: set[str]) -> bool:
    return len(first & second) * 2 >= len(first | second) or len(first & second) > 5


def _are_numbers(cells: list[str]) -> bool:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells) >= 0.8 * len(cells)


def _fits(task: Task, cells: Sequence[str]) -> bool:
    misfits = 0
    for cell, count in Counter(cells).items():
        misfits += 0 if len(cell) < 2000 and takes(task, cell) else count
        if misfits > 0.2 * len(cells):
            return False
    return bool(cells)


def takes(task: Task, cell: str) -> bool:
    try:
        task.parse(cell)
    except ValueError:
        return False
    return True
