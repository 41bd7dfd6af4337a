"""Judges ranked on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
import polars as pl

from calibrant.analysis.evidence import Evidence
from calibrant.analysis.reference import Reference
from calibrant.analysis.results import Score
from calibrant.analysis.verdict import FULL_COVERAGE
from calibrant.cores import on_cores
from calibrant.metrics import Undefined, metric_named
from calibrant.metrics.sample import lead
from calibrant.metrics.weights import interval
from calibrant.models import JudgeVersion
from calibrant.names import counted

FEWEST_SHARED = 20
"""A judge with fewer rows than this does not get to shrink everyone's rows to its own."""
MANY_JUDGES = 6
CLOSE_CALL = 0.06
"""An end of an interval that is within this share of its reach from 0 could lie on the other side in other draws."""


@dataclass
class Standing:
    version: JudgeVersion
    score: Score
    coverage: Score
    rank: int | None = None
    """One more than the number of judges that clearly beat it. None for a judge that is listed apart."""
    ties: list[str] = field(default_factory=list)
    """The judges that it cannot be told apart from."""


@dataclass(frozen=True)
class Leaderboard:
    standings: list[Standing]
    people: Score
    note: str
    title: str = ""
    held_out: "Leaderboard | None" = None
    """Where some judges learned from labels, they are not in `standings` but here, beside all the others."""

    @property
    def boards(self) -> list["Leaderboard"]:
        return [self, self.held_out] if self.held_out else [self]


def leaderboard(evidence: Evidence, metric: str | None = None) -> Leaderboard:
    """A judge that learned from some rows is compared on the rest. The others are first ranked without it, on all."""
    metric, plain = metric or evidence.blind.lead.name, _untaught(evidence)
    everyone = _board(evidence, evidence.judges, metric)
    taught_ranked = any(version not in plain for version in _field(evidence, evidence.judges)[0])
    if not (plain and taught_ranked):
        return everyone
    everyone = replace(everyone, title="With aligned and tuned judges, on rows that none learned from")
    return replace(_board(evidence, plain, metric), title="Judges that learned from no label", held_out=everyone)


def _untaught(evidence: Evidence) -> list[JudgeVersion]:
    rows = evidence.blind.row_count
    return [version for version in evidence.judges if evidence.reference_for(version).row_count == rows]


def _board(evidence: Evidence, judges: Sequence[JudgeVersion], metric: str) -> Leaderboard:
    ranked, apart, shared = _field(evidence, judges)

    def stand(version: JudgeVersion, reference: Reference | None) -> Standing:
        own, answers = evidence.reference_for(version), evidence.answers(version)
        score = (reference or own).score(answers, metric, version.judge)
        return Standing(version, score, own.coverage(answers, version.judge))

    cores = evidence.blind.metric(metric).cores if len(ranked) >= MANY_JUDGES else 1
    top = list(on_cores(lambda version: stand(version, shared), ranked, cores))
    top.sort(key=lambda each: _order(metric, each.score.value))
    rest = sorted((stand(version, None) for version in apart), key=lambda each: -(each.coverage.value or 0))
    if shared:
        _rank(evidence, shared, [standing for standing in top if standing.score.value is not None], cores)
        rows = counted(top[0].score.rows, "row")
        notes = [f"Compared on the {rows} that all of them answered." if len(top) > 1 else f"Scored on {rows}."]
        if any(standing.ties for standing in top):
            notes.append("≈ marks judges that cannot be told apart; a rank counts only those that are clearly better.")
        if any(evidence.learned(version) for version in ranked):
            notes.append("Rows that one of them learned from, or was tuned on, are left out for all.")
    else:
        notes = ["These judges share too few rows to be ranked: each is scored on its own rows."] if top else []
    if rest:
        notes.append("Judges with too few rows to compare come last, unranked, scored on their own rows.")
        if any(evidence.learned(version) for version in apart):
            notes.append(
                "An aligned or tuned judge has only the rows that it did not learn from: label more to rank it."
            )
    return Leaderboard(top + rest, (shared or evidence.blind).human(metric), " ".join(notes))


def best_first(evidence: Evidence) -> list[JudgeVersion]:
    """The leaderboard's order, without the cost of its intervals."""
    if len(evidence.judges) < 2:
        return evidence.judges
    everyone, plain = _in_order(evidence, evidence.judges), _untaught(evidence)
    if len(plain) == len(everyone):
        return everyone
    # Those that learned from labels keep their places, and the others fill the rest in their own order, on all rows.
    others = iter(_in_order(evidence, plain))
    return [next(others) if version in plain else version for version in everyone]


def _in_order(evidence: Evidence, judges: Sequence[JudgeVersion]) -> list[JudgeVersion]:
    ranked, apart, shared = _field(evidence, judges)
    metric = evidence.blind.lead.name

    def order(version: JudgeVersion) -> float:
        return _order(metric, (shared or evidence.reference_for(version)).point(evidence.answers(version), metric))

    return sorted(ranked, key=order) + apart


def _order(metric: str, value: float | None) -> float:
    return float("inf") if value is None else -metric_named(metric).merit(value)


def _field(
    evidence: Evidence, judges: Sequence[JudgeVersion]
) -> tuple[list[JudgeVersion], list[JudgeVersion], Reference | None]:
    """The judges that answered enough to be ranked, the others, and the rows that the first share, if enough."""
    answered, coverage = {}, {}
    for version in judges:
        reference = evidence.reference_for(version)
        answered[version.id] = reference.rows_answered(evidence.answers(version))
        coverage[version.id] = len(answered[version.id]) / max(reference.row_count, 1)
    # Relative to the best, so that judges that were all run on the same part of the rows are still ranked.
    full = [v for v in judges if coverage[v.id] and coverage[v.id] >= FULL_COVERAGE * max(coverage.values())]
    enough = min(FEWEST_SHARED, max((len(answered[version.id]) for version in full), default=0) / 2)
    ranked = [version for version in full if len(answered[version.id]) >= enough]
    apart = sorted((v for v in judges if v not in ranked), key=lambda version: -len(answered[version.id]))
    if not ranked:
        return [], apart, None
    times = np.bincount(np.concatenate([answered[version.id] for version in ranked]))
    shared = pl.Series(np.flatnonzero(times == len(ranked)))
    if len(shared) == evidence.blind.row_count:
        return ranked, apart, evidence.blind
    return ranked, apart, evidence.blind.only(shared) if len(shared) >= enough else None


def _rank(evidence: Evidence, shared: Reference, standings: list[Standing], cores: int) -> None:
    beaten = dict.fromkeys((standing.version.id for standing in standings), 0)
    pairs = list(combinations(standings, 2))
    # Measuring each judge once more is quicker than comparing many pairs, and leaves only the close calls.
    glance = sum(not better.score.far_ahead_of(worse.score) for better, worse in pairs) > 2 * len(standings)
    measured = on_cores(
        lambda each: shared.side_by_side(evidence.answers(each.version), each.score.metric), standings * glance, cores
    )
    sides = {each.version.id: both for each, both in zip(standings * glance, measured, strict=True)}

    def beats(better: Standing, worse: Standing) -> bool:
        if better.score.far_ahead_of(worse.score):
            return True
        if glance:
            merit = metric_named(better.score.metric).merit
            gain = lead(sides[better.version.id][0], sides[worse.version.id][1], paired=True, merit=merit)
            value, low, _ = (0, 0, 0) if isinstance(gain, Undefined) else interval(gain.draws)
            if abs(low) > CLOSE_CALL * (value - low):
                return low > 0
        answers = [evidence.answers(standing.version) for standing in (better, worse)]
        return shared.difference(answers[0], answers[1], better.score.metric).winner is not None

    for (better, worse), is_better in zip(pairs, on_cores(lambda pair: beats(*pair), pairs, cores), strict=True):
        if is_better:
            beaten[worse.version.id] += 1
        else:
            better.ties.append(worse.version.judge)
            worse.ties.append(better.version.judge)
    rank = 1
    for standing in standings:
        standing.rank = rank = max(rank, beaten[standing.version.id] + 1)
