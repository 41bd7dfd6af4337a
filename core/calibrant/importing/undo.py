"""Lists imports, and takes one back without touching what was done since."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from calibrant.errors import InputError
from calibrant.models import Layout, Rating
from calibrant.models.imports import ImportRecord
from calibrant.names import counted, listed, quote
from calibrant.projects.columns import columns_with_roles
from calibrant.projects.removal import remove_rows
from calibrant.projects.stale_views import remove_stale_views
from calibrant.store import Project
from calibrant.store.database import Turns, batches
from calibrant.store.deleting import deleting
from calibrant.store.ratings import slot_of
from calibrant.store.staging import BATCH, Stage


@dataclass
class Undone:
    number: int
    file: str
    rows: int = 0
    ratings: int = 0
    notes: int = 0
    restored: int = 0
    """Earlier ratings that count again."""
    kept_rows: int = 0
    """Those of its rows that have later work on them."""
    strays: int = 0
    """Restored ratings that hold an answer which their task has since lost."""

    def summary(self) -> str:
        counts = {"row": self.rows, "rating": self.ratings, "note": self.notes}
        went = [counted(count, noun) for noun, count in counts.items() if count]
        said = [f"Took back import {self.number}, {quote(self.file)}: removed {' and '.join(went) or 'nothing'}."]
        if self.restored:
            said.append(f"Restored, as before the import: {counted(self.restored, 'rating')}.")
        if self.strays:
            said.append(f"Of those, {self.strays:,} hold an answer that their task no longer has. Label them again.")
        if self.kept_rows:
            said.append(f"Kept, for the later work on them: {counted(self.kept_rows, 'row')}.")
        return "\n".join(said)


def list_imports(project: Project) -> list[dict[str, Any]]:
    """Oldest first. The counts are those of the import when it was made."""
    names = {one.rater: one.name for one in project.annotators.all()} | {j.rater: j.id for j in project.judges.all()}
    return [
        record.model_dump(include={"number", "file", "rows", "ratings", "replaced", "notes"})
        | {
            "raters": [names[rater] for rater in record.raters if rater in names],
            "at": datetime.fromtimestamp(record.at, UTC).isoformat(timespec="seconds"),
            "undone": record.undone,
        }
        for record in project.imports.all()
    ]


def holdings(entry: dict[str, Any]) -> str:
    """What an entry of `list_imports` brought, in words."""
    by = f" by {listed(entry['raters'], 3)}" * bool(entry["raters"])
    replacing = f", replacing {entry['replaced']:,}" * bool(entry["replaced"])
    parts = {"rows": counted(entry["rows"], "row"), "ratings": f"{counted(entry['ratings'], 'rating')}{by}{replacing}"}
    parts["notes"] = f"{counted(entry['notes'], 'note')}{by}"
    return " and ".join(words for key, words in parts.items() if entry[key]) or (f"rows read{by}" if by else "nothing")


def undo_import(project: Project, number: int) -> Undone:
    """Its ratings stop counting all at once. They, and its rows, are then removed in short turns.

    To do it again completes an attempt that was cut short, and removes rows whose later work has gone since.
    """
    record = project.imports.get(number)
    undone = project.staging.run(lambda stage: _retire(project, record, stage))
    with project.staging.alone():
        undone.notes = project.notes.remove_import(number)
        turns = Turns(project.db, foreign_keys=False, unseen=False)
        for batch in batches(project.imports.rating_keys(number), BATCH):
            with turns.next():
                project.erasure.remove_ratings(batch)
        for start in range(0, len(record.row_keys), BATCH):
            with turns.next():
                keys = record.row_keys[start : start + BATCH]
                present = _own_rows(project, record, keys)
                kept = present & project.erasure.worked_on(keys)
                remove_rows(project, present - kept)
            undone.rows, undone.kept_rows = undone.rows + len(present - kept), undone.kept_rows + len(kept)
        _remove_what_it_made(project, record, rows_went=not undone.kept_rows)
    remove_stale_views(project)
    if record.undone and not (undone.rows or undone.ratings or undone.notes):
        raise InputError(f"Import {number}, {quote(record.file)}, was taken back before.")
    return undone


def _own_rows(project: Project, record: ImportRecord, keys: range) -> set[int]:
    if record.variant is None:
        return project.rows.among(keys)
    column, name = record.variant
    return {row.id for row in project.rows.get(keys) if row.population == "dataset" and row.cells.get(column) == name}


def _retire(project: Project, record: ImportRecord, stage: Stage) -> Undone:
    undone = Undone(record.number, record.file)
    with project.db.read():
        moment, tasks = project.imports.moment(), {task.id: task for task in project.tasks.all()}
        own, again, slots = [], [], set()
        for revisions in _revisions(project, record):
            undone.ratings += any(rating.import_number == record.number for rating in revisions)
            if not (
                live := [
                    r.id or 0 for r in revisions if r.import_number == record.number and (r.current or r.current_blind)
                ]
            ):
                continue
            own += live
            slots.add(slot_of(revisions[0]))
            standing = _standing([rating for rating in revisions if rating.import_number != record.number])
            again += [replace(rating, key=None) for rating in standing]
            if standing and not (latest := standing[-1]).current and latest.value is not None:
                kind: Any = tasks[latest.task].kind
                undone.restored += 1
                undone.strays += bool(kind.strays(kind.decode(latest.value)))

    def is_outdated() -> bool:
        late = project.ratings.history(after=moment.rating)
        return project.imports.edited_since(moment) or any(slot_of(rating) in slots for rating in late)

    stage.begin(lambda: None, 0, len(again))
    stage.retire(own, {(task, role) for _, task, role, _, _ in slots})
    stage.add_ratings(again)
    with stage.revealing(is_outdated):
        project.imports.save(project.imports.get(record.number).replace(undone=True))
    return undone


def _revisions(project: Project, record: ImportRecord) -> Iterator[list[Rating]]:
    """The history of each of its raters' slots, on the rows that the import rated."""
    for keys in batches(project.imports.rated_rows(record.number), BATCH):
        by_slot = defaultdict(list)
        for rating in project.ratings.revisions_by(record.raters, keys):
            by_slot[slot_of(rating)].append(rating)
        yield from (sorted(revisions, key=lambda rating: rating.id or 0) for revisions in by_slot.values())


def _standing(others: list[Rating]) -> list[Rating]:
    """The blind revision and the latest one, which are given again, as they would stand without the import."""
    counting = [rating for rating in others if rating.error is None] or others
    blind = [rating for rating in counting if rating.blind][-1:]
    return blind + [rating for rating in counting[-1:] if not rating.blind]


def _remove_what_it_made(project: Project, record: ImportRecord, rows_went: bool) -> None:
    """Its people, judges, tasks, failure modes and columns, as far as nothing else has come to use them."""
    with project.db.read():
        moment, rating = project.imports.moment(), project.imports.raters_with_ratings()
    with deleting(project.db):
        rating |= {late.rater for late in project.ratings.history(after=moment.rating)}
        idle = set(record.new_raters) - rating - project.browsers.people() - project.notes.authors()
        for mode in (mode for mode in project.failure_modes.all() if mode.id in record.new_modes):
            if not (mode.task or mode.id in project.failure_modes.in_use()):
                project.failure_modes.delete(mode)
        for person in (person for person in project.annotators.all() if person.rater in idle):
            project.annotators.delete(person)
        for judge in (judge for judge in project.judges.all() if not judge.version.spec.runnable):
            versions = {version.id: version for version in project.judges.versions(judge.id)}
            if judge.rater in idle and not any(version.spec.runnable for version in versions.values()):
                project.judges.delete(judge)
            elif (before := versions.get(record.versions_before.get(judge.rater, 0))) and before.id != judge.version.id:
                now = judge.version.answers_under
                added = [task for task in judge.version.tasks if now[task.id] != before.answers_under.get(task.id)]
                if not any(project.frames.has_answers(task, judge.version) for task in added):
                    project.judges.use(before)
        asked = {task for judge in project.judges.all() for task in judge.version.answers_under}
        for task in (task for task in project.tasks.all() if task.id in record.new_tasks):
            if not (task.id in asked or task.guidelines or project.tallies.any_rating(task)):
                project.tasks.delete(task)
        if record.rows and rows_went:
            project.settings.save(_layout_without(project, record))


def _layout_without(project: Project, record: ImportRecord) -> Layout:
    layout = project.layout
    if not project.rows.count():
        keeps_roles = not record.gave_roles or project.rows.count("logs")
        return layout.replace(columns=(), id_column=None, variant_column=None) if keeps_roles else Layout()
    if project.rows.count() > project.rows.count_up_to(record.first_row):  # later rows may fill its columns
        return layout
    spare = set(record.new_columns).difference(columns_with_roles(layout))
    variant = None if layout.variant_column in spare else layout.variant_column
    return layout.replace(columns=tuple(name for name in layout.columns if name not in spare), variant_column=variant)
