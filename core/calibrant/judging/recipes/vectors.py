"""A row as vectors."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from calibrant.embeddings import embed
from calibrant.models.rows import Cell, show_row

Shape = tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]
"""The names of a judge's inputs, outputs and split chats."""


class RowVectors(NamedTuple):
    asked: np.ndarray
    """The inputs together, of unit length; zeros where there are none."""
    given: np.ndarray
    """One line for each output."""
    lengths: np.ndarray
    """The characters in each output, which an embedding does not show."""

    def closeness(self, other: "RowVectors") -> float:
        """Inputs and outputs count alike."""
        return float(self.asked @ other.asked + np.sum(self.given * other.given) / len(self.given))


def row_vectors(cells: Mapping[str, Cell], shape: Shape) -> RowVectors:
    """Each column is embedded apart, or a long input would push the output out of the model's sight."""
    view = show_row(cells, *shape)
    asked = embed([shown.text for shown in view.inputs]).sum(axis=0)
    outputs = [shown.text for shown in view.outputs]
    return RowVectors(asked / (np.linalg.norm(asked) or 1), embed(outputs), np.array([len(text) for text in outputs]))
