"""First guesses at what a table's columns are for. The user sees each of them before anything is saved."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from calibrant.exchange.importing.by_name import find_id_column
from calibrant.exchange.importing.rows import id_text
from calibrant.files import Table
from calibrant.files.table import is_empty
from calibrant.models import Cell, Layout, cell_text
from calibrant.models.rows import show_cell
from calibrant.names import find_name, fold
from calibrant.tasks import Choice, Kind, MultiLabel, Scale, Task, Text
from calibrant.tasks.multilabel import UNSELECTED, selected_items
from calibrant.tasks.scale import NUMBER

SAMPLE = 500
MOST_OUTCOMES = 20
PROSE = 25
"""The mean length, in characters, from which a column is something to read."""

OUTPUT = r"answer|response|output|summary|completion|reply|generation|prediction|translation"
INPUT = r"question|prompt|input|query|context|instruction|article|document|post|title"
LABEL = r"label|rating|score|verdict|grade|annotation|judge?ment|winner|correct$|correctness"
ANNOTATOR = r"annotator|rater|labell?er|reviewer|worker"
REMARK = r"reason(ing)?|comment|explanation|rationale|note|feedback"
PAIR = re.compile(r"[ _][abAB12]$")
METADATA = r"u?u?id|model|topic|category|source|split|lang(uage)?|date|time(stamp)?|version|type|domain|url|column"


@dataclass(frozen=True)
class Guess:
    id_column: str | None
    annotator_column: str | None
    inputs: list[str]
    outputs: list[str]
    labels: list[str]
    chats: list[str]


def guess_columns(table: Table, layout: Layout, tasks: Sequence[Task], adds_rows: bool = True) -> Guess:
    samples = {name: _sample(cells) for name, cells in table.columns.items()}
    id_column = find_id_column(table, layout, adds_rows) or _id_like(table, layout, adds_rows)
    annotator = next((name for name in samples if _named(name, ANNOTATOR, only=True)), None)
    free = [name for name in samples if name not in (id_column, annotator) and samples[name]]

    labels = [name for name in free if _is_label(name, samples[name], tasks)]
    if layout.outputs:
        inputs, outputs = ([c for name in role if (c := table.find(name))] for role in (layout.inputs, layout.outputs))
    else:
        inputs, outputs = _shown([name for name in free if name not in labels], samples)
    labels = [name for name in labels if name not in inputs + outputs]
    if not labels and not (layout.columns and adds_rows):
        after = free[free.index(outputs[-1]) + 1 :] if outputs and outputs[-1] in free else free
        labels = [name for name in after if name not in inputs and _has_few_values(name, samples[name])][-1:]
    chats = [name for name in free if show_cell(name, samples[name][0]).form == "chat"]
    return Guess(id_column, annotator, inputs, outputs, labels, chats)


def task_name_for(column: str, table: Table, tasks: Sequence[Task]) -> str:
    """Columns such as "Rating 1" and "Rating 2" are two people's answers to the task "Rating"."""
    names = [task.name for task in tasks]
    stem = "label" if _named(_stem(column), ANNOTATOR, only=True) else _stem(column)
    return find_name(column, names) or find_name(stem, names) or (stem if siblings(column, table) else column)


def annotator_name_for(column: str, table: Table) -> str:
    return column if siblings(column, table) else table.stem


def siblings(column: str, table: Table) -> list[str]:
    """The other columns that differ from this one only in their number."""
    stem = fold(_stem(column))
    return [
        other for other in table.columns if other != column and _stem(other) != other and fold(_stem(other)) == stem
    ]


def propose_kind(cells: Iterable[Cell]) -> Kind:
    """The task that these labels look like answers to."""
    counts = Counter(id_text(cell) for cell in cells if not is_empty(cell))
    numbers = {text: float(text.replace(",", ".")) for text in counts if NUMBER.fullmatch(text)}
    values = {number for number in numbers.values() if math.isfinite(number)}
    if values and values <= {0, 1}:
        return Choice.of(["0", "1"])
    if values and sum(counts[text] for text in numbers) >= 0.8 * counts.total():
        return _scale(values, counts.total())
    if any(text.startswith("[") or ";" in text or "|" in text for text in counts) and (slots := _slots(counts)):
        return MultiLabel.of(slots)
    if outcomes := _outcomes(text for text, _ in counts.most_common()):
        return Choice.of(sorted(outcomes, key=fold) + ["other"] * (len(outcomes) == 1 and fold(outcomes[0]) != "other"))
    return Text()


def _scale(values: set[float], labels: int) -> Scale:
    """Labels need not reach the ends of their scale, least of all a few, so the usual ends are preferred."""
    low, high = math.floor(min(values)), math.ceil(max(values))
    if low >= 0 and high <= 100:
        low = min(low, 1) if high <= 10 else 0
        if labels < 100 or high > 10:
            high = next(end for end in (1, 3, 5, 7, 10, 20, 100) if end >= high)
    return Scale(min=low, max=max(high, low + 1), step=1 if all(value.is_integer() for value in values) else None)


def _outcomes(texts: Iterable[str]) -> list[str]:
    """The first spelling of each, or none where they are too many or too long to be outcomes."""
    outcomes: dict[str, str] = {}
    for text in texts:
        outcomes.setdefault(fold(text), text)
        if len(outcomes) > MOST_OUTCOMES or len(text) > 60 or "\n" in text:
            return []
    return list(outcomes.values()) if outcomes.keys() != {"other"} else []


def _slots(texts: Iterable[str]) -> list[str]:
    """In the order of the vectors' slots, where the cells are vectors."""
    places: dict[str, float] = {}
    for text in texts:
        try:
            items: Any = selected_items(text)
        except ValueError:
            continue
        names = [cell_text(item).strip() for item in items] if isinstance(items, list | dict) else []
        is_vector = isinstance(items, dict) or fold(UNSELECTED) in map(fold, names)
        for place, name in enumerate(names):
            if fold(name) not in ("", "true", fold(UNSELECTED)):
                places[name] = place if is_vector else places.get(name, math.inf)
    return _outcomes(sorted(places, key=lambda name: (places[name], fold(name))))


def _sample(cells: list[Cell]) -> list[str]:
    filled = [cell for cell in cells if not is_empty(cell)]
    return [cell_text(cell) for cell in filled[:: len(filled) // SAMPLE + 1]]


def _named(column: str, words: str, only: bool = False) -> bool:
    spaced = fold(re.sub(r"(?<=[a-z])(?=[A-Z\d])|_", " ", column))
    return bool(re.fullmatch(rf"({words})( (id|name))?", spaced) if only else re.search(rf"\b({words})s?\b", spaced))


def _stem(column: str) -> str:
    return column.rstrip("0123456789").rstrip(" _#-") or column


def _id_like(table: Table, layout: Layout, adds_rows: bool) -> str | None:
    for name, cells in table.columns.items():
        if _named(name, "u?u?id") and not _named(name, ANNOTATOR) and name not in layout.columns:
            ids = set(map(id_text, cells))
            if not adds_rows or (len(ids) == len(cells) and "" not in ids and not layout.columns):
                return name
    return None


def _length(sample: list[str]) -> float:
    return statistics.fmean(map(len, sample))


def _is_label(name: str, sample: list[str], tasks: Sequence[Task]) -> bool:
    if any(find_name(spelling, [task.name for task in tasks]) for spelling in (name, _stem(name))):
        return True
    return (
        _named(name, f"{LABEL}|{ANNOTATOR}") and not _named(name, REMARK) and not isinstance(propose_kind(sample), Text)
    )


def _has_few_values(name: str, sample: list[str]) -> bool:
    kind = propose_kind(sample)
    repeats = len(set(map(fold, sample))) < len(sample) or isinstance(kind, MultiLabel)
    few = not isinstance(kind, Text) and (isinstance(kind, MultiLabel) or len(set(sample)) <= MOST_OUTCOMES)
    return repeats and few and not _named(name, METADATA)


def _shown(free: list[str], samples: dict[str, list[str]]) -> tuple[list[str], list[str]]:
    """Inputs and outputs. Remarks are neither, since they would give a label away."""
    plain = [name for name in free if not _named(name, REMARK) and not _named(name, "u?u?id|url|time(stamp)?")]
    readable = [name for name in plain if _length(samples[name]) >= PROSE or _named(name, f"{INPUT}|{OUTPUT}")]
    readable = [name for name in readable if not NUMBER.fullmatch(samples[name][0]) or _named(name, OUTPUT, only=True)]
    readable = readable or sorted(plain or free, key=lambda name: _length(samples[name]))[-1:]
    references = r"reference|expected|correct|gold|truth"
    named = [name for name in readable if _named(name, OUTPUT) and not _named(name, references)]
    last = (named or [name for name in readable if not _named(name, INPUT)] or readable)[-1:]
    outputs = [name for name in readable if last and PAIR.sub("", name) == PAIR.sub("", last[0])]
    return [name for name in readable if name not in outputs], outputs
