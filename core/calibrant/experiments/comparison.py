"""Each variant against the baseline: the judge's figure, the one that labels correct, and the verdict."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from calibrant.analysis.rates import MEAN, check_rates, has_outcome
from calibrant.experiments.pairing import Pairing
from calibrant.experiments.sample import Ratings, Sample
from calibrant.metrics.differences import ERROR, Bounds, Estimate, allowance, corrected, holm, more_needed, plain_mean
from calibrant.models import JudgeVersion
from calibrant.store import Project
from calibrant.tasks import Task

Verdict = Literal["better", "worse", "cannot tell", "unchecked"]


@dataclass(frozen=True)
class Figure:
    """A variant's mean or rate, or its difference from the baseline."""

    raw: Estimate | None
    settled: Estimate | None
    """Corrected by the complete batches."""
    provisional: Estimate | None
    """With the labels that have come since, if there are any."""
    bias: Estimate | None
    """The judge's figure minus people's, on the complete batches."""
    population: int
    """The inputs that `settled` speaks for."""

    @property
    def corrected(self) -> Estimate | None:
        return self.settled or self.provisional


@dataclass(frozen=True)
class Result:
    variant: str
    outcome: str
    level: Figure
    difference: Figure | None = None
    verdict: Verdict | None = None
    more: int | None = None
    """How many more labelled inputs would probably settle it. None where it is settled, or all of them would not."""
    errs_differently: bool = False


class Experiment:
    """Reads the store once, when it is made."""

    def __init__(self, project: Project, pairing: Pairing, task: Task, version: JudgeVersion) -> None:
        check_rates(task, version)
        self.project, self.pairing, self.task, self.version = project, pairing, task, version
        self.ratings = Ratings(project, pairing, task, version)
        self.outcomes = [MEAN] if task.kind.span else task.kind.names
        self.lead = MEAN if task.kind.span else task.failure
        """The outcome that says which variant is better, if the task's goals name one."""
        self._scores: dict[str, pl.DataFrame] = {}
        self._results: dict[str, list[Result]] = {}

    def direction(self, outcome: str) -> int:
        """1 where more is better, -1 where it is worse, and 0 where nothing says."""
        if self.task.kind.span:
            return 1 if self.task.goals.better == "higher" else -1
        if outcome == self.lead:
            return -1
        return int(bool(self.lead) and self.task.kind.exclusive and len(self.outcomes) == 2)

    @property
    def results(self) -> list[Result]:
        """By variant, the baseline first, and then by outcome."""
        return [self.of(outcome)[place] for place in range(len(self.pairing.variants)) for outcome in self.outcomes]

    def of(self, outcome: str) -> list[Result]:
        """By variant. An outcome is only worked out when it is asked for."""
        if outcome not in self._results:
            self._results[outcome] = self._compare(outcome) if outcome in self.outcomes else []
        return self._results[outcome]

    def sample(self, variant: str) -> Sample:
        return self.ratings.sample(self.pairing.baseline, variant)

    def score(self, outcome: str) -> pl.Expr:
        """A stored `value` as a number."""
        if self.task.kind.span:
            return pl.col("value").cast(pl.Float64)
        values = pl.concat([self.ratings.rows["value"], self.ratings.labels["value"]])
        return has_outcome(self.task, outcome, values).cast(pl.Float64)

    def scores(self, outcome: str, variant: str, paired: bool = True) -> pl.DataFrame:
        """input, said, truth: the judge's and people's scores, less those of the baseline if `paired`."""
        if outcome not in self._scores:
            self._scores[outcome] = self.ratings.scores(self.score(outcome))
        own, base = (self._scores[outcome].filter(variant=name) for name in (variant, self.pairing.baseline))
        if not paired:
            return own.drop("variant")
        return own.join(base, on="input").select(
            "input", *(pl.col(n) - pl.col(f"{n}_right") for n in ("said", "truth"))
        )

    def bounds(self, paired: bool) -> Bounds:
        kind = self.task.kind
        low, high = kind.span or (0.0, 1.0)
        is_rate = not kind.span or kind.snap(low + (high - low) / 3) == low
        nudge = (high - low) / (1 if is_rate else 4)
        return Bounds(low - high, high - low, nudge) if paired else Bounds(low, high, nudge)

    def _compare(self, outcome: str) -> list[Result]:
        def level(variant: str) -> Figure:
            return _figure(self.ratings.sample(variant), self.scores(outcome, variant, False), self.bounds(False))

        others, direction = self.pairing.others, self.direction(outcome)
        gaps = {name: _figure(self.sample(name), self.scores(outcome, name), self.bounds(True)) for name in others}
        tests = {
            name: (gap.settled.p, allowance(self.sample(name).looks, self.sample(name).inputs["settled"].all()))
            for name, gap in gaps.items()
            if gap.settled
        }
        passed = dict(zip(tests, holm(list(tests.values())), strict=True))
        results = [Result(self.pairing.baseline, outcome, level(self.pairing.baseline))]
        for name, gap in gaps.items():
            verdict: Verdict = "unchecked"
            more = None
            if gap.settled and passed[name]:
                verdict = "better" if gap.settled.value * direction > 0 else "worse"
            elif gap.settled:
                verdict, rivals = "cannot tell", len(passed) - sum(passed.values())
                more = more_needed(gap.settled, gap.population, allowance(self.sample(name).looks + 1) / rivals)
            questions = len(tests) * (1 if self.task.kind.exclusive and len(self.outcomes) == 2 else len(self.outcomes))
            uneven = bool(gap.bias and gap.bias.p * questions < ERROR)
            results.append(Result(name, outcome, level(name), gap, verdict if direction else None, more, uneven))
        return results


def _figure(sample: Sample, scores: pl.DataFrame, bounds: Bounds) -> Figure:
    def scored(inputs: pl.DataFrame) -> pl.DataFrame:
        return inputs.join(scores, on="input", maintain_order="left")

    everything, settled = scored(sample.inputs), scored(sample.weighed())
    said = everything["said"].drop_nulls().to_numpy()
    has_more = everything.select((pl.col("usable") & ~pl.col("settled")).any()).item()
    both = settled.filter("settled", "usable").drop_nulls("said")
    errors, width = (both["said"] - both["truth"]).to_numpy(), bounds.high - bounds.low
    return Figure(
        raw=plain_mean(said, bounds) if len(said) else None,
        settled=_corrected(settled, bounds),
        provisional=_corrected(scored(sample.weighed(provisional=True)), bounds) if has_more else None,
        bias=plain_mean(errors, Bounds(-width, width, bounds.nudge)) if len(errors) else None,
        population=len(settled),
    )


def _corrected(inputs: pl.DataFrame, bounds: Bounds) -> Estimate | None:
    """A chosen input without a blind label cannot just be left out: it may have been seen, or skipped, for a reason."""
    used = inputs.filter(pl.col("weight") > 0, "usable")
    if used.is_empty():
        return None
    said, truth, weights = (used[name].to_numpy() for name in ("said", "truth", "weight"))
    lost = float(inputs.filter(~pl.col("usable"))["weight"].sum()) / float(inputs["weight"].sum())
    return corrected(inputs["said"].to_numpy(), said, truth, weights, bounds)._replace(lost=lost)
