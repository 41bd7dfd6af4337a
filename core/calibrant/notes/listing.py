"""Finding notes, and giving them out for display."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from calibrant.annotation.onlookers import Looking
from calibrant.errors import NotFoundError
from calibrant.models.notes import Note
from calibrant.names import fold, quote
from calibrant.store import Project
from calibrant.store.database import batches


def record_seen(project: Project, looking: Looking, notes: Collection[Note]) -> None:
    """For whatever shows notes, before it does. Someone else's note ends blindness on its row, for every task."""
    if notes:
        rater = looking()
        project.notes.expose(rater, {note.row for note in notes if note.rater != rater})


def records(project: Project, notes: Sequence[Note]) -> list[dict[str, Any]]:
    """In the words of a file of notes, so that they can be imported elsewhere."""
    people = {person.rater: person.name for person in project.annotators.all()}
    modes: dict[int | None, str] = {mode.id: mode.name for mode in project.failure_modes.all()}
    keys = batches({note.row for note in notes}, 500)
    ids = {row.id: row.original_id for batch in keys for row in project.rows.get(batch)}
    return [
        {
            "key": note.key,
            "original_id": ids[note.row],
            "cell": note.cell,
            "turn": None if note.turn is None else note.turn + 1,
            "note": note.text,
            "annotator": people[note.rater],
            "failure_mode": modes.get(note.mode),
        }
        for note in notes
        if note.row in ids and note.rater in people
    ]


def matching(listed: Iterable[dict[str, Any]], search: str) -> list[dict[str, Any]]:
    """The records in which each word stands in the note or its author's name, or is the row's id."""
    words = fold(search).split()

    def matches(record: dict[str, Any]) -> bool:
        text = fold(f"{record['note']} {record['annotator']}")
        return all(word in text or word == fold(record["original_id"]) for word in words)

    return [record for record in listed if not words or matches(record)]


def list_notes(project: Project, search: str = "", mode: str | None = None) -> list[dict[str, Any]]:
    with project.db.read():
        wanted = None if mode is None else project.failure_modes.get(mode).id
        notes = [note for note in project.notes.all() if wanted in (None, note.mode)]
        return matching(records(project, notes), search)


def to_sort(project: Project) -> tuple[dict[str, Note], list[dict[str, Any]]]:
    """All notes by their keys, and as records. Unsorted ones come first."""
    with project.db.read():
        notes = sorted(project.notes.all(), key=lambda note: note.mode is not None)
        return {note.key: note for note in notes}, records(project, notes)


def notes_with(project: Project, keys: Iterable[str]) -> list[Note]:
    known, wanted = {note.key: note for note in project.notes.all()}, list(keys)
    if missing := [key for key in wanted if key not in known]:
        raise NotFoundError(f"There is no note {quote(missing[0])}. It may have been removed; list the notes again.")
    return [known[key] for key in wanted]
