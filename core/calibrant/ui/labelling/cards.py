"""What the labelling screen is told: a row's inputs and outputs. `own_work` adds the annotator's own answers.

Nothing else is ever sent, so that no metadata and nobody else's answer can be read from the browser.
"""

from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt

from calibrant.models import Layout, Row, Shown
from calibrant.models.content import Part, parts_text
from calibrant.store import Project
from calibrant.store.database import batches

Json = dict[str, Any]

CHARACTERS_AT_ONCE = 200_000
"""Rows are sent until a reply passes this size, so that long ones do not delay the acknowledgement of labels."""
LONGEST_FORMATTED = 50_000
"""A longer text stays plain: Markdown takes about a millisecond for each hundred words."""

# With no HTML, images or links, the output holds only the parser's own tags, and fetches nothing.
_markdown = MarkdownIt("js-default", {"breaks": True}).disable(["image", "link", "autolink", "reference"])


def cards(project: Project, keys: Sequence[int], formatted: bool) -> dict[int, Json]:
    """The first of these rows, as many as fit one reply."""
    layout, size = project.layout, 0
    made: dict[int, Json] = {}
    for row in (row for batch in batches(keys, 20) for row in project.rows.get(batch)):
        inputs, outputs = layout.view(row.cells)
        made[row.id] = {
            "inputs": [_cell(shown, formatted) for shown in inputs],
            "outputs": [_cell(shown, formatted) for shown in outputs],
        }
        size += sum(len(part.text) for shown in inputs + outputs for part in shown.parts)
        if size > CHARACTERS_AT_ONCE / (10 if formatted else 1):
            break
    return made


def _cell(shown: Shown, formatted: bool) -> Json:
    if not shown.turns:
        return {"name": shown.name, "parts": _parts(shown.parts, formatted)}
    turns = [{"role": turn.role, "label": turn.label, "parts": _parts(turn.parts, formatted)} for turn in shown.turns]
    return {"name": shown.name, "turns": turns}


def _parts(parts: Sequence[Part], formatted: bool) -> list[Json]:
    return [
        {"form": part.form, "label": part.label, "html": _markdown.render(part.text)}
        if formatted and part.form == "text" and len(part.text) <= LONGEST_FORMATTED
        else part._asdict()
        for part in parts
    ]


def excerpt(layout: Layout, row: Row) -> str:
    """A chat is known by what the user says first. Its system prompt is the same in every row."""
    inputs, outputs = layout.view(row.cells)
    texts = (
        next((parts_text(turn.parts) for turn in shown.turns if turn.role == "user"), shown.text)
        for shown in inputs + outputs
    )
    return " · ".join(" ".join(text[:120].split()) for text in texts if text)[:240]
