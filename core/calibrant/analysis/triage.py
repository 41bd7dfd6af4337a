"""Which rows may be left to a judge, so that it agrees with people on them as often as the user asks."""

import statistics
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from calibrant.analysis.evidence import Evidence
from calibrant.analysis.rates import check_answers
from calibrant.analysis.results import Score
from calibrant.analysis.sure_marks import Threshold, keep_threshold
from calibrant.analysis.triage_words import NoConfidenceError, explain
from calibrant.annotation.requests import request_labels, waiting_rows, withdraw_requests
from calibrant.errors import InputError
from calibrant.judging.members import cannot_run
from calibrant.judging.versions import lineage_of
from calibrant.lazy import cached_property
from calibrant.metrics.triage import Steps
from calibrant.metrics.weights import jeffreys_interval
from calibrant.models import JudgeVersion
from calibrant.models.variants import Batches
from calibrant.names import quote
from calibrant.store import Project

_ANSWERS = pl.Schema({"row": pl.Int64, "value": pl.String, "confidence": pl.Float64})
MOST_POINTS = 200


class Sureness:
    """A judge's agreement with people at each of its confidences. It serves every target."""

    def __init__(self, evidence: Evidence, version: JudgeVersion) -> None:
        project, task = evidence.project, evidence.task
        self.evidence, self.project, self.task, self.version = evidence, project, task, version
        if task.kind.free_form:
            raise InputError(f"{quote(task.name)} is a {task.kind.title} task, on which no two answers need be equal.")
        check_answers(task, version)
        self.answers = project.frames.answers(task, version, with_learned=True, extras=["confidence"])
        """Every row that it has been asked about."""
        if self.answers.is_empty():
            raise InputError(f"{quote(version.judge)} has no answers to {quote(task.name)}. Run it first.")
        self.ranked = self.answers.drop_nulls()
        if self.ranked.is_empty():
            raise NoConfidenceError(version)
        learned, record = evidence.learned(version), project.alignments.get(version)
        folds = [(row, record.tested.get(row), sure) for row, sure in record.confidence.items() if row in learned]
        out_of_fold = pl.DataFrame(folds, _ANSWERS, orient="row").drop_nulls()
        # It is surer of the rows that it learned from than it will be of any others, which would overstate its share.
        self.ranked = self.ranked.update(out_of_fold.drop("value"), on="row")
        pairs = evidence.blind.labels.join(self._fair_answers(learned, out_of_fold), on="row", suffix="_other")
        self.checked = self._agreement(pairs.with_columns(weight=1), "confidence")
        self.steps = Steps.of(self.checked["confidence"].to_numpy(), self.checked["agrees"].to_numpy())

    def _fair_answers(self, learned: set[int], out_of_fold: pl.DataFrame) -> pl.DataFrame:
        """On rows that it learned from, its own answers would flatter it, so those from cross-validation stand in."""
        if self.task.kind.exclusive and len(out_of_fold):
            out_of_fold = out_of_fold.join(self._in_proportion(learned, out_of_fold["row"]), on="row", how="semi")
        return pl.concat([self.ranked.filter(~pl.col("row").is_in(learned)), out_of_fold])

    def _in_proportion(self, learned: set[int], tested: pl.Series) -> pl.DataFrame:
        """Cross-validation may have sought out the rare outcomes. This keeps the same share of each one's rows."""
        labels = self.evidence.blind.labels.filter(pl.col("row").is_in(learned))
        rows = labels.group_by("row").agg(pl.col("value").mode().min()).sort("row")
        rows = rows.with_columns(tested=pl.col("row").is_in(tested.implode()), labelled=pl.len().over("value"))
        rows = rows.with_columns(share=pl.col("tested").mean().over("value")).filter("tested")
        place = pl.col("row").hash(seed=0).rank().over("value")
        return rows.filter(place <= (pl.col("share").min() * pl.col("labelled")).round())

    def _agreement(self, pairs: pl.DataFrame, *kept: str) -> pl.DataFrame:
        """row, agrees: a row counts once, by its share of agreeing pairs. On a fine scale, near is near enough."""
        form, slack = self.evidence.blind.form, self.task.kind.slack
        first, second = form.decode(pairs["value"]), form.decode(pairs["value_other"])
        agrees = np.abs(first - second) <= slack * (1 + 1e-9) if slack else form.agree(first, second)
        share = (pl.col("agrees") * pl.col("weight")).sum() / pl.col("weight").sum()
        return pairs.with_columns(agrees=agrees.astype(float)).group_by("row", *kept).agg(share)

    def _score(self, rater: str, agreeing: float, rows: int, note: str = "") -> Score:
        if not rows:
            return Score(self.task.name, rater, "accuracy", None, None, None, 0, note)
        low, high = jeffreys_interval(np.array(agreeing / rows), np.array(rows))
        return Score(self.task.name, rater, "accuracy", float(agreeing / rows), float(low), float(high), rows, note)

    def agreement_at(self, step: int | None, note: str = "") -> Score:
        agreeing, rows = (0, 0) if step is None else (self.steps.agreeing[step], self.steps.rows[step])
        return self._score(self.version.judge, agreeing, int(rows), note)

    @cached_property
    def people(self) -> Score:
        rows = self._agreement(
            self.evidence.blind.overlap.pairs.frame.rename({"truth": "value", "answer": "value_other"})
        )
        return self._score("humans", rows["agrees"].to_numpy().sum(), len(rows))

    @cached_property
    def rests_on_imports(self) -> bool:
        """Some labels came in a file that did not say how their rows were picked."""
        return "imported" in self.project.frames.labels(self.task)["draw"]

    @cached_property
    def curve(self) -> list[tuple[float, Score]]:
        """The share of rows that is left to the judge, and its agreement on them, from the surest down."""
        confidences, count = np.sort(self.ranked["confidence"].to_numpy()), len(self.steps.rows)
        shares = (len(confidences) - np.searchsorted(confidences, self.steps.thresholds)) / len(self.answers)
        shown = np.unique(np.linspace(0, count - 1, min(count, MOST_POINTS)).round().astype(int))
        return list({float(shares[step]): self.agreement_at(step) for step in shown if shares[step]}.items())

    @cached_property
    def repeats(self) -> int:
        """How often a row was asked. A log must be asked as often, for its confidence to mean the same."""
        if not self.version.spec.calls_model:
            return 1
        calls = self.project.calls.of_rows(lineage_of(self.project, self.version), self.checked["row"].sort().head(200))
        asked = Counter(row for row, _ in {(call.row, call.repeat) for call in calls if not call.error})
        return statistics.median_low(asked.values() or [1])


@dataclass
class Triage:
    sureness: Sureness
    target: float
    sent: int = 0
    """The rows that `send` added to the queue."""

    def __post_init__(self) -> None:
        if not 0 < self.target < 1:
            raise InputError("The agreement to reach is a share above 0 and below 1, such as 0.9 for 90%.")
        own = self.sureness
        self.project, self.step = own.project, own.steps.last_safe(self.target)
        if self.step is not None and not (own.ranked["confidence"] >= own.steps.thresholds[self.step]).any():
            self.step = None  # only answers from cross-validation were that sure
        self.threshold = None if self.step is None else float(own.steps.thresholds[self.step])
        least = np.inf if self.threshold is None else self.threshold
        self.trusted = own.ranked.filter(pl.col("confidence") >= least)["row"]
        self.trusted_share = len(self.trusted) / len(own.answers)
        """Of the rows that the judge has been asked about."""

    @property
    def agreement(self) -> Score:
        chosen = "These rows also chose the threshold, so rely on the target, not on this figure."
        return self.sureness.agreement_at(self.step, "No row is left to the judge." if self.step is None else chosen)

    @property
    def trusted_ids(self) -> list[str]:
        trusted = set(self.trusted)
        return [
            name for name, key in sorted(self.project.rows.keys().items(), key=lambda row: row[1]) if key in trusted
        ]

    @cached_property
    def for_people(self) -> list[int]:
        """The other rows that it was asked about, as far as they have no label, and no experiment has drawn them."""
        task, frames = self.sureness.task, self.project.frames
        labelled = {
            *frames.labels(task, blind=False)["row"],
            *frames.labels(task, blind=False, role="adjudication")["row"],
        }
        drawn = {row for batch in self.project.settings.get(Batches).drawn for row in batch.rows}
        return sorted(set(self.sureness.answers["row"]) - set(self.trusted) - labelled - drawn)

    @property
    def waiting(self) -> list[int]:
        """Those of them that are in the queue."""
        return sorted(set(waiting_rows(self.project)).intersection(self.for_people))

    @cached_property
    def sentences(self) -> list[str]:
        """The answer first, and then what it rests on."""
        return explain(self)

    def send(self) -> None:
        """Their labels count as picked for being hard. Only where every row is sent are they a fair sample."""
        fair = self.step is None and len(self.sureness.answers) == self.project.rows.count()
        self.sent = request_labels(self.project, self.for_people, "random" if fair else "targeted")

    def take_back(self) -> None:
        withdraw_requests(self.project, self.waiting)

    @property
    def judges_logs(self) -> bool:
        spec = self.sureness.version.spec
        return spec.runnable and not cannot_run(self.project, spec, "logs")

    def mark_logs(self) -> None:
        """From now on, this version's logs are sure or unsure by this target."""
        own = self.sureness
        keep_threshold(self.project, own.task, own.version, self.as_threshold)

    @property
    def as_threshold(self) -> Threshold:
        repeats = 1 if self.threshold is None else self.sureness.repeats
        return Threshold(target=self.target, least=self.threshold, repeats=repeats)

    def to_json(self) -> dict[str, Any]:
        return {
            "trusted_share": self.trusted_share,
            "agreement": self.agreement.record(),
            "trusted_ids": self.trusted_ids,
            "target": self.target,
            "threshold": self.threshold,
            "sent": self.sent,
            "verdict": " ".join(self.sentences),
        }


def triage(
    project: Project, task: str, judge_id: str, agreement: float, send: bool = False, dry_run: bool = False
) -> Triage:
    """Also sets the target by which the judge's logs are marked. `dry_run` changes nothing."""
    evidence = Evidence(project, project.tasks.get(task))
    found = Triage(Sureness(evidence, project.judges.get(judge_id).version), agreement)
    if not dry_run:
        found.mark_logs()
        if send:
            found.send()
    return found
