"""What the labelling screen is told: a row's inputs and outputs, the questions, and the annotator's own answers.

Nothing else is ever sent, so that no metadata and nobody else's answer can be read from the browser.
"""

import json
from collections.abc import Collection, Sequence
from typing import Any

from markdown_it import MarkdownIt

from calibrant.annotation.labels import handouts_of, own_labels
from calibrant.models import Annotator, Layout, Row, Shown
from calibrant.store import Project
from calibrant.store.database import batches
from calibrant.tasks import Scale, Task
from calibrant.tasks.base import OutcomeKind

Json = dict[str, Any]

CHARACTERS_AT_ONCE = 200_000
"""Rows are sent until a reply passes this size, so that long ones do not delay the acknowledgement of labels."""
LONGEST_FORMATTED = 50_000
"""A longer text stays plain: Markdown takes about a millisecond for each hundred words."""
MOST_BUTTONS = 11

# With no HTML, images or links, the output holds only the parser's own tags, and fetches nothing.
_markdown = MarkdownIt("js-default", {"breaks": True}).disable(["image", "link", "autolink", "reference"])


def question(task: Task) -> Json:
    kind = task.kind
    described: Json = task.model_dump(include={"id", "name", "required", "guidelines", "guidelines_version"})
    described |= {"kind": kind.type, "takes": kind.describe(), "options": None}
    if isinstance(kind, OutcomeKind):
        described["options"] = [{"value": outcome.id, "name": outcome.name} for outcome in kind.outcomes]
    elif isinstance(kind, Scale):
        described |= kind.model_dump(include={"min", "max", "step"})
        if points := kind.points(MOST_BUTTONS):
            described["options"] = [{"value": point, "name": kind.show(point)} for point in points]
    return described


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
        size += sum(len(shown.text) for shown in inputs + outputs)
        if size > CHARACTERS_AT_ONCE / (10 if formatted else 1):
            break
    return made


def _cell(shown: Shown, formatted: bool) -> Json:
    if shown.form == "chat":
        turns = [{"role": turn.role, **_text(turn.content, formatted)} for turn in shown.turns]
        return {"name": shown.name, "form": "chat", "turns": turns}
    return {"name": shown.name, "form": shown.form, **_text(shown.text, formatted and shown.form == "text")}


def _text(text: str, formatted: bool) -> Json:
    return {"html": _markdown.render(text)} if formatted and 0 < len(text) <= LONGEST_FORMATTED else {"text": text}


def excerpt(layout: Layout, row: Row) -> str:
    inputs, outputs = layout.view(row.cells)
    texts = (shown.turns[0].content if shown.turns else shown.text for shown in inputs + outputs)
    return " · ".join(" ".join(text[:120].split()) for text in texts if text)[:240]


def own_work(project: Project, person: Annotator, keys: Collection[int]) -> dict[int, Json]:
    """What the person has done on those of the rows that are theirs."""
    labels = own_labels(project, person, keys)
    return {
        row: {
            "answers": {task: json.loads(label.value) for task, label in labels[row].items() if label.value},
            "comment": handout.comment,
            "skipped": handout.skipped,
            "flagged": handout.flagged_at is not None,
        }
        for row, handout in handouts_of(project, person, keys).items()
    }
