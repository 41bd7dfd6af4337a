"""A row as vectors. Exported judges hold copies of these functions."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from calibrant.embeddings import embed
from calibrant.models.content import Shape, Shown, show_row


class RowVectors(NamedTuple):
    asked: np.ndarray  # the inputs together, of unit length; zeros where there are none
    given: np.ndarray  # one line for each output
    lengths: np.ndarray  # the characters in each output, which an embedding does not show


def row_vectors(cells: Mapping[str, Any], shape: Shape) -> RowVectors:
    inputs, outputs = show_row(cells, *shape)
    return vectors_of([passages_of(cell) for cell in inputs], [passages_of(cell) for cell in outputs])


def passages_of(cell: Shown) -> list[str]:
    """The embedding model reads only the start of a text, so a chat comes in passages of about 1,000 characters.

    What is alike in every row is left out, and the data that tools send is cut short: either would drown what was said.
    """
    if not cell.turns:
        return [cell.text]
    turns = [turn for turn in cell.turns if turn.role.lower() not in ("system", "developer", "tools")]
    said = [(turn.role, part) for turn in turns for part in turn.parts if part.form != "image"]
    lines = [f"[{role}]\n{p.text if p.form == 'text' else f'{p.label} {p.text}'[:150]}" for role, p in said]
    text = "\n\n".join(lines)
    count = len(text) // 1000 + 1
    return [text[len(text) * n // count : len(text) * (n + 1) // count] for n in range(count)]


def vectors_of(inputs: Sequence[list[str]], outputs: Sequence[list[str]]) -> RowVectors:
    """Each cell is embedded apart, or a long input would push the output out of the model's sight."""

    def vector(passages: list[str]) -> np.ndarray:
        # Each passage takes time. Of a very long chat, the request and the outcome matter most.
        total = embed(passages[:2] + passages[2:][-4:]).sum(axis=0)
        return total / np.linalg.norm(total) if passages[1:] else total

    asked = sum(map(vector, inputs), embed([]).sum(axis=0))
    lengths = np.array([sum(map(len, passages)) for passages in outputs])
    return RowVectors(asked / (np.linalg.norm(asked) or 1), np.array([vector(cell) for cell in outputs]), lengths)
