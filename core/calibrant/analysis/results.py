"""The records that pages, the CLI and reports all draw."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from calibrant.metrics import Metric, Undefined, metric_named
from calibrant.metrics.sample import Measured, lead
from calibrant.metrics.weights import interval
from calibrant.names import counted

HUMANS = "humans"


@dataclass(frozen=True)
class Score:
    """One number with its 95% interval. Where it is undefined, `note` says why."""

    task: str
    rater: str
    metric: str
    value: float | None
    low: float | None
    high: float | None
    rows: int
    note: str = ""

    @classmethod
    def of(cls, task: str, rater: str, metric: str, result: Measured | Undefined, rows: int) -> "Score":
        if isinstance(result, Undefined):
            return cls(task, rater, metric, None, None, None, rows, result.reason)
        return cls(task, rater, metric, *interval(result.draws), result.rows or rows, result.note)

    def record(self) -> dict[str, Any]:
        return asdict(self)

    def noting(self, *notes: str) -> "Score":
        return replace(self, note=" ".join(filter(None, [*notes, self.note])))

    def far_ahead_of(self, other: "Score") -> bool:
        """Intervals that do not even touch need no paired comparison."""
        if self.low is None or self.high is None or other.low is None or other.high is None:
            return False
        if metric_named(self.metric).higher_is_better:
            return self.low > other.high
        return max(abs(self.low), abs(self.high)) < max(other.low, -other.high)

    @property
    def title(self) -> str:
        return metric_named(self.metric).title

    @property
    def parts(self) -> tuple[str, str]:
        return self.shown()

    def shown(self, decimals: int = 0) -> tuple[str, str]:
        """The value and its interval as text, with enough digits for the interval's ends to differ."""
        if self.value is None or self.low is None or self.high is None:
            return "undefined", ""
        metric = metric_named(self.metric)
        show = metric.show
        decimals = next((n for n in range(decimals, 4) if show(self.low, n) != show(self.high, n)), 4)
        low, high = show(self.low, decimals), show(self.high, decimals)
        signs = self.low < 0 or metric.signed
        return show(self.value, decimals), f"{low} to {high}" if signs else f"{low.removesuffix('%')}–{high}"

    @property
    def text(self) -> str:
        value, ends = self.parts
        return f"{value} ({ends})" if ends else value


@dataclass(frozen=True)
class Difference:
    """Two scores on the same rows, and by how much the first is the better."""

    first: Score
    second: Score
    gain: Score

    @classmethod
    def of(
        cls,
        task: str,
        metric: Metric,
        names: Sequence[str],
        results: Sequence[Measured | Undefined],
        rows: int,
    ) -> "Difference":
        first, second = (Score.of(task, names[i], metric.name, results[i], rows) for i in (0, 1))
        gain = lead(results[0], results[1], paired=True, merit=metric.merit)
        return cls(first, second, Score.of(task, names[0], metric.name, gain, rows))

    @property
    def winner(self) -> str | None:
        """None where the two cannot be told apart."""
        if self.gain.low is not None and self.gain.low > 0:
            return self.first.rater
        return self.second.rater if self.gain.high is not None and self.gain.high < 0 else None

    @property
    def sentence(self) -> str:
        return self.told()

    def told(self, counting: float = 1.0) -> str:
        """`counting` is the share of newly labelled rows that would count here: for an aligned judge, the sealed."""
        first, second, gain = self.first, self.second, self.gain
        if gain.value is None or gain.low is None or gain.high is None:
            return f"{first.rater} and {second.rater} cannot be compared. {gain.note}"
        if gain.value < 0:
            first, second = second, first
            gain = replace(gain, value=-gain.value, low=-gain.high, high=-gain.low)
        where = f" on the same {counted(gain.rows, 'row')}"
        size, ends = gain.shown(decimals=int(metric_named(gain.metric).percent))
        points = f"{in_points(size)} ({ends.replace('%', '')})"
        figures = f"{gain.title} is {first.parts[0]} against {second.parts[0]}{where}, a lead of {points}."
        if self.winner:
            return f"{first.rater} is better than {second.rater}. {figures}"
        more = f"About {more_labels(3 * gain.rows, counting)} would halve that interval."
        return f"{first.rater} and {second.rater} cannot be told apart. {figures} {more}"


def in_points(shown: str) -> str:
    """A difference, as `Metric.show` wrote it, with percentages turned into points."""
    return shown.removeprefix("+").replace("%", " point" if shown == "1%" else " points")


def more_labels(needed: float, counting: float = 1.0) -> str:
    """How many rows to label so that `needed` more count, where only the share `counting` of them will."""
    rows = counted(about(needed / counting), "more labelled row")
    return rows if counting == 1 else f"{rows} (only the sealed ones count: about {about(needed):,})"


def about(number: float) -> int:
    """A rough count, rounded up to two digits that matter, and to fives at least."""
    step = max(5, 10 ** (len(str(int(number))) - 2))
    return int(max(1, -(-number // step)) * step)
