"""Which labels speak for all inputs, and how many times they have been looked at.

A label counts if it is blind, and its input was drawn at random: in a batch, by the ordinary queue, or for a file that
says so. Other imported labels may be hand-picked, and count only where they cover every input of their variant. Any
blind label counts once a batch draws its row.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from calibrant.experiments.pairing import Pairing
from calibrant.lazy import cached_property
from calibrant.models import JudgeVersion
from calibrant.models.variants import Batches
from calibrant.store import Project
from calibrant.tasks import Task

BATCH = 25
"""Inputs. Labels from the ordinary queue are looked at when they reach this many, twice as many, and so on."""


@dataclass(frozen=True)
class Sample:
    """The inputs that all of some variants answer, and that the judge did not learn from."""

    inputs: pl.DataFrame
    """input, judged, usable, settled, arrived, chosen_at. A `settled` input is in a complete batch."""
    looks: int
    learned: int
    unstated: int
    """Inputs whose imported labels are left out, since nobody stated that they were drawn at random."""

    def weighed(self, provisional: bool = False) -> pl.DataFrame:
        """With `weight`, which is 0 outside the sample. Inputs that came after every draw had no chance, and go."""
        chosen = pl.col("settled") | (pl.col("usable") & provisional)
        times = np.unique(self.inputs.filter(chosen)["chosen_at"].to_numpy())
        parts = self.inputs.with_columns(part=pl.Series(np.searchsorted(times, self.inputs["arrived"].to_numpy())))
        return parts.with_columns(weight=chosen / chosen.mean().over("part")).filter(pl.col("weight").is_finite())


class Ratings:
    """One task's labels, and one judge's answers, on the rows of an experiment."""

    def __init__(self, project: Project, pairing: Pairing, task: Task, version: JudgeVersion) -> None:
        self.pairing = pairing
        with project.db.read():
            self.batches = project.settings.get(Batches).drawn
            answers = project.frames.answers(task, version, with_learned=True)
            blind, latest = project.frames.labels(task), project.frames.labels(task, blind=False)
            origins, learned = project.audits.first_labels(task), project.judges.learned(version)
            skipped = [mark.row for mark in project.handouts.marked() if mark.skipped]
        drawn = pl.DataFrame(
            [(row, number, batch.drawn_at) for number, batch in enumerate(self.batches) for row in batch.rows],
            {"row": pl.Int64, "batch": pl.Int64, "drawn_at": pl.Float64},
            orient="row",
        )
        # The key of an erased row may have gone to a later one.
        self._drawn = drawn.join(pairing.rows, on="row").filter(pl.col("arrived_at") <= pl.col("drawn_at"))
        unpicked = pl.col("draw").is_in(["random", "imported"])
        self.labels = blind.filter(unpicked | _among(self._drawn["row"]))
        standing = pl.concat([blind, latest])
        free = standing.filter(unpicked).group_by("row").agg(assumed=(pl.col("draw") == "imported").all())
        self.rows = (
            pairing.rows.join(answers.with_columns(asked=True), on="row", how="left")
            .join(free.join(origins, on="row"), on="row", how="left")
            .with_columns(
                learned=_among(learned),
                usable=_among(self.labels["row"]),
                done=_among(standing["row"]) | _among(skipped),
            )
        )
        self.waiting = self.rows.filter(_among(self._drawn["row"]), ~pl.col("done"))
        """Drawn rows that nobody has labelled or skipped."""
        self.open_rows = self._drawn.filter(pl.col("batch").is_in(self._open))
        """All rows of the batches that those are in."""
        self._samples: dict[tuple[str, ...], Sample] = {}

    @cached_property
    def _open(self) -> list[int]:
        return self._drawn.filter(_among(self.waiting["row"]))["batch"].unique().to_list()

    @property
    def can_withdraw(self) -> bool:
        """To give up a batch after seeing how it goes would be one more look, and a chosen one."""
        begun = self.rows.filter(_among(self.open_rows["row"]), "done")
        is_new = pl.col("labelled_at").is_null() | (pl.col("labelled_at") > self.batches[-1].drawn_at)
        return self._open == [len(self.batches) - 1] and begun.filter(is_new).is_empty()

    @cached_property
    def cells(self) -> pl.DataFrame:
        """One line for each input and variant."""
        return self.rows.group_by("input", "variant").agg(
            pl.col("learned", "usable", "asked", "imported").any(),
            pl.col("assumed").all(),
            pl.col("labelled_at").min(),
            arrived=pl.col("arrived_at").min(),
            judged=pl.col("value").is_not_null().any(),
            rows=pl.len(),
        )

    def sample(self, *variants: str) -> Sample:
        if variants not in self._samples:
            self._samples[variants] = self._sample(variants)
        return self._samples[variants]

    def _sample(self, variants: Sequence[str]) -> Sample:
        own, whole, at = pl.col("variant").is_in(variants), pl.col("sides") == len(variants), pl.col("labelled_at")
        cells = self.cells.filter(pl.len().over("input") > 1).filter(own)
        cells = cells.filter(pl.len().over("input") == len(variants))
        is_covered = (at.is_not_null() | pl.col("learned").any().over("input")).alias("covered")
        paired = (
            cells.with_columns(is_covered)
            .with_columns(assumed=pl.col("assumed") & at.is_not_null() & ~pl.col("covered").all().over("variant"))
            .group_by("input")
            .agg(
                pl.col("judged", "asked", "usable").all(),
                pl.col("learned", "assumed").any(),
                pl.col("arrived", "rows", "labelled_at").max(),
                labelled=at.is_not_null().all(),
                imported=pl.col("imported").sort_by(at).last(),
            )
            .with_columns(free=pl.col("labelled") & ~pl.col("assumed"))
        )
        drawn = (
            self._drawn.filter(own)
            .group_by("input", "batch", "drawn_at")
            .agg(sides=pl.col("variant").n_unique())
            .filter(whole)
            .group_by("input")
            .agg(pl.col("batch", "drawn_at").min())
        )
        inputs = paired.filter(~pl.col("learned")).join(drawn, on="input", how="left").sort("labelled_at", "input")
        early = pl.col("free") & (at < pl.col("drawn_at")).fill_null(True)
        filed, queued = early & pl.col("imported"), early & ~pl.col("imported")
        # To look after every label would give a false verdict one time in five.
        count, is_all = inputs.select(count=queued.sum(), all=pl.col("free").all()).row(0)
        marks = [size for power in range(32) if (size := BATCH * 2**power) <= count - is_all] + [count] * is_all
        in_turn = queued & (queued.cum_sum() <= max(marks, default=0))
        in_batch = pl.col("batch").is_not_null() & ~filed & ~in_turn
        complete = in_batch & ~pl.col("batch").is_in(self._open)
        files, batches, unstated = inputs.select(
            files=at.filter(filed).n_unique(),
            batches=pl.col("batch").filter(complete).n_unique(),
            unstated=(pl.col("labelled") & pl.col("assumed") & ~in_batch).sum(),
        ).row(0)
        inputs = inputs.with_columns(
            settled=filed | in_turn | complete,
            usable=pl.col("usable") & (in_batch | early),
            chosen_at=pl.when(in_batch).then("drawn_at").otherwise(at),
        )
        looks = files + batches + sum(size > 0 for size in marks)
        return Sample(inputs.sort("input"), looks, len(paired) - len(inputs), unstated)

    def scores(self, score: pl.Expr) -> pl.DataFrame:
        """input, variant, said, truth. Several labels on a row, and several rows for an input, are averaged."""
        truths = self.labels.group_by("row").agg(truth=score.mean())
        rows = self.rows.with_columns(said=pl.when(pl.col("value").is_not_null()).then(score))
        return rows.join(truths, on="row", how="left").group_by("input", "variant").agg(pl.col("said", "truth").mean())

    def to_draw(self) -> pl.Series:
        """The inputs that some comparison lacks, in their random order.

        Those that have no label come first. Where only a new variant's rows are left to label, annotators can tell.
        """
        samples = [self.sample(self.pairing.baseline, other).inputs for other in self.pairing.others]
        lacking = pl.concat(inputs.filter(~pl.col("settled")).select("input") for inputs in samples).unique()
        begun = pl.concat([*(inputs.filter("settled")["input"] for inputs in samples), self._drawn["input"]])
        fresh = lacking.join(self.open_rows, on="input", how="anti")
        return fresh.sort(pl.col("input").is_in(begun.implode()), "input")["input"]


def _among(rows: pl.Series | Sequence[int] | set[int]) -> pl.Expr:
    keys = rows if isinstance(rows, pl.Series) else pl.Series(list(rows), dtype=pl.Int64)
    return pl.col("row").is_in(keys.implode())
