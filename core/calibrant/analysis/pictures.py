"""What a chart of one judge shows, and the rows behind each part of it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from calibrant.metrics import Form
from calibrant.metrics.forms import coded
from calibrant.names import counted, quote

MOST_POINTS = 1500
GRID = 38
"""Past MOST_POINTS, points are gathered on a grid with so many steps a side."""
NEAREST = "Each answer counts for the nearest value that {who} used."


@dataclass(frozen=True)
class Matrix:
    """`counts[i, j]` labels were of class i where the judge answered class j."""

    names: list[str]
    counts: NDArray
    slot: str = ""


@dataclass(frozen=True)
class Spot:
    """A cell or a point. The numbers of a cell are places in its matrix's `names`."""

    truth: float
    answer: float
    panel: int = 0


@dataclass(frozen=True)
class Picture:
    """One confusion matrix, one for each slot, or, with none, a scatter plot."""

    matrices: list[Matrix]
    rows: NDArray
    truth: NDArray
    """Pairs × panels, as is `answer`."""
    answer: NDArray
    gathered: bool = False
    plot: "Picture | None" = None
    """Where the matrix holds each answer under the nearest label, the scatter plot of the answers as given."""

    @property
    def points(self) -> pl.DataFrame:
        """truth, answer, count: the scatter plot's distinct points."""
        pairs = pl.DataFrame({"truth": self.truth[:, 0], "answer": self.answer[:, 0]})
        return pairs.group_by("truth", "answer").len("count").sort("truth", "answer")

    def rows_at(self, spot: Spot) -> list[int]:
        """Rows on which most labels fall here come first: they are the clearest cases."""
        rows, labels = np.unique(self.rows[self._at(spot)], return_counts=True)
        return rows[np.argsort(-labels, kind="stable")].tolist()

    def size_at(self, spot: Spot) -> str:
        """Such as "12 labels on 9 rows", or just the rows where each has one label here."""
        rows = self.rows[self._at(spot)]
        distinct = pl.Series(rows).n_unique()
        return f"{counted(len(rows), 'label')} on " * (len(rows) > distinct) + counted(distinct, "row")

    def holds(self, spot: Spot) -> bool:
        """A matrix has its empty cells too."""
        return bool(self.matrices) or bool(self._at(spot).any())

    def _at(self, spot: Spot) -> NDArray:
        return (self.truth[:, spot.panel] == spot.truth) & (self.answer[:, spot.panel] == spot.answer)

    def mistakes(self, most: int) -> list[Spot]:
        """The most common first; on a scatter plot, the largest."""
        if not self.matrices:
            error = (pl.col("truth") - pl.col("answer")).abs()
            largest = self.points.filter(error > 0).sort(error, "count", descending=True, maintain_order=True)
            return [Spot(truth, answer) for truth, answer, _ in largest.head(most).iter_rows()]
        counts = np.array([matrix.counts * (1 - np.eye(len(matrix.names), dtype=int)) for matrix in self.matrices])
        cells = np.argwhere(counts)[np.argsort(-counts[counts > 0], kind="stable")]
        return [Spot(truth, answer, panel) for panel, truth, answer in cells[:most].tolist()]

    def words(self, spot: Spot, who: str) -> tuple[str, str]:
        """What the judge did there and what people did, as in `Says "bad"`, `where people said "good"`."""
        if not self.matrices:
            return f"Says {spot.answer:.4g}", f"where {who} said {spot.truth:.4g}"
        matrix = self.matrices[spot.panel]
        if matrix.slot:
            did = "selected it" if spot.truth else "did not" if spot.answer else "left it out too"
            return f"{'Selects' if spot.answer else 'Leaves out'} {quote(matrix.slot, 40)}", f"where {who} {did}"
        truth, answer = (quote(matrix.names[int(place)], 40) for place in (spot.truth, spot.answer))
        if self.plot:
            return f"Says about {matrix.names[int(spot.answer)]}", f"where {who} said {matrix.names[int(spot.truth)]}"
        return f"Says {answer}", f"where {who} said {truth}"


def picture_of(form: Form, pairs: pl.DataFrame) -> Picture | None:
    """`pairs` has row, truth and answer."""
    if pairs.is_empty() or not (form.has_classes or form.kind.span):
        return None
    rows = pairs["row"].to_numpy()
    if form.kind.span:
        numbers = form.decode(pairs["truth"]), form.decode(pairs["answer"])
        if not form.as_matrix:
            return _scatter(rows, *numbers)
        if form.finer(numbers[1]):
            used, places = np.unique(form.nearest_used(np.array(numbers)), return_inverse=True)
            truth, answer = places.reshape(2, -1, 1)
            matrix = _matrix(list(map(form.kind.show, used)), truth[:, 0], answer[:, 0])
            return Picture([matrix], rows, truth, answer, plot=_scatter(rows, *numbers))
    values, places = coded(pl.concat([pairs["truth"], pairs["answer"]]))
    decoded = form.decode(values)
    names, marks, _ = form.classes(decoded, decoded)
    codes = marks.toarray() if form.has_slots else marks.indices[:, None]
    truth, answer = np.split(codes.astype(np.min_scalar_type(-len(names)))[places], 2)
    if form.has_slots:
        matrices = [_matrix(["no", "yes"], truth[:, i], answer[:, i], slot) for i, slot in enumerate(names)]
    else:
        matrices = [_matrix(names, truth[:, 0], answer[:, 0])]
    return Picture(matrices, rows, truth, answer)


def _matrix(names: list[str], truth: NDArray, answer: NDArray, slot: str = "") -> Matrix:
    size = len(names)
    return Matrix(names, np.bincount(truth.astype(int) * size + answer, minlength=size**2).reshape(size, size), slot)


def _scatter(rows: NDArray, truth: NDArray, answer: NDArray) -> Picture:
    exact = Picture([], rows, truth[:, None], answer[:, None])
    if len(exact.points) <= MOST_POINTS:
        return exact
    low = min(truth.min(), answer.min())
    step = (max(truth.max(), answer.max()) - low) / GRID
    truth, answer = (low + np.round((side - low) / step) * step for side in (truth, answer))
    return Picture([], rows, truth[:, None], answer[:, None], gathered=True)
