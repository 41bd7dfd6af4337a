"""The exchange between the labelling screen and its desk.

Each request says all that the screen has and wants, so either side may lose any message, or restart.
"""

import zlib
from dataclasses import asdict
from typing import Any

from pydantic import Field

from calibrant.annotation.entries import LONGEST_TEXT, Key, read_entries
from calibrant.annotation.labels import HistoryKind, own_rows, own_work
from calibrant.annotation.session import LabellingSession
from calibrant.errors import ConnectionLost, StoreError
from calibrant.models import Frozen
from calibrant.ui.kinds import question
from calibrant.ui.labelling.cards import Json, cards, excerpt

HISTORY_PAGE = 30


class HistoryPage(Frozen):
    kind: HistoryKind
    page: int = Field(ge=0, le=10**6)


class Request(Frozen):
    id: str = ""
    entries: list[dict[str, Any]] = Field(default_factory=list, max_length=500)
    """Read one by one, so that a damaged entry cannot block those behind it."""
    on_screen: Key | None = None
    want: list[Key] = Field(default_factory=list, max_length=100)
    have: list[Key] = Field(default_factory=list)
    edition: str = ""
    """Of the cards in `have`, which are worthless once the columns or the view have changed."""
    formatted: bool = False
    history: HistoryPage | None = None
    return_skipped: bool = False


def respond(desk: LabellingSession, request: Request) -> Json:
    try:
        entries, refusals = read_entries(request.entries)
        refusals |= desk.record(entries).refusals
        if request.return_skipped:
            desk.return_skipped()
        desk.deal(request.on_screen)
    except ConnectionLost:
        raise  # its words name the database, so the screen has its own
    except StoreError as error:
        return {"reply_to": request.id, "problem": str(error)}
    receipt = {"reply_to": request.id, "received": [sent.get("key") for sent in request.entries], "refusals": refusals}
    with desk.project.db.read():
        return receipt | _describe(desk, request, {entry.row for entry in entries})


def _describe(desk: LabellingSession, request: Request, changed: set[int]) -> Json:
    project, person, queue = desk.project, desk.person, list(desk.hand.draws)
    history = _history(desk, request.history) if request.history else None
    recent = [] if request.id else own_rows(project, person, "labelled" if desk.tasks else "read", 0, HISTORY_PAGE)
    shown = list(dict.fromkeys([*filter(None, [request.on_screen]), *request.want, *queue]))
    work = own_work(project, person, {*shown, *changed, *(history["rows"] if history else ())})

    # The same in every process, so that a restart does not redraw the row that is being read.
    edition = f"{request.formatted} {zlib.crc32(project.layout.model_dump_json().encode())}"
    have = set(request.have) if request.edition == edition else set()
    return {
        "questions": [question(task) for task in desk.tasks],
        "guidelines": project.about.annotation_prompt,
        "longest_text": LONGEST_TEXT,
        "queue": queue,
        "spare": list(desk.hand.spare),
        "requested": desk.hand.requested,
        "requested_elsewhere": desk.hand.requested_elsewhere,
        "edition": edition,
        "cards": cards(project, [row for row in shown if row in work and row not in have], request.formatted),
        "work": work,
        "progress": asdict(desk.progress),
        "recent": recent,
        "history": history,
    }


def _history(desk: LabellingSession, asked: HistoryPage) -> Json:
    keys = own_rows(desk.project, desk.person, asked.kind, asked.page * HISTORY_PAGE, HISTORY_PAGE + 1)
    layout, rows = desk.project.layout, desk.project.rows.get(keys[:HISTORY_PAGE])
    return {
        **asked.model_dump(),
        "rows": [row.id for row in rows],
        "excerpts": [excerpt(layout, row) for row in rows],
        "more": len(keys) > HISTORY_PAGE,
    }
