"""Every metric by name. A metric is one registered function."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from calibrant.errors import InputError
from calibrant.names import quote
from calibrant.tasks.base import BaseKind

if TYPE_CHECKING:
    from calibrant.metrics.pairs import Pairs

SECOND_FIGURES = {"_after_review": "after review", "_targeted": "on targeted rows"}
"""Endings of a metric's name for the figures that are reported apart."""


@dataclass(frozen=True)
class Undefined:
    """A number that cannot be computed, and why."""

    reason: str


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    explanation: str = ""
    compute: Callable[["Pairs"], Any] = field(default=lambda _: Undefined("It is not computed from pairs."))
    kinds: tuple[type[BaseKind], ...] = ()
    percent: bool = False
    higher_is_better: bool = True
    """Otherwise nearer to 0 is better."""
    signed: bool = False
    needs_classes: bool = False
    people_only: bool = False
    most_rows: int | None = None
    """For a slow metric: past so many rows, it is measured on a random sample of them."""
    unasked: Callable[["Pairs"], Any] | None = None
    """For a slow metric: what computes it where it is only one of all that fit, and nobody named it."""
    caveat: Callable[["Pairs"], str] | None = None
    bars: tuple[tuple["Metric", float], ...] = ()
    """Makes this the smallest margin of these figures over their bars."""

    @property
    def cores(self) -> int:
        """For many samples of it. A slow one uses all by itself, and shows its progress from the thread that asked.

        A user's own may not be safe on several threads.
        """
        if self.unasked or not is_built_in(getattr(self.compute, "func", self.compute)):
            return 1
        return min((figure.cores for figure, _ in self.bars), default=4)

    def in_passing(self) -> "Metric":
        return replace(self, compute=self.unasked) if self.unasked else self

    def merit(self, values: Any) -> Any:
        """The values, turned so that more is better."""
        return values if self.higher_is_better else -abs(values)

    def show(self, value: float, decimals: int = 0) -> str:
        """The value in few digits. Only a perfect score shows as 100%."""
        if not self.percent:
            return f"{round(value, decimals + 2) + 0.0:{'+' * self.signed}.{decimals + 2}f}".replace("-", "−")
        if 0.995 <= value < 1:
            decimals = max(decimals, 1)
            value = math.floor(value * 10 ** (decimals + 2)) / 10 ** (decimals + 2)
        return f"{round(value * 100, decimals) + 0.0:.{decimals}f}%".replace("-", "−")


_METRICS: list[Metric] = []


def describe(name: str, title: str, explanation: str, **options: Any) -> None:
    """Names a figure that is worked out elsewhere, so that it is shown and explained like the rest."""
    _METRICS.append(Metric(name, title, explanation, **options))


def metric(*kinds: type[BaseKind], name: str = "", title: str = "", **options: Any) -> Callable[[Callable], Callable]:
    """Registers a function of `Pairs` as a metric for these kinds of task. Its docstring explains it to readers."""
    if not kinds or not all(isinstance(kind, type) and issubclass(kind, BaseKind) for kind in kinds):
        raise InputError("A metric names the kinds of task that it scores, as in @metric(Choice, Scale).")

    def register(compute: Callable) -> Callable:
        key = name or compute.__name__
        earlier = [known for known in _METRICS if known.name == key]
        if not is_built_in(compute):
            if any(is_built_in(known.compute) for known in earlier):
                raise InputError(f"There is already a metric {quote(key)}. Give yours another name.")
            for known in earlier:  # a notebook's cell that is run again
                _METRICS.remove(known)
        explanation = " ".join((inspect.getdoc(compute) or "").split())
        _METRICS.append(
            Metric(key, title or key.replace("_", " ").capitalize(), explanation, compute, kinds, **options)
        )
        return compute

    return register


def is_built_in(compute: Callable) -> bool:
    return compute.__module__.startswith("calibrant.")


def metrics_for(kind: BaseKind) -> list[Metric]:
    return [known for known in _METRICS if isinstance(kind, known.kinds)]


def base_name(name: str) -> str:
    """`recall` for `recall:spam`, and `accuracy` for `accuracy_after_review`."""
    return name.removesuffix(_ending(name)).partition(":")[0]


def _ending(name: str) -> str:
    return next((ending for ending in SECOND_FIGURES if name.endswith(ending)), "")


def metric_named(name: str) -> Metric:
    """How to show any figure, `recall:spam` and `accuracy_after_review` included."""
    ending = _ending(name)
    base, _, outcome = name.removesuffix(ending).partition(":")
    found = next((known for known in _METRICS if known.name == base), Metric(base, base.replace("_", " ").capitalize()))
    title = f"{found.title} of {quote(outcome)}" if outcome else found.title
    return replace(found, name=name, title=f"{title} {SECOND_FIGURES[ending]}" if ending else title)
