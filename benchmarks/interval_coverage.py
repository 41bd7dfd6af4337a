"""How often each metric's 95% interval holds the truth, in seeded simulations.

Every row has a hidden right answer, which annotators and the judge each report with noise. The truth is the metric on
50,000 such rows. The grid: 2 to 5 classes or slots, 20, 50 and 200 rows, 1 and 3 annotators, and three judges.
"""

import argparse
import itertools
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context
from statistics import fmean

import numpy as np
import polars as pl

from calibrant import embeddings
from calibrant.analysis.alt_test import ADVANTAGE, AltTest
from calibrant.analysis.reference import Reference
from calibrant.metrics.outcomes import of_outcome
from calibrant.tasks import Choice, MultiLabel, Scale, Task, Text

TARGET = 0.93
ROWS = (20, 50, 200)
NOISES = (0.03, 0.2, 0.45)
"""The judge's. Annotators have half as much."""
WORDS = ["clear", "vague", "wrong", "short", "polite", "rude"]


@dataclass(frozen=True)
class World:
    kind: str
    size: int
    noise: float
    annotators: int

    @property
    def task(self) -> Task:
        names = [f"c{i}" for i in range(self.size)]
        kinds = {
            "choice": Choice.of(names),
            "scale": Scale(min=0, max=self.size - 1, step=1),
            "scatter": Scale(min=0, max=10),
            "multi-label": MultiLabel.of(names),
            "text": Text(),
        }
        return Task(name="task", kind=kinds[self.kind])

    def sample(self, rows: int, random: np.random.Generator) -> tuple[Reference, pl.DataFrame]:
        task, hidden = self.task, self._hidden(rows, random)

        def rate(noise: float) -> pl.DataFrame:
            return pl.DataFrame({"row": np.arange(rows), "value": self._report(task, hidden, noise, random)})

        labels = pl.concat(rate(self.noise / 2).with_columns(rater=rater) for rater in range(self.annotators))
        return Reference(task, labels), rate(self.noise)

    def _hidden(self, rows: int, random: np.random.Generator) -> np.ndarray:
        odds = 0.7 ** np.arange(self.size)  # classes are uneven, as real ones are
        if self.kind in ("multi-label", "text"):
            return random.random((rows, self.size)) < odds / 2
        return (
            random.beta(self.size, 2, rows) * 10
            if self.kind == "scatter"
            else random.choice(self.size, rows, p=odds / odds.sum())
        )

    def _report(self, task: Task, hidden: np.ndarray, noise: float, random: np.random.Generator) -> pl.Series:
        slips = random.random(hidden.shape) < noise
        if self.kind == "scatter":
            return pl.Series(
                np.clip(hidden + random.normal(noise, 4 * noise**0.5, len(hidden)) / 2, 0, 10).round(2)
            ).cast(pl.String)
        if self.kind == "scale":
            moved = hidden + slips * random.choice([-2, -1, 1, 2], len(hidden), p=[0.1, 0.35, 0.45, 0.1])
            codes, answers = np.clip(moved, 0, self.size - 1), list(map(float, range(self.size)))
        elif self.kind == "choice":
            codes, answers = (hidden + slips * random.integers(1, self.size, len(hidden))) % self.size, task.kind.names
        else:
            codes = (hidden ^ (slips & (random.random(hidden.shape) < 0.5))) @ 2 ** np.arange(self.size)
            names = task.kind.names if self.kind == "multi-label" else WORDS
            sets = [[names[i] for i in range(self.size) if code >> i & 1] for code in range(2**self.size)]
            answers = sets if self.kind == "multi-label" else [" ".join(["It is", *words]) for words in sets]
        return pl.Series([task.encode(answer) for answer in answers]).gather(codes)


def figures(world: World, reference: Reference, answers: pl.DataFrame, names: list[str]) -> Iterator[tuple]:
    """(metric, value, low, high) for the judge, and Krippendorff's alpha for the annotators."""
    metrics = [replace(reference.metric(name), most_rows=None) for name in names if name in reference.metric_names]
    if world.kind in ("choice", "multi-label"):
        own = ("precision", "recall", "kappa") if world.kind == "multi-label" else ("precision", "recall")
        metrics += [of_outcome(figure, "c1") for figure in own]
    scores = reference.scores(answers, metrics=metrics)
    if world.annotators > 1 and world.kind not in ("multi-label", "text"):
        scores.append(reference.human("krippendorff_alpha"))
    scores += [score for score in AltTest(reference, answers).scores() if score.metric == ADVANTAGE]
    return ((s.metric.removesuffix(":c1"), s.value, s.low, s.high) for s in scores if s.value is not None)


def simulate(job: tuple[int, World, int]) -> list[tuple[str, str, int, bool]]:
    """(kind, metric, rows, whether the interval held the truth) for each repeat in one world."""
    seed, world, repeats = job
    random = np.random.default_rng(seed)
    everyone, answers = world.sample(50_000, random)
    names = list(everyone.metric_names)
    truth = {metric: value for metric, value, *_ in figures(world, everyone, answers, names)}
    return [
        (world.kind, metric, rows, low <= truth[metric] <= high)
        for rows in ROWS
        for _ in range(repeats)
        for metric, _, low, high in figures(world, *world.sample(rows, random), names)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=25, help="samples in each cell of the grid")
    repeats = parser.parse_args().repeats
    embeddings.embed(WORDS)  # fetches the model for semantic similarity
    kinds = ("choice", "scale", "scatter", "multi-label", "text")
    worlds = itertools.starmap(World, itertools.product(kinds, range(2, 6), NOISES, (1, 3)))
    os.environ |= {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # the two workers fill two cores
    held: dict[tuple[str, str], dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as pool:
        for results in pool.map(simulate, [(seed, world, repeats) for seed, world in enumerate(worlds)]):
            for kind, metric, rows, hit in results:
                held[kind, metric][rows].append(hit)

    print(f"{'task':12}{'metric':20}{'mean':>7}", *(f"{rows:>4} rows" for rows in ROWS))
    means = []
    for (kind, metric), by_rows in held.items():
        shares = {rows: fmean(hits) for rows, hits in by_rows.items()}  # the Alt-Test needs more than 20 rows
        means.append(fmean(shares.values()))
        print(f"{kind:12}{metric:20}{means[-1]:7.1%}", *(f"{shares[n]:9.1%}" if n in shares else " " * 9 for n in ROWS))
    print(f"Mean over metrics {fmean(means):.1%}; lowest {min(means):.1%}; the target for each is {TARGET:.0%}.")
    sys.exit(min(means) < TARGET)


if __name__ == "__main__":
    main()
