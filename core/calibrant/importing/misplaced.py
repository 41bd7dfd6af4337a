"""Ratings that come with their rows' text must not land on rows with other text."""

import re
from collections import defaultdict
from collections.abc import Mapping

from calibrant.importing.cells import content, readings
from calibrant.importing.findings import Findings
from calibrant.names import counted, fold, quote
from calibrant.store import Project

COMPARED = 30
SHORT_REPLY = 12
"""Characters. A column of such texts may hold a rater's replies, and have the output's name by chance."""
BY_TEXT = "Correct the ids, or remove their column to match by text."


def check_ids_against_text(
    project: Project, findings: Findings, column: str, ids: list[str], shown: Mapping[str, str], own_ids: bool
) -> None:
    """`shown` gives the table's column for each input and output that it has. A few edited texts are no fault.

    `own_ids` is false where the rows were numbered, so that the file's ids may be equal to theirs by chance.
    """
    table, layout = findings.table, project.layout
    is_whole = len(shown) == len(layout.inputs + layout.outputs)
    holders: dict[int, set[str]] = defaultdict(set)
    for row in project.rows.scan():
        holders[hash(tuple([content(row.cells.get(name)) for name in shown]))].add(row.original_id)

    compared, unknown = 0, {}
    for index, texts in enumerate(zip(*readings(table, list(shown.values())), strict=True)):
        if not (ids[index] and any(texts[0])):
            continue
        compared += 1
        found = [holders.get(hash(text), set()) for text in texts]
        if any(ids[index] in keys for keys in found):
            continue
        # A short text that many rows share may be a rater's reply, in a column that has the output's name by chance.
        if others := next((keys for keys in found if len(keys) == 1 or (keys and (is_whole or not own_ids))), None):
            cause = f"This line has the text of the row {quote(min(others))}, and the id {quote(ids[index])}."
            findings.fault(index, column, f"{cause} {BY_TEXT}")
        else:
            unknown[index] = texts[0]

    if len(unknown) * 2 <= compared:
        return
    if own_ids:
        some = list(unknown)[:COMPARED]
        edits = sum(_is_edit(project, ids[index], dict(zip(shown, unknown[index], strict=True))) for index in some)
        if edits * 2 >= len(some):
            return
        are_replies = all(len(text) <= SHORT_REPLY for index in some for text in unknown[index])
        if are_replies and not (is_whole and layout.inputs):
            names = ", ".join(map(quote, shown.values()))
            findings.notes.append(f"On {counted(len(unknown), 'line')}, {names} is not the text of the stored row.")
            return
    for index in unknown:
        cause = f"The row {quote(ids[index])} has other text than this line, as do most."
        is_right = "remove the columns of text" if own_ids else 'name this column "original_id"'
        remedy = f"Add the file's rows first, or {is_right} if the ids are right."
        findings.fault(index, column, f"{cause} {remedy}")


def _is_edit(project: Project, key: str, texts: Mapping[str, str]) -> bool:
    """Whether the texts are the row's own but for a cut, an addition, or what saving does to marks and accents.

    Being alike is not enough, when most lines differ: another model's answers to the same questions are alike too.
    """
    row = project.rows.find(key)
    for name, text in texts.items():
        pair = [fold(cell[:300]) for cell in (text, content(row.cells.get(name) if row else None))]
        plain = [re.sub(r"[^a-z0-9]", "", cell) for cell in pair]
        if any(len(kept) * 3 < len(cell) for kept, cell in zip(plain, pair, strict=True)):  # another script
            plain = [re.sub(r"\W", "", cell) for cell in pair]
        short, long = sorted(plain, key=len)
        if not long.startswith(short) or (long and not short):
            return False
    return True
