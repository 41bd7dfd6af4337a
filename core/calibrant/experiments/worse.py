"""The inputs on which a variant did worse than the baseline.

Whoever reads one can no longer label it blind, and these are no random inputs: a sample that lost them would flatter
the variant. So the inputs that are next in line to be drawn are held back, and among equals the last in line lead.
"""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from calibrant.analysis.listing import RatedRow, rated_rows
from calibrant.annotation.onlookers import Looking
from calibrant.experiments.comparison import Experiment
from calibrant.experiments.sample import BATCH

MOST_HELD = 8 * BATCH


class Worse(NamedTuple):
    pairs: list[tuple[int, int]]
    """The baseline's row and the variant's, the largest drop first."""
    held_back: int


def worse_inputs(experiment: Experiment, variant: str, outcome: str, hold_back: bool = True) -> Worse:
    """By people's labels where both rows have them, else by the judge. An unfinished batch is always held back.

    Without a direction, those on which the variant has more of the outcome.
    """
    ratings, sign = experiment.ratings, -(experiment.direction(outcome) or -1)
    drops = experiment.scores(outcome, variant).select(
        "input", drop=pl.coalesce("truth", "said") * sign, by_people=pl.col("truth").is_not_null()
    )
    drops, line = drops.filter(pl.col("drop") > 1e-9), ratings.to_draw()
    upcoming = line.head(min(max(BATCH, len(line) // 2), MOST_HELD) * hold_back)
    held = pl.col("input").is_in(pl.concat([upcoming, ratings.open_rows["input"]]).implode())
    listed = drops.filter(~held).sort("by_people", "drop", "input", descending=True)
    # Of several rows for one input, the baseline's best stands beside the variant's worst.
    rows = ratings.rows.join(listed, on="input", how="semi").sort(experiment.score(outcome) * sign, "row")
    ends = rows.group_by("input", "variant").agg(best=pl.col("row").first(), worst=pl.col("row").last())
    for name, end in ((experiment.pairing.baseline, "best"), (variant, "worst")):
        listed = listed.join(ends.filter(variant=name).select("input", end), on="input", maintain_order="left")
    return Worse(listed.select("best", "worst").rows(), len(drops) - len(listed))


def side_by_side(
    experiment: Experiment, looking: Looking, pairs: Sequence[tuple[int, int]]
) -> list[tuple[RatedRow, RatedRow]]:
    project, keys = experiment.project, [key for pair in pairs for key in pair]
    rated = {each.row.id: each for each in rated_rows(project, looking, experiment.task, keys, experiment.version)}
    # Who knows which variant wrote a row is not blind on any task.
    for task in project.tasks.all() if keys else ():
        project.ratings.expose(looking(), keys, task.id, to_judge=True)
    return [(rated[before], rated[after]) for before, after in pairs if before in rated and after in rated]
