"""The opt-in rule that builds a candidate version every so many labels."""

import time
from contextlib import suppress
from threading import Event

from pydantic import Field, NonNegativeInt, PositiveInt

from calibrant.alignment.build import build_job, is_busy
from calibrant.alignment.judges import order_like
from calibrant.alignment.teaching import labels_since
from calibrant.errors import CalibrantError
from calibrant.jobs.ownership import shared
from calibrant.judging.consent import consent_needed
from calibrant.judging.readiness import check_model
from calibrant.judging.wording import dollars
from calibrant.llm.catalog import price_of
from calibrant.models import Frozen, Judge, JudgeSpec, Setting
from calibrant.names import counted
from calibrant.store import Project


class Rule(Frozen):
    """The budget is a number of builds and a cost for each, so that it also binds a model whose price is unknown."""

    every: PositiveInt
    builds_left: NonNegativeInt
    max_cost: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    tried_at: float = 0.0
    """A build that failed is not tried again until as many labels more have come."""

    def describe(self, spec: JudgeSpec) -> str:
        if not self.builds_left:
            return "Its builds are used up. Turn it off and on again for more."
        pace = f"A candidate every {counted(self.every, 'new label')}, with {counted(self.builds_left, 'build')} left."
        if self.max_cost is not None:
            return f"{pace} Each stops at {dollars(self.max_cost)}."
        return pace + " The model's price is unknown, so only their number is limited." * spec.calls_model


class Rules(Setting):
    key = "auto_candidates"

    by_judge: dict[int, Rule] = Field(default_factory=dict)
    """By the judge's rater id, which no later judge gets."""


def rule_of(project: Project, judge: Judge) -> Rule | None:
    return project.settings.get(Rules).by_judge.get(judge.rater)


def set_rule(project: Project, judge: Judge, rule: Rule | None) -> None:
    spec = judge.version.spec
    if rule and rule.max_cost is not None and not (spec.calls_model and price_of(spec, judge.connection)):
        rule = rule.replace(max_cost=None)
    if rule and consent_needed(judge, unattended=True) and not consent_needed(judge):
        project.judges.confirm(judge.version)  # turning the rule on is the new owner's own order to spend
    _save(project, judge, rule)


def _save(project: Project, judge: Judge, rule: Rule | None) -> None:
    with project.db.write():
        rules = project.settings.get(Rules).by_judge | {judge.rater: rule}
        project.settings.save(Rules(by_judge={rater: kept for rater, kept in rules.items() if kept}))


def build_due(project: Project, stop: Event | None = None) -> None:
    """Blocks while it builds. A build that fails leaves its cause for the Align page."""
    if not project.settings.get(Rules).by_judge:
        return
    for judge in project.judges.all():
        rule = rule_of(project, judge)
        if rule is None or (stop and stop.is_set()) or not _is_due(project, judge, rule):
            continue
        order = order_like(project, judge, rule.max_cost)
        if not is_busy(project, order.task, order.builds) and _use_a_build(project, judge, rule):
            job = build_job(project, order)
            if shared(project) and not _has_key(judge):
                job.leave()  # for a server that has the key
            job.start().join()


def _use_a_build(project: Project, judge: Judge, rule: Rule) -> bool:
    """False where another server has just done so."""
    with project.db.write():
        if unchanged := rule_of(project, judge) == rule:
            _save(project, judge, rule.replace(builds_left=rule.builds_left - 1, tried_at=time.time()))
    return unchanged


def _has_key(judge: Judge) -> bool:
    with suppress(CalibrantError):
        check_model(judge.version.spec, judge.connection)
        return True
    return False


def _is_due(project: Project, judge: Judge, rule: Rule) -> bool:
    # A rule that came with a project from elsewhere must not spend its new owner's money.
    if not rule.builds_left or consent_needed(judge, unattended=True):
        return False
    records = project.alignments
    built_at = max(records.get(version).aligned_at for version in project.judges.versions(judge.id))
    task, since = judge.version.tasks[0], max(built_at, rule.tried_at)
    if sum(records.labels_since(task, since).values()) < rule.every:  # the usual case, which reads no row
        return False
    return labels_since(project, task, since).teaching >= rule.every
