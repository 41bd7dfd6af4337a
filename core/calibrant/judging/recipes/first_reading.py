"""Rows as local judges without `reads_conversation` were fitted to them. Their weights mean nothing on other text."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from calibrant.judging.recipes.vectors import RowVectors, vectors_of
from calibrant.models.content import Shape, cell_text


def opening_vectors(cells: Mapping[str, Any], shape: Shape) -> RowVectors:
    """Of each cell's opening, a chat's system prompt included."""
    inputs, outputs = [[_opened(cells.get(name))[0]] for name in shape[0]], []
    for name in shape[1]:
        text, turns = _opened(cells.get(name))
        if name in shape[2]:
            last = max((i for i, (role, _) in enumerate(turns) if role == "assistant"), default=None)
            inputs.append(["\n\n".join(f"[{role}]\n{said}" for role, said in turns[:last])])
            text = turns[last][1] if last is not None else "" if turns else text
        outputs.append([text])
    return vectors_of(inputs, outputs)


def _opened(cell: Any) -> tuple[str, list[tuple[str, str]]]:
    """Its text, and if it is a chat each turn's role and text."""
    value = cell
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            value = json.loads(cell)
    if not isinstance(value, list | dict):
        return cell_text(cell), []
    messages = value["messages"] if isinstance(value, dict) and list(value) == ["messages"] else value
    turns = []
    for message in messages if isinstance(messages, list) and messages else [None]:
        if not (isinstance(message, dict) and "role" in message and message.keys() & {"content", "tool_calls"}):
            return json.dumps(value, ensure_ascii=False, indent=2), []
        parts = content if isinstance(content := message.get("content"), list) else [content]
        texts = [part["text"] if isinstance(part, dict) and "text" in part else part for part in parts]
        texts += [{"tool_calls": message["tool_calls"]}] if message.get("tool_calls") else []
        turns.append((cell_text(message["role"]), "\n".join(filter(None, map(cell_text, texts)))))
    return "\n\n".join(f"[{role}]\n{said}" for role, said in turns), turns
