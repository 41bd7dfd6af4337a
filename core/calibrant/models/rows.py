"""Rows, and the one view of them that annotators and judges share."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from calibrant.models.base import Setting

Cell = Any
"""Text as it was written, or any JSON value."""

Population = Literal["dataset", "logs"]


@dataclass(frozen=True, slots=True)
class Row:
    id: int
    """The store's key. Users know a row by `original_id`."""
    original_id: str
    cells: dict[str, Cell]
    population: Population = "dataset"
    arrived_at: float = 0.0


class Turn(NamedTuple):
    role: str
    content: str


class Shown(NamedTuple):
    """One input or output, ready to be read."""

    name: str
    form: Literal["text", "json", "chat"]
    text: str
    turns: tuple[Turn, ...] = ()


class RowView(NamedTuple):
    inputs: list[Shown]
    outputs: list[Shown]


def cell_text(cell: Cell) -> str:
    """A cell on its own terms: text as it is, nothing for null, and JSON for the rest."""
    if cell is None:
        return ""
    return cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)


def show_cell(name: str, cell: Cell) -> Shown:
    """Tells a chat from other JSON and from text, whether the cell holds the structure or, as in CSV, its source."""
    value = cell
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        try:
            value = json.loads(cell)
        except (ValueError, RecursionError):
            value = cell
    if not isinstance(value, list | dict):
        return Shown(name, "text", cell_text(cell))
    messages = value["messages"] if isinstance(value, dict) and list(value) == ["messages"] else value
    if isinstance(messages, list) and messages and all(_is_message(message) for message in messages):
        return _show_chat(name, tuple(_turn(message) for message in messages))
    return Shown(name, "json", json.dumps(value, ensure_ascii=False, indent=2))


def _is_message(message: object) -> bool:
    return isinstance(message, dict) and "role" in message and ("content" in message or "tool_calls" in message)


def _turn(message: dict[str, Any]) -> Turn:
    content = message.get("content")
    parts = list(content) if isinstance(content, list) else [content]
    texts = [part["text"] if isinstance(part, dict) and "text" in part else part for part in parts]
    if message.get("tool_calls"):
        texts.append({"tool_calls": message["tool_calls"]})
    return Turn(cell_text(message["role"]), "\n".join(filter(None, map(cell_text, texts))))


def _show_chat(name: str, turns: tuple[Turn, ...]) -> Shown:
    return Shown(name, "chat", "\n\n".join(f"[{turn.role}]\n{turn.content}" for turn in turns), turns)


def show_row(
    cells: Mapping[str, Cell], inputs: tuple[str, ...], outputs: tuple[str, ...], split_chats: tuple[str, ...] = ()
) -> RowView:
    view = RowView([show_cell(name, cells.get(name)) for name in inputs], [])
    for name in outputs:
        shown = show_cell(name, cells.get(name))
        if name in split_chats:
            last = max((i for i, turn in enumerate(shown.turns) if turn.role == "assistant"), default=None)
            context = shown.turns[:last]
            reply = shown.turns[last].content if last is not None else "" if shown.turns else shown.text
            view.inputs.append(_show_chat(f"{name} (context)", context))
            shown = Shown(f"{name} (last reply)", "text", reply)
        view.outputs.append(shown)
    return view


class Layout(Setting):
    """What each column of the data set is for. Columns that are neither inputs nor outputs are metadata."""

    key = "layout"

    columns: tuple[str, ...] = ()
    """Every stored column, in file order. The id is not among them."""
    id_column: str | None = None
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    split_chats: tuple[str, ...] = ()
    """Outputs that hold a chat of which only the last reply is judged; the turns before it become an input."""
    group_column: str | None = None

    def view(self, cells: Mapping[str, Cell]) -> RowView:
        return show_row(cells, self.inputs, self.outputs, self.split_chats)
