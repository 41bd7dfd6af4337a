"""The cheapest judge that is good enough: one whose verdict is Yes, which too few rows can never earn."""

from dataclasses import dataclass

from calibrant.analysis.results import Score
from calibrant.analysis.study import Study
from calibrant.analysis.verdict import Level
from calibrant.judging.prices import cost_per_row
from calibrant.judging.wording import dollars
from calibrant.lazy import cached_property
from calibrant.metrics.registry import describe
from calibrant.models import JudgeVersion
from calibrant.names import listed

CHEAPEST = "cheapest_good_enough"
describe(CHEAPEST, "Cheapest that is good enough", "US dollars for 1,000 rows.", higher_is_better=False)


@dataclass
class Cheapest:
    study: Study
    epsilon: float | None = None

    def __post_init__(self) -> None:
        self.costs = {each.judge: cost_per_row(self.study.evidence.project, each) for each in self.study.judges}

    def _level(self, version: JudgeVersion) -> Level:
        return self.study.verdict(version, self.epsilon).level

    @cached_property
    def _priced(self) -> list[JudgeVersion]:
        """Cheapest first, and among equals the better."""
        priced = (each for each in self.study.judges if self.costs[each.judge] is not None)
        return sorted(priced, key=lambda each: self.costs[each.judge] or 0)

    @cached_property
    def judge(self) -> JudgeVersion | None:
        """Among those whose cost is known."""
        return next((each for each in self._priced if self._level(each) == "yes"), None)

    @cached_property
    def sentence(self) -> str:
        bar = "meets the task's goals" if self.study.task.bars else f"can stand in for {self.study.who}"
        unpriced = [e.judge for e in self.study.judges if self.costs[e.judge] is None and self._level(e) == "yes"]
        remedy = "Give a judge its price, or import its answers with their cost."
        if self.judge is None and unpriced:
            return (
                f"Good enough, but at an unknown cost, so none is named the cheapest: {listed(unpriced, 6)}. {remedy}"
            )
        if self.judge is None:
            return f"No judge has shown that it {bar}, so none is named the cheapest that is good enough."
        name, cost = self.judge.judge, self.costs[self.judge.judge] or 0
        among = ", of those with a known cost," * bool(unpriced)
        said = f"The cheapest judge that is good enough{among} is {name}, at {dollars(cost * 1000)} for 1,000 rows."
        said += f" It {bar}."
        cheaper = [each for each in self._priced if (self.costs[each.judge] or 0) < cost]
        if unproven := [each.judge for each in cheaper if self._level(each) != "no"]:
            said += f" Cheaper, but not yet shown to be good enough: {listed(unproven, 6)}."
        return said + f" Also good enough, at an unknown cost: {listed(unpriced, 6)}." * bool(unpriced)

    def records(self) -> list[Score]:
        """One, where a judge is named. Its value is what was spent, and no estimate, so it has no interval."""
        if len(self.costs) < 2 or self.judge is None:
            return []
        cost, rows = (self.costs[self.judge.judge] or 0) * 1000, self.study.assess(self.judge).reference.row_count
        return [Score(self.study.task.name, self.judge.judge, CHEAPEST, cost, cost, cost, rows, self.sentence)]
