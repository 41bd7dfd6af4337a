"""People's side of a comparison, and every score of a judge's answers against it."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from calibrant.analysis.pictures import Picture, picture_of
from calibrant.analysis.results import HUMANS, Difference, Score, about
from calibrant.errors import InputError
from calibrant.lazy import cached_property
from calibrant.lookup import places_among, values_on
from calibrant.metrics import Form, Metric, Undefined, form_of, metrics_for
from calibrant.metrics.forms import settled
from calibrant.metrics.lead import COVERAGE, lead_of
from calibrant.metrics.overlap import NO_LABELS, Overlap
from calibrant.metrics.sample import Measured, Sample
from calibrant.metrics.weights import share_interval
from calibrant.names import counted, quote, suggest
from calibrant.tasks import Task

Against = Literal["pooled", "individual_average", "majority_vote"]

SAMPLES_KEPT = 6
_NO_ROWS = pl.DataFrame(schema={"row": pl.Int64, "value": pl.String})


class Reference:
    """Labels have `row`, `rater` and `value`; answers have `row` and `value`, which is null where the judge failed."""

    def __init__(
        self,
        task: Task,
        labels: pl.DataFrame,
        against: Against = "pooled",
        adjudicated: pl.DataFrame | None = None,
        form: Form | None = None,
        counting: float = 1.0,
    ) -> None:
        if against not in get_args(Against):
            raise InputError(f"Judges cannot be compared with {quote(against)}. {suggest(against, get_args(Against))}")
        self.task, self.against = task, against
        self.counting = counting
        """The share of newly labelled rows that will count here. An aligned judge goes on to learn from the rest."""
        self.labels = _typed(labels, "rater").drop_nulls("value")
        self.adjudicated = _NO_ROWS if adjudicated is None or against != "majority_vote" else _typed(adjudicated)
        self.form = form or form_of(task.kind, pl.concat([self.labels["value"], self.adjudicated["value"]]))
        self.lead = lead_of(task)
        """The one measure that decides. Every method here takes it, or its name, as a metric."""
        self._samples: deque[tuple[pl.DataFrame, Sample]] = deque(maxlen=SAMPLES_KEPT)
        self._both: tuple[pl.DataFrame, pl.DataFrame, Sample] | None = None
        self._always: dict[str, pl.DataFrame] = {}

    def only(self, rows: Iterable[int] | pl.Series) -> "Reference":
        return self._narrowed(_among(rows))

    def part(self, rows: pl.Series, answers: pl.DataFrame) -> "Reference":
        """As `only`, for one of many parts. These answers, and people among themselves, are compared once for all."""
        if (part := self.only(rows)) is not self:
            whole = self.sample(answers)
            part._samples.append((answers, whole.narrowed(whole.is_on(rows))))
            part.overlap = self.overlap.only(rows)
        return part

    def without(self, rows: Iterable[int] | pl.Series, counting: float | None = None) -> "Reference":
        return self._narrowed(~_among(rows), counting)

    def _narrowed(self, kept: pl.Expr, counting: float | None = None) -> "Reference":
        labels, adjudicated = self.labels.filter(kept), self.adjudicated.filter(kept)
        if (len(labels), len(adjudicated), counting) == (len(self.labels), len(self.adjudicated), None):
            return self  # with all that it has worked out
        return Reference(self.task, labels, self.against, adjudicated, self.form, counting or self.counting)

    def to_label(self, needed: int) -> str:
        """How many rows to label so that `needed` of them count."""
        return f"{needed:,}" if self.counting == 1 else f"about {about(needed / self.counting):,}"

    @cached_property
    def rows(self) -> pl.Series:
        return pl.concat([self.labels["row"], self.adjudicated["row"]]).sort().unique()

    @property
    def row_count(self) -> int:
        return len(self.rows)

    @cached_property
    def truths(self) -> pl.DataFrame:
        """row, truth, weight: what answers are held to. Averaging over annotators adds `rater`."""
        if self.against == "majority_vote":
            truths = self._settled.drop_nulls("value").select("row", truth="value")
        else:
            truths = self.labels.select("row", *["rater"] * (self.against == "individual_average"), truth="value")
        return truths.with_columns(weight=np.ones(len(truths)))  # every sample would spell out a constant anew

    @cached_property
    def _settled(self) -> pl.DataFrame:
        return settled(self.form, self.labels, self.adjudicated)

    @cached_property
    def tied(self) -> pl.Series:
        """The rows that are left out for want of a majority."""
        rows = self._settled if self.against == "majority_vote" else _NO_ROWS
        return rows.filter(pl.col("value").is_null())["row"]

    @cached_property
    def overlap(self) -> Overlap:
        return Overlap(self.form, self.labels)

    @property
    def metric_names(self) -> list[str]:
        return [metric.name for metric in self._fitting if not metric.people_only]

    @property
    def _fitting(self) -> list[Metric]:
        """The lead measure first."""
        others = (metric for metric in metrics_for(self.task.kind) if metric.name != self.lead.name)
        return [self.lead, *(metric for metric in others if self.form.has_classes or not metric.needs_classes)]

    @property
    def _all(self) -> list[Metric]:
        """For a caller who names none. A goal names its metric."""
        return [metric if metric.name in self.task.bars else metric.in_passing() for metric in self._fitting]

    def metric(self, wanted: str | Metric) -> Metric:
        if isinstance(wanted, Metric):
            return wanted
        if found := next((metric for metric in self._fitting if metric.name == wanted), None):
            return found
        raise InputError(
            f"{quote(wanted)} is no metric of {quote(self.task.name)}. {suggest(wanted, self.metric_names)}"
        )

    def answered(self, answers: pl.DataFrame) -> pl.DataFrame:
        """The answers to labelled rows, without failures."""
        return _typed(answers).filter(self._labelled(answers, failed=False))

    def rows_answered(self, answers: pl.DataFrame) -> NDArray:
        return answers["row"].to_numpy()[self._labelled(answers, failed=False)]

    def failures(self, answers: pl.DataFrame) -> int:
        return int(self._labelled(answers, failed=True).sum())

    def _labelled(self, answers: pl.DataFrame, failed: bool) -> NDArray:
        labelled = places_among(answers["row"].to_numpy(), self.rows.to_numpy()) >= 0
        return labelled & (answers["value"].is_null().to_numpy() == failed)

    def sample(self, answers: pl.DataFrame) -> Sample:
        """The latest few are kept, since most callers ask several things of the same judges."""
        for kept, sample in list(self._samples):
            if kept is answers:
                return sample
        self._samples.append((answers, sample := Sample(self.form, _paired(self.truths, answers, "answer"))))
        return sample

    def forget(self) -> None:
        """Lets go of its workings, which take far more memory than their results. They are made again if needed."""
        self._samples.clear()
        self._both = None
        for name in ("overlap", "truths"):
            self.__dict__.pop(name, None)

    def point(self, answers: pl.DataFrame, metric: str | Metric) -> float | None:
        """The value alone, which is quicker."""
        return _value(self.sample(answers).narrowed(intervals=False), self.metric(metric))

    def score(self, answers: pl.DataFrame, metric: str | Metric, rater: str = "judge") -> Score:
        return self.scores(answers, rater, [metric])[0]

    def scores(
        self, answers: pl.DataFrame, rater: str = "judge", metrics: Sequence[str | Metric] | None = None
    ) -> list[Score]:
        sample, coverage = self.sample(answers), self.coverage(answers, rater)
        with_ties = self._with_ties(answers)
        scores = []
        if metrics is None:
            metrics = [*(each for each in self._all if not each.people_only), COVERAGE]
        for wanted in metrics:
            if wanted == COVERAGE:
                scores.append(coverage)
                continue
            metric = self.metric(wanted)
            result = sample.measure(metric) if coverage.value else Undefined("")
            score = Score.of(self.task.name, rater, metric.name, result, sample.rows)
            scores.append(score.noting(coverage.note, _tie_note(with_ties, sample, metric)))
        return scores

    def coverage(self, answers: pl.DataFrame, rater: str = "judge") -> Score:
        total, answered = self.row_count, len(self.rows_answered(answers))
        if not total:
            return Score.of(self.task.name, rater, COVERAGE, Undefined(NO_LABELS), 0)
        failed = self.failures(answers)
        causes = [f"failed on {failed:,}"] * (failed > 0)
        causes += [f"has not been run on {total - answered - failed:,}"] * (total > answered + failed)
        note = f"The judge answered {answered:,} of {counted(total, 'labelled row')}; it {' and '.join(causes)}."
        return Score(self.task.name, rater, COVERAGE, *share_interval(answered, total), total, note if causes else "")

    def _with_ties(self, answers: pl.DataFrame) -> Sample | None:
        """A tied row weighs one, split among its labels."""
        if self.tied.is_empty():
            return None
        split = self.labels.filter(_among(self.tied)).select("row", truth="value", weight=1 / pl.len().over("row"))
        return Sample(self.form, _paired(pl.concat([self.truths, split]), answers, "answer"), intervals=False)

    def human(self, metric: str | Metric) -> Score:
        return self.humans([metric])[0]

    def humans(self, metrics: Sequence[str | Metric] | None = None) -> list[Score]:
        """Each metric over all ordered pairs of different annotators on the same row."""
        scores = []
        for metric in self._all if metrics is None else map(self.metric, metrics):
            score = Score.of(self.task.name, HUMANS, metric.name, self.overlap.measure(metric), self.overlap.pairs.rows)
            unlike = self.against == "majority_vote" and score.value is not None and not metric.people_only
            scores.append(
                score.noting("One annotator against another, which is harder than against a majority." * unlike)
            )
        return scores

    def difference(
        self, first: pl.DataFrame, second: pl.DataFrame, metric: str | Metric, names: Sequence[str] = ("A", "B")
    ) -> Difference:
        """Two judges on the rows that both answered, under the same weights."""
        metric = self.metric(metric)
        sample = self._sample_of_both(first, second)
        results = [sample.measure(metric, side) for side in ("answer", "other")]
        if not sample.rows:
            results = [Undefined("They have answered no labelled row in common.")] * 2
        return Difference.of(self.task.name, metric, names, results, sample.rows)

    def _sample_of_both(self, first: pl.DataFrame, second: pl.DataFrame) -> Sample:
        """The latest is kept, since a table of gains asks for one metric after another."""
        if not ((latest := self._both) and latest[0] is first and latest[1] is second):
            latest = self._both = first, second, Sample(self.form, _paired(self.sample(first).frame, second, "other"))
        return latest[2]

    def side_by_side(self, answers: pl.DataFrame, metric: str) -> list[Measured | Undefined]:
        """A judge as the first of a `difference`, and as the second, under weights that follow the rows alone.

        So judges that answered the same rows can be compared each with each, at the cost of measuring each once.
        """
        sample = Sample(self.form, _paired(self.truths, answers, "answer").with_columns(other="answer"), by_key=True)
        return [sample.measure(self.metric(metric), side) for side in ("answer", "other")]

    def changed_rows(self, first: pl.DataFrame, second: pl.DataFrame) -> tuple[list[int], list[int]]:
        """The rows on which the first is the closer to people, and those on which the second is."""
        both = self._closeness(first).join(self._closeness(second), on="row").sort("row")
        lead = both["closeness"] - both["closeness_right"]
        return both["row"].filter(lead > 0).to_list(), both["row"].filter(lead < 0).to_list()

    def furthest_rows(self, answers: pl.DataFrame) -> list[int]:
        """The compared rows, those whose answer is least like their labels first."""
        return self._closeness(answers).sort("closeness", "row")["row"].to_list()

    def _closeness(self, answers: pl.DataFrame) -> pl.DataFrame:
        sample = self.sample(answers)
        pairs = sample.frame.select("row", closeness=sample.closeness())
        return pairs.group_by("row").agg(pl.col("closeness").mean().round(12))

    def picture(self, answers: pl.DataFrame) -> Picture | None:
        return picture_of(self.form, self.sample(answers).frame)

    def always(self, value: str) -> pl.DataFrame:
        """The answers of a judge that gives this one on every row."""
        return self._always.setdefault(value, self.rows.to_frame().with_columns(value=pl.lit(value)))

    def answered_by(self, answers: pl.DataFrame) -> "Reference":
        rows = self.rows_answered(answers)
        return self if len(rows) == self.row_count else self.only(pl.Series(rows))

    def best_constant(self, answers: pl.DataFrame | None = None) -> str:
        """The stored value that is best by the lead measure on every row, or on those that `answers` answer."""
        return (self if answers is None else self.answered_by(answers))._best_constant

    @cached_property
    def _best_constant(self) -> str:
        truths = self.labels["value"] if self.truths.is_empty() else self.truths["truth"]
        if len(constants := self.form.all_constants(truths)) == 1:
            return constants[0]
        # One answer meets all equal labels alike, so they count as one row.
        alike = self.truths.group_by(pl.exclude("row", "weight")).agg(pl.col("row").min(), pl.col("weight").sum())

        def merit(value: str) -> float:
            point = _value(Sample(self.form, alike.with_columns(answer=pl.lit(value)), intervals=False), self.lead)
            return -math.inf if point is None else round(self.lead.merit(point), 9)

        return max(constants, key=merit)


def _value(sample: Sample, metric: Metric) -> float | None:
    return None if isinstance(result := sample.measure(metric), Undefined) else float(result.draws[0])


def _tie_note(with_ties: Sample | None, without: Sample, metric: Metric) -> str:
    if with_ties is None or not (tied := with_ties.rows - without.rows):
        return ""
    note = f"{counted(tied, 'tied row')} {'is' if tied == 1 else 'are'} left out"
    result = with_ties.measure(metric)
    if isinstance(result, Undefined):
        return f"{note}."
    return f"{note}; with ties included, the score is {metric.show(result.draws[0])}."


def _typed(frame: pl.DataFrame, *more: str) -> pl.DataFrame:
    return pl.DataFrame([*(frame[name].cast(pl.Int64) for name in ("row", *more)), frame["value"].cast(pl.String)])


def _paired(truths: pl.DataFrame, answers: pl.DataFrame, side: str) -> pl.DataFrame:
    given = values_on(truths["row"], _typed(answers)).alias(side)
    pairs = truths.hstack([given])
    return pairs.drop_nulls(side) if given.has_nulls() else pairs


def _among(rows: Iterable[int] | pl.Series) -> pl.Expr:
    keys = rows if isinstance(rows, pl.Series) else pl.Series(list(rows), dtype=pl.Int64)
    return pl.col("row").is_in(keys.cast(pl.Int64).implode())
