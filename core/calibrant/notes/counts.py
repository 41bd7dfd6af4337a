"""How common each failure mode is, among the rows that were read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, starmap
from typing import Any

import polars as pl

from calibrant.metrics.weights import share_interval
from calibrant.models.notes import FailureMode, Note, Reading
from calibrant.names import counted, in_percent
from calibrant.store import Project

SITTING = 3600
"""Seconds. A row that someone labelled longer before or after any note of theirs was not read for failures."""


def rows_read(project: Project, notes: Sequence[Note]) -> dict[tuple[int, int], Reading]:
    """By row and person: what was marked as read, or noted, or labelled by someone who was writing notes.

    A comment on a label shows that its author was looking for failures only once it is sorted into a failure mode.
    """
    times: dict[int, list[float]] = defaultdict(list)
    for note in sorted(notes, key=lambda note: note.written_at):
        if note.import_number is None and note.written_at and (note.mode or not note.is_comment):
            times[note.rater].append(note.written_at)

    def in_sittings(rater: int) -> Iterator[Reading]:
        own = pl.DataFrame({"read_at": times[rater], "in_a_sitting": True})
        labels = project.readings.by_labelling(rater, times[rater][0] - SITTING).sort("read_at", "row", "draw")
        near = labels.join_asof(own, on="read_at", strategy="nearest", tolerance=SITTING).filter("in_a_sitting")
        return starmap(Reading, near.select(labels.columns).iter_rows())

    # Outside a sitting, a commented row is known only for its comment, however it was drawn.
    noted = (
        Reading(note.row, note.rater, "targeted" if note.is_comment else note.draw, note.written_at, note.import_number)
        for note in notes
    )
    found: dict[tuple[int, int], Reading] = {}
    for reading in (*project.readings.all(), *chain.from_iterable(map(in_sittings, times)), *noted):
        found.setdefault((reading.row, reading.rater), reading)
    return found


@dataclass(frozen=True)
class ModeCount:
    mode: FailureMode
    task: str | None
    notes: int
    rows: int
    counted: int
    """Those of its rows that are in the denominator."""
    of: int
    noun: str

    def share(self) -> tuple[float, float, float] | None:
        return share_interval(self.counted, self.of) if self.of else None

    def __str__(self) -> str:
        if not (share := self.share()):
            return "no rows read"
        value, low, high = map(in_percent, share)
        return f"{self.counted:,} of {counted(self.of, self.noun)}: {value}% ({low}–{high}%)"


@dataclass(frozen=True)
class Counts:
    modes: list[ModeCount]
    """The commonest first."""
    notes: int
    unsorted: int
    read: int
    at_random: int
    speaks_for: str

    def records(self) -> list[dict[str, Any]]:
        return [
            {
                "name": count.mode.name,
                "description": count.mode.description,
                "task": count.task,
                "notes": count.notes,
                "rows": count.rows,
                "share": dict(zip(("value", "low", "high"), count.share() or [None] * 3, strict=True))
                | {"rows": count.of, "note": self.speaks_for},
                "random_sample": self.at_random > 0,
            }
            for count in self.modes
        ]


def count_modes(project: Project) -> Counts:
    """Shares rest on the rows that were read at random, and only where there are none on all that were read."""
    with project.db.read():
        notes, modes = project.notes.all(), project.failure_modes.all()
        tasks: dict[int | None, str] = {task.id: task.name for task in project.tasks.all()}
        readings, dataset = rows_read(project, notes).values(), set(project.tallies.order()["row"].to_list())
    read = {reading.row for reading in readings}
    sample = {reading.row for reading in readings if reading.draw == "random"} & dataset  # logs are another population
    base, rows = sample or read, defaultdict(list)
    for note in notes:
        rows[note.mode].append(note.row)
    noun = "row" if base == read else "random row"
    counts = [
        ModeCount(mode, tasks.get(mode.task), len(own), len(set(own)), len(base.intersection(own)), len(base), noun)
        for mode, own in ((mode, rows[mode.id]) for mode in modes)
    ]
    counts.sort(key=lambda count: (-count.rows, -count.counted))
    words = _speaks_for(read, sample, {note.row for note in notes}, dataset)
    if unsorted := len(rows[None]):
        words += f" With {counted(unsorted, 'note')} still unsorted, the counts may be too low."
    return Counts(counts, len(notes), unsorted, len(read), len(sample), words)


def _speaks_for(read: set[int], sample: set[int], noted: set[int], dataset: set[int]) -> str:
    if not read:
        return "No row has been read yet."
    if sample and sample == dataset:
        return f"All {counted(len(sample), 'row')} were read. The 95% intervals are for further rows like these."
    if sample:
        others = len(read - sample)
        return (
            f"Shares are of the {counted(len(sample), 'row')} read in random order, with 95% intervals, and speak for "
            f"all {len(dataset):,}." + f" They leave out {counted(others, 'row')} picked in other ways." * bool(others)
        )
    rows = counted(len(read), "row")
    which = f"{rows} with notes, as no other is known to have been read" if read <= noted else f"{rows} read"
    return (
        f"Shares are of the {which}. Those were not drawn at random, so shares and 95% intervals speak only for rows "
        f"picked in the same way{f', and not for all {len(dataset):,}' * bool(dataset)}."
    )
