"""What scoring needs to know about a kind of task."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from calibrant.embeddings import Shelf
from calibrant.metrics.memo import few_distinct, hashes
from calibrant.tasks import BaseKind, Task

COMMON = 0.1

_FORMS: dict[type[BaseKind], type["Form"]] = {}


class Form(ABC):
    """One task's answers as arrays. "Values" are in their stored form; `decode` turns them into an array."""

    lead: ClassVar[str]
    """The measure that leads where the task's goals have no bars."""
    kappa: ClassVar[str] = "cohens_kappa"
    has_classes = False
    """Whether answers can be counted in a confusion matrix. Such a form has `classes`."""
    has_slots = False
    repeats = True
    """Whether equal answers are common, so that it pays to count each distinct pair of them once."""
    shelf: Shelf | None = None
    """Where a metric that embeds the answers keeps their vectors."""

    def __init_subclass__(cls, kind: type[BaseKind]) -> None:
        _FORMS[kind] = cls

    def __init__(self, kind: Any, labels: pl.Series) -> None:
        self.kind = kind
        self.as_matrix = self.has_classes
        """Whether that matrix is small enough to draw."""
        self.plain = "accuracy" if self.has_classes else self.lead
        """Agreement in the words that are easiest to grasp. It decides nothing."""

    @property
    def outcomes(self) -> list[str]:
        """The classes or slots that get figures of their own."""
        return self.kind.names if self.has_classes else []

    def decode(self, values: pl.Series) -> NDArray:
        used, codes = coded(values)
        return np.fromiter(map(self.decode_one, used), dtype=object, count=len(used))[codes]

    def decode_one(self, value: str) -> Any:
        return self.kind.decode(value)

    def agree(self, first: NDArray, second: NDArray) -> NDArray:
        return first == second

    def rounds(self, answers: NDArray) -> bool:
        """Whether counting these in classes changes any."""
        return False

    def finer(self, answers: NDArray) -> bool:
        """Whether these fall between the values that people use."""
        return False

    def nearest_used(self, answers: NDArray) -> NDArray:
        """For answers that are `finer`, the nearest values that people use."""
        return answers

    def closeness(self, first: pl.Series, second: pl.Series) -> NDArray:
        """How near each label is to its counterpart; more is nearer. The Alt-Test compares the means of these."""
        return (first == second).to_numpy().astype(float)

    def cells(self, *columns: pl.Series) -> tuple[NDArray, NDArray]:
        """A place of each distinct line of these columns, in an order that follows content, and which each line is."""
        places, which = few_distinct(hashes(*columns))
        order = np.lexsort([column[places].rank("dense").to_numpy() for column in reversed(columns)])
        return places[order], order.argsort()[which]

    def typical(self, values: pl.Series) -> list[str]:
        """All that `rivals` needs to know of these values."""
        return values.unique().sort().to_list()

    @abstractmethod
    def rivals(self, values: Sequence[str]) -> list[tuple[str, str]]:
        """Typical disagreements, as (label, answer), among values like these. They make up the pseudo-row."""

    def extremes(self, values: Sequence[str]) -> list[str]:
        """Answers among which lies the worst for any row that is labelled with these values."""
        return list(dict.fromkeys(answer for _, answer in self.rivals(values)))

    def classes(self, truth: NDArray, answer: NDArray) -> tuple[list[str], sparse.csr_array, sparse.csr_array]:
        """The classes' names, and for each side a matrix of cells × classes that marks those it used."""
        raise NotImplementedError

    def settle(self, labels: pl.DataFrame) -> pl.DataFrame:
        """row, value: what most of each row's annotators said, or null where they tie."""
        counts = labels.group_by("row", "value").len()
        leaders = counts.filter(pl.col("len") == pl.col("len").max().over("row"))
        return leaders.group_by("row").agg(value=pl.when(pl.len() == 1).then(pl.col("value").first()))

    def constants(self, labels: pl.Series) -> list[str]:
        """The best answers to give without reading the row, the commonest label first."""
        places, which = self.cells(labels)
        counts = np.bincount(which)
        return labels[places[counts == counts.max(initial=0)]].bottom_k(1).to_list()

    def all_constants(self, labels: pl.Series) -> list[str]:
        """Those, and the others among which lies the best by the lead measure, whatever the goals."""
        return self.constants(labels)

    @staticmethod
    def answer_groups(kind: Any, values: pl.Series) -> pl.Series:
        """Equal keys for the judge's answers that count as one when labels are weighed by the traffic.

        Where answers seldom repeat, no audit could label each, so the rare ones are one group.
        """
        common = pl.len().over("value") >= COMMON * len(values)
        return values.to_frame("value").select(pl.when(common).then("value").otherwise(pl.lit(""))).to_series()


def form_type(kind: BaseKind) -> type[Form]:
    return _FORMS[type(kind)]


def form_of(kind: BaseKind, labels: pl.Series) -> Form:
    return form_type(kind)(kind, labels)


def settled(form: Form, labels: pl.DataFrame, adjudicated: pl.DataFrame) -> pl.DataFrame:
    """row, value: the adjudicated answer, else the majority's, else null for a tie."""
    by_majority = form.settle(labels.join(adjudicated, on="row", how="anti"))
    return pl.concat([adjudicated.select("row", "value"), by_majority], how="vertical_relaxed")


def tied_rows(task: Task, labels: pl.DataFrame) -> list[int]:
    majority = form_of(task.kind, labels["value"]).settle(labels)
    return majority.filter(pl.col("value").is_null())["row"].sort().to_list()


def coded(values: pl.Series) -> tuple[pl.Series, NDArray]:
    """The distinct values, and each value's place among them."""
    places, codes = few_distinct(hashes(values))
    return values[places], codes


def one_hot(codes: NDArray, count: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)), shape=(len(codes), count))


def spread(items: Sequence[Any], most: int) -> list[Any]:
    """At most so many of the items, evenly spaced, with both ends."""
    return [items[round(i)] for i in np.linspace(0, len(items) - 1, min(most, len(items)))]


def each_against_each(values: Sequence[str]) -> list[tuple[str, str]]:
    return [(first, second) for first in values for second in values if first != second]
