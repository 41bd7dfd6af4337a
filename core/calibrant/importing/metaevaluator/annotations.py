"""People's labels, from the files that MetaEvaluator exports and those that it saves as they go."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from calibrant.importing.metaevaluator.result_files import ResultFile, left_out
from calibrant.models import Rating
from calibrant.projects.states import AnnotationsState, inside, read_state
from calibrant.store import Project

NAMELESS = "user_"
"""The id that MetaEvaluator gives to every name that has no ASCII letter or digit."""


@dataclass(frozen=True)
class _Source:
    path: Path
    saved_at: float
    annotator: str | None = None
    run: str | None = None


def read_annotations(project: Project, folder: Path, notes: list[str]) -> None:
    """The same label in several files is one label. Where a person changed theirs, both are kept, in order of time."""
    keys = project.rows.keys()
    labels = [label for source in _sources(project, folder, notes) for label in _labels(project, source, keys)]
    labels.sort(key=lambda label: label.created_at or 0)
    project.ratings.add(_changes(labels))


def _sources(project: Project, folder: Path, notes: list[str]) -> Iterator[_Source]:
    for path in sorted(folder.glob("annotations/*_metadata.json")):
        state = read_state(inside(folder, "annotations", path.name), AnnotationsState)
        notes += left_out(state.data_file, state.task_schemas, project.tasks.all())
        if state.total_count:
            data = inside(folder, "annotations", state.data_file)
            yield _Source(data, state.timestamp_local.timestamp(), state.annotator_id, state.run_id)
    for path in sorted(folder.glob("annotations/autosave_*_data.parquet")):
        yield _Source(inside(folder, "annotations", path.name), path.stat().st_mtime)


def _labels(project: Project, source: _Source, keys: dict[str, int]) -> Iterator[Rating]:
    file = ResultFile(source.path, project.tasks.all(), keys)
    name = source.annotator or file.text(0, "annotator_id") or NAMELESS
    if name == NAMELESS:
        name = source.path.stem.partition(f"_{NAMELESS}_")[2].removesuffix("_data") or name
    rater = project.annotators.ensure(name).rater
    for index, key in file.rows():
        at = file.time(index, "annotation_timestamp") or source.saved_at
        run, comment = source.run or file.text(index, "run_id"), file.text(index, "reason")
        for task in file.tasks:
            try:
                value = file.value(index, task)
            except ValueError as error:
                file.fault(index, task.name, str(error))
                continue
            if value is not None:
                yield Rating(
                    key, task.id, rater, value, reason=comment, draw="imported", imported=True, run=run, created_at=at
                )


def _changes(labels: list[Rating]) -> Iterator[Rating]:
    latest: dict[tuple[int, int, int], str | None] = {}
    for label in labels:
        if latest.get(slot := (label.rater, label.row, label.task)) != label.value:
            latest[slot] = label.value
            yield label
