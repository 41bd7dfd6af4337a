"""Whether a judge still agrees with people as it did when it was built.

Both sides are the same version of the judge, by the task's lead measure: on the data set's blind labels, and on an
audit's, which are weighed to speak for the traffic.
"""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from calibrant.analysis.evidence import Evidence
from calibrant.analysis.results import Score, in_points, more_labels
from calibrant.metrics import form_of
from calibrant.models import JudgeVersion
from calibrant.monitoring.audit_scores import audit_score
from calibrant.monitoring.audits import audit_labels, awaiting_labels, could_draw, judged_by
from calibrant.monitoring.weighing import Weighed
from calibrant.names import counted
from calibrant.projects.sealing import SEALED_SHARE
from calibrant.store import Project
from calibrant.tasks import Task

FEWEST_ROWS = 10
"""With fewer labelled rows on either side, an audit can show a drop, but not that there was none."""

Finding = Literal["dropped", "steady", "improved", "unknown"]


@dataclass(frozen=True)
class AuditResult:
    number: int
    first: float
    last: float
    """The times of its oldest and newest log."""
    drawn: int
    labelled: int
    score: Score
    plain: Score | None
    """Agreement in the words that are easiest to grasp, where the lead measure is another. It decides nothing."""
    finding: Finding
    sentence: str
    note: str
    """What the figures rest on."""


@dataclass(frozen=True)
class Drift:
    built: Score
    built_plain: Score | None
    audits: list[AuditResult]
    """Oldest first."""

    @property
    def latest(self) -> AuditResult | None:
        """The newest audit that can tell. Each stands alone, because good months would hide a bad week."""
        telling = [audit for audit in self.audits if audit.finding != "unknown"]
        return next(reversed(telling or self.audits), None)


class Baseline:
    """The agreement when the judge was built: on the data set, and for an aligned judge on its sealed rows."""

    def __init__(self, project: Project, task: Task, version: JudgeVersion) -> None:
        evidence = Evidence(project, task)
        reference, answers = evidence.reference_for(version), evidence.answers(version)
        self.sealed = bool(evidence.learned(version))
        self.metric, self.sample = reference.lead, reference.sample(answers)
        self.measured = self.sample.measure(self.metric)
        self.score = reference.score(answers, self.metric, version.judge)
        plain = reference.metric(reference.form.plain)
        self.plain_metric = None if plain.name == self.metric.name else plain
        self.plain = reference.score(answers, plain, version.judge) if self.plain_metric else None


def drift(project: Project, task: Task, version: JudgeVersion, built: Baseline) -> Drift:
    if not (audits := project.audits.all()):
        return Drift(built.score, built.plain, [])
    with project.db.read():
        logs = project.logs.traffic(version.rater)
        judged, labels = judged_by(project, task, version, logs), audit_labels(project, task)
        learned, waiting = project.judges.learned(version), awaiting_labels(project)
    # Logs that other versions judged say nothing about this one. Those still pending may yet be its own.
    mine = logs.filter(pl.col("row").is_in(judged["row"].implode()) | (pl.col("status") == "pending"))
    results = []
    for number, audit in enumerate(audits, 1):
        in_audit = pl.col("row").is_in(audit.rows)
        traffic = judged.filter(could_draw(project, audit, version.rater) | in_audit)
        judged = judged.filter(~in_audit)  # no later audit could draw these
        if (drawn := mine.filter(in_audit)).is_empty():
            continue
        weighed = Weighed(task, traffic.with_columns(part=0), labels.filter(in_audit))
        now = audit_score(weighed, built.metric, version.judge, built.sample)
        plain = _plain(weighed, built, version.judge)
        finding, sentence = _finding(built, now.score, now.gain(built.measured, built.metric), weighed.rows)
        if plain and plain.value is not None:
            sentence += f" {plain.title} is {plain.text}."
        notes = [now.score.note if now.score.value is not None else plain.note if plain and weighed.rows else ""]
        notes += _remarks(set(drawn["row"]), waiting, learned, drawn.filter(status="pending").height)
        times, note = (drawn["logged_at"][0], drawn["logged_at"][-1]), " ".join(filter(None, notes))
        results.append(AuditResult(number, *times, len(drawn), weighed.rows, now.score, plain, finding, sentence, note))
    return Drift(built.score, built.plain, results)


def _plain(weighed: Weighed, built: Baseline, judge: str) -> Score | None:
    """Exact agreement says little on a scale where the audit's labels take many values."""
    metric = built.plain_metric
    if metric is None or metric.name != form_of(weighed.task.kind, weighed.readings[0]["truth"]).plain:
        return None
    return audit_score(weighed, metric, judge, built.sample).score


def _remarks(drawn: set[int], waiting: set[int], learned: set[int], pending: int) -> list[str]:
    counts = {
        "Drawn logs that still need a label": len(drawn & waiting),
        "Drawn logs that the judge has yet to answer": pending,
        "Drawn logs that repeat a training row (they count too)": len(drawn & learned),
    }
    return [f"{what}: {count:,}." for what, count in counts.items() if count]


def _finding(built: Baseline, now: Score, gain: tuple[float, float] | None, labelled: int) -> tuple[Finding, str]:
    if not labelled:
        return "unknown", "This audit has no labels for this task on judged logs yet."
    if now.value is None:
        return "unknown", f"{now.title} cannot be measured on this audit. {now.note} Audit more logs."
    audited = f"{now.title} on the traffic is {now.text}, from {counted(now.rows, 'audited log')}"
    rows = "sealed row" if built.sealed else "row"
    if gain is None:
        remedy = f"To compare, run this version on labelled {rows}s of the data set."
        return (
            "unknown",
            f"{audited}. {f'On the data set it is undefined. {built.score.note}' if built.sample.rows else remedy}",
        )
    both, (low, high) = f"{audited}, against {built.score.text} when the judge was built", gain
    if high < 0:
        return "dropped", f"Agreement has dropped by more than chance. {both}."
    if low > 0:
        return "improved", f"Agreement has risen by more than chance, so this traffic may be easier. {both}."
    if built.score.rows < FEWEST_ROWS:
        more = more_labels(FEWEST_ROWS - built.score.rows, SEALED_SHARE if built.sealed else 1)
        return "unknown", (
            f"{both}. That earlier figure rests on only {counted(built.score.rows, rows)} of the data set, too few to "
            f"rule out a drop. It takes about {more} there, and a run of this version on them."
        )
    if now.rows < FEWEST_ROWS:
        return "unknown", f"Too few audited logs to rule out a drop. {both}."
    unseen = in_points(built.metric.show(-low))
    return "steady", f"No drop beyond chance. {both}. A worsening of up to {unseen} could still go unseen."
