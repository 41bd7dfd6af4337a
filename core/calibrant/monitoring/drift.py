"""Whether a judge still agrees with people as it did when it was built.

Both sides are the same version of the judge, by the same metric, against pooled blind labels on rows that were not
picked for being hard and that it did not learn from.
"""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from calibrant.analysis.evidence import Evidence
from calibrant.analysis.reference import Reference, unpaired_difference
from calibrant.analysis.results import Score
from calibrant.judging.results import current_ratings
from calibrant.metrics import metric_named
from calibrant.models import JudgeVersion
from calibrant.monitoring.audits import audit_labels, blindly_labelled
from calibrant.store import Project
from calibrant.store.audits import Audits
from calibrant.store.logs import Logs
from calibrant.tasks import Scale, Task, Text

FEWEST_ROWS = 10
"""With fewer labelled rows, an audit can show a drop, but not that there was none."""
MOST_UNBLINDED = 0.2
"""The share of an audit that may lack blind labels for having been seen, before the rest stops being a fair sample."""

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
    finding: Finding
    sentence: str


@dataclass(frozen=True)
class Drift:
    built: Score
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
        self.reference, self.answers = evidence.reference_for(version), evidence.answers(version)
        self.score = self.reference.score(self.answers, _metric(task), rater=version.judge)


def drift(project: Project, task: Task, version: JudgeVersion, built: Baseline) -> Drift:
    logs = Logs(project.db).traffic(version.rater, audited=True)
    ratings = current_ratings(project, version, set(logs["row"]) - project.judges.learned(version))
    said = [(rating.row, rating.value) for rating in ratings if rating.task == task.id]
    answers = pl.DataFrame(said, schema={"row": pl.Int64, "value": pl.String}, orient="row")
    labels = audit_labels(project, task)
    results = []
    for number, audit in enumerate(Audits(project.db).all(), 1):
        # Logs that other versions judged say nothing about this one. Those still pending may yet be its own.
        mine = pl.col("row").is_in(answers["row"].implode()) | (pl.col("status") == "pending")
        drawn = logs.filter(pl.col("row").is_in(audit.rows)).filter(mine)
        if drawn.is_empty():
            continue
        given = labels.join(drawn.select("row"), on="row")
        reference, metric = Reference(task, given), built.score.metric
        score = reference.score(answers, metric, rater=version.judge)
        sides = (reference, answers), (built.reference, built.answers)
        gain = unpaired_difference(*sides, metric, ("audit", "built")).gain
        shown = set(drawn.filter("shown")["row"])
        unblinded = len(shown - blindly_labelled(project, shown))
        finding, sentence = _finding(built.score, score, gain, unblinded, len(drawn))
        first, last = drawn["logged_at"][0], drawn["logged_at"][-1]
        results.append(AuditResult(number, first, last, len(drawn), given["row"].n_unique(), score, finding, sentence))
    return Drift(built.score, results)


def _metric(task: Task) -> str:
    """By the kind of task alone, so that no sample's labels can make the two sides differ."""
    return "mae" if isinstance(task.kind, Scale) else "text_similarity" if isinstance(task.kind, Text) else "accuracy"


def _finding(built: Score, now: Score, gain: Score, unblinded: int, drawn: int) -> tuple[Finding, str]:
    if now.value is None:
        return "unknown", "This audit has no blind labels for this task on judged logs yet."
    metric = metric_named(now.metric)
    audited = f"{metric.title} on the audit's {now.rows:,} logs is {now.text}"
    if unblinded > MOST_UNBLINDED * drawn:
        return "unknown", (
            f"{audited}, but {unblinded:,} more of its logs had been shown with their scores and have no blind label, "
            "so this is no fair sample. Ask someone who has not seen them to label them."
        )
    if gain.low is None or gain.high is None:
        return "unknown", f"{audited}. To compare, run this version on labelled rows of the data set."
    both = f"{audited}, against {built.text} when the judge was built"
    if gain.high < 0:
        return "dropped", f"Agreement has dropped by more than chance. {both}."
    if gain.low > 0:
        return "improved", f"Agreement has risen by more than chance, so this traffic may be easier. {both}."
    if min(now.rows, built.rows) < FEWEST_ROWS:
        return "unknown", f"Too few labelled rows to tell. {both}."
    unseen = metric.show(-gain.low)
    unseen = "1 point" if unseen == "1%" else unseen.replace("%", " points")
    return "steady", f"No drop beyond chance. {both}. A worsening of up to {unseen} could still go unseen."
