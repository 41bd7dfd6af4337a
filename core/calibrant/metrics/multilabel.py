"""A multi-label task and its metrics. An answer is a row of booleans, one for each slot."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from calibrant.metrics.forms import Form, coded, spread
from calibrant.metrics.memo import distinct
from calibrant.metrics.pairs import Pairs
from calibrant.metrics.registry import metric
from calibrant.metrics.weights import Draws
from calibrant.tasks import MultiLabel

MOST_RIVALS = 12


class MultiLabelForm(Form, kind=MultiLabel):
    lead = "f1_macro"
    has_classes = True
    has_slots = True

    def decode(self, values: pl.Series) -> NDArray:
        used, codes = coded(values)
        slots = np.array([self.decode_one(value) for value in used], dtype=bool)
        return slots.reshape(len(used), len(self.kind.outcomes))[codes]

    def decode_one(self, value: str) -> list[bool]:
        selected = self.kind.decode(value)
        return [name in selected for name in self.kind.names]

    def encode_one(self, slots: Sequence[bool]) -> str:
        return self.kind.encode([name for name, selected in zip(self.kind.names, slots, strict=True) if selected])

    def agree(self, first: NDArray, second: NDArray) -> NDArray:
        return (first == second).all(axis=1)

    def closeness(self, first: pl.Series, second: pl.Series) -> NDArray:
        at, places = self.cells(first, second)
        return _jaccard(self.decode(first[at]), self.decode(second[at]))[places]

    def rivals(self, values: Sequence[str]) -> list[tuple[str, str]]:
        """Each value against its opposite, both ways, so that every slot is missed and given wrongly."""
        chosen = spread(values, MOST_RIVALS)
        opposites = [self.encode_one([not slot for slot in self.decode_one(value)]) for value in chosen]
        return list(zip(chosen + opposites, opposites + chosen, strict=True))

    def extremes(self, values: Sequence[str]) -> list[str]:
        return list(dict.fromkeys([self.kind.encode([]), self.kind.encode(self.kind.names), *super().extremes(values)]))

    def classes(self, truth: NDArray, answer: NDArray) -> tuple[list[str], sparse.csr_array, sparse.csr_array]:
        return self.kind.names, sparse.csr_array(truth, dtype=float), sparse.csr_array(answer, dtype=float)

    def settle(self, labels: pl.DataFrame) -> pl.DataFrame:
        """The majority in each slot. A tie in any slot ties the row."""
        rows, places = np.unique(labels["row"].to_numpy(), return_inverse=True)
        margins = np.zeros((len(rows), len(self.kind.outcomes)), dtype=np.int32)
        np.add.at(margins, places, np.where(self.decode(labels["value"]), 1, -1))
        signs = np.sign(margins)
        at, which = distinct(pl.DataFrame(signs).hash_rows().to_numpy())
        values = pl.Series([self.encode_one(own > 0) if own.all() else None for own in signs[at]], dtype=pl.String)
        return pl.DataFrame({"row": rows, "value": values.gather(which)})

    def constants(self, labels: pl.Series) -> list[str]:
        """The commonest label, and the slots that are selected at least a third of the time, which suits Jaccard."""
        frequent = [] if labels.is_empty() else [self.encode_one(self.decode(labels).mean(axis=0) >= 1 / 3)]
        return list(dict.fromkeys([*super().constants(labels), *frequent]))

    def all_constants(self, labels: pl.Series) -> list[str]:
        """F1 pays nothing for leaving an outcome out, so its best is every outcome that people used."""
        used = [] if labels.is_empty() else [self.encode_one(self.decode(labels.unique()).sum(axis=0) > 0)]
        return list(dict.fromkeys([*self.constants(labels), *used, self.kind.encode([])]))


def _jaccard(first: NDArray, second: NDArray) -> NDArray:
    either = (first | second).sum(axis=1)
    return np.where(either == 0, 1.0, (first & second).sum(axis=1) / np.maximum(either, 1))


@metric(MultiLabel)
def jaccard(pairs: Pairs) -> Draws:
    """The outcomes that both sides selected, as a share of those that either did. Two empty answers score 1."""
    return pairs.mean(_jaccard(pairs.truth, pairs.answer))
