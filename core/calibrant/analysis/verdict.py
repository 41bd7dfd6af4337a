"""Can this judge be trusted? The answer in plain words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from calibrant.analysis.alt_test import WINNING_RATE
from calibrant.analysis.assessment import Assessment
from calibrant.analysis.facts import Fact, facts_of, notes_of
from calibrant.analysis.gate import Bar, risk_in_gaps
from calibrant.analysis.goals import CAUGHT, FALSE_ALARMS, Reading, readings
from calibrant.analysis.reference import COVERAGE, Reference
from calibrant.analysis.results import Score, about, more_labels
from calibrant.judging.serving import model_change
from calibrant.lazy import cached_property
from calibrant.metrics import metric_named
from calibrant.metrics.alt_test import FEWEST_ROWS
from calibrant.names import counted, quote
from calibrant.tasks import Goals

Level = Literal["yes", "with care", "cannot tell", "no"]

FEWEST_TO_SPEAK = 10
FULL_COVERAGE = 0.9
SLACK = 0.05
"""A judge keeps up with people while its score is within this share of theirs."""


@dataclass(frozen=True)
class Verdict:
    level: Level
    headline: str
    reason: str
    facts: list[Fact]
    notes: list[str]

    @property
    def title(self) -> str:
        return f"{'Cannot tell yet' if self.level == 'cannot tell' else self.level.capitalize()}: {self.headline}"


def verdict_on(assessment: Assessment) -> Verdict:
    case = _Case(assessment)
    level, headline, reason = (
        case.too_little() or case.beside_goals() or case.no_better_than_constant(case.reference) or case.beside_people()
    )
    if level == "yes" and (case.coverage.value or 0) < FULL_COVERAGE:
        level, reason = "with care", f"{case.coverage.note} Run it on the rest before you rely on it."
    facts = facts_of(assessment, case.score, case.coverage, case.readings)
    notes = notes_of(assessment, case.score, case.coverage)
    if change := model_change(assessment.evidence.project, assessment.version):
        level, reason, notes = ("with care", change, notes) if level == "yes" else (level, reason, [change, *notes])
    return Verdict(level, headline, reason, facts, notes)


Finding = tuple[Level, str, str]


class _Case:
    """The questions behind a verdict, in the order in which they are asked."""

    def __init__(self, assessment: Assessment) -> None:
        self.assessment, self.reference, self.answers = assessment, assessment.reference, assessment.answers
        self.name, self.who = assessment.name, assessment.who
        self.score, self.coverage = self.reference.scores(self.answers, self.name, [self.reference.lead, COVERAGE])
        self.readings = readings(assessment)

    def too_little(self) -> Finding | None:
        labelled, rows = self.reference.row_count, self.score.rows
        more = f"Label {self.reference.to_label(FEWEST_ROWS - rows)} more rows for a first reading."
        if not labelled:
            reason = f"{self.assessment.learned_note} {more}".strip()
            return "cannot tell", "there are no blind labels to compare it with", reason
        answered = len(self.reference.rows_answered(self.answers))
        failed = self.reference.failures(self.answers)
        if failed > max(min(answered, 1), (1 - FULL_COVERAGE) * (answered + failed)):
            reason = "Its score covers only the rows that it answered, and may hide the hard ones. Run it again."
            headline = f"{self.name} failed on {failed:,} of {counted(labelled, 'labelled row')}"
            return "no", headline, reason if answered else "The Judges page shows why. Mend that and run it again."
        if answered < min(FEWEST_TO_SPEAK, labelled):
            number = self.assessment.version.number
            name = self.name + f" version {number}" * (number > 1)
            reason = "Run it on the rest." + " Earlier versions keep their own answers." * (number > 1)
            return "cannot tell", f"{name} has answered {answered} of the labelled rows", reason
        if rows < FEWEST_TO_SPEAK:
            return "cannot tell", f"only {counted(rows, 'row')} can be compared", more
        if ((truths := self._truths) == truths[0]).all():
            reason = "Always giving that answer would look perfect. Label rows on which another answer is right."
            return "cannot tell", f"every label is {quote(self.reference.task.brief(truths[0]), 40)}", reason
        return None

    @cached_property
    def _truths(self) -> pl.Series:
        return self.reference.sample(self.answers).frame["truth"]

    def _more(self, needed: float) -> str:
        return more_labels(needed, self.reference.counting)

    def beside_goals(self) -> Finding | None:
        """None where the goals leave the question to the comparison with people."""
        name, by_status = self.name, lambda status: [each for each in self.readings if each.status == status]
        if missed := by_status("missed"):
            remedy = "A better prompt or model, or aligning the judge, may close the gap."
            return "no", f"{name} {_shortfall(missed)}", " ".join([*(each.text for each in missed), remedy])
        if undecided := by_status("open"):
            return "cannot tell", f"{name} may or may not meet the goals", self._to_decide(undecided)
        if not self.reference.lead.bars:
            return None
        reason = "The whole of each 95% interval clears its bar."
        compared = self.reference.answered_by(self.answers)
        constant = compared.best_constant()
        if (margin := compared.point(compared.always(constant), compared.lead)) is not None and margin >= 0:
            # Such goals cannot tell a judge from a constant answer, so the task's own measure has to.
            too = f"{self._always(constant)} would meet them too"
            if finding := self.no_better_than_constant(self._without_goals):
                return finding[0], finding[1], f"It meets the goals, but {too}. {finding[2]}"
            reason = f"It meets the goals, and beats any constant answer. But {too}, so add a bar that it would miss."
        if risk := self._risk_in_gaps():
            return "with care", f"{name} meets the goals on the rows that it answered", risk
        hunted = {each.aim.title for each in by_status("met")} >= {CAUGHT, FALSE_ALARMS}
        does = "catches enough failures, with few enough false alarms" if hunted else "meets the goals"
        return "yes", f"{name} {does}", reason

    def _to_decide(self, undecided: Sequence[Reading]) -> str:
        sentences, needed = [], []
        for each in undecided:
            if each.score.value is None or each.aim.key == WINNING_RATE:
                sentences.append(f"{each.aim.title} cannot be told. {each.score.note}")
            elif each.aim.bar == (1 if each.aim.metric.higher_is_better else 0) and each.aim.metric.percent:
                sentences.append(f"{each.text} No number of rows can prove a perfect score, so ease that bar.")
            else:
                sentences.append(each.text)
                needed.append(each.rows_needed or 0)
        return " ".join(sentences + [f"About {self._more(max(needed, default=0))} would help to tell."] * bool(needed))

    def _risk_in_gaps(self) -> str:
        """A few unanswered rows may hold most of a rare failure."""
        for each in self.readings:
            aim, value = each.aim, each.score.value
            if each.status and value is not None:
                bar = Bar(aim.key, aim.task.bars[aim.key])
                if risk := risk_in_gaps(self.assessment, bar, aim.turned(value)):
                    worst = aim.metric.show(aim.turned(risk[1]))
                    return f"{each.text} But {risk[0]} could make it {worst}. Run it on them before you rely on it."
        return ""

    @property
    def _without_goals(self) -> Reference:
        own = self.reference
        task = own.task.model_copy(update={"goals": Goals()})
        return Reference(task, own.labels, own.against, own.adjudicated, own.form)

    def _always(self, constant: str) -> str:
        return f"always answering {quote(self.reference.task.brief(constant), 40)}"

    def no_better_than_constant(self, reference: Reference) -> Finding | None:
        compared, lead = reference.answered_by(self.answers), reference.lead
        constant = compared.best_constant()
        if reference.score(self.answers, lead).far_ahead_of(compared.score(compared.always(constant), lead)):
            return None
        difference = reference.difference(self.answers, reference.always(constant), lead, ("judge", ""))
        if difference.winner == "judge":
            return None
        gain, always = difference.gain, self._always(constant)
        if gain.value is None or gain.low is None:
            return "cannot tell", f"{self.name} cannot be compared with {always}", gain.note
        ours, theirs = difference.first.parts[0], difference.second.parts[0]
        figures = f"{gain.title} is {ours} for the judge, and {theirs} for that constant answer."
        if difference.winner or (gain.value < 1e-12 and gain.rows >= FEWEST_ROWS):
            return "no", f"{self.name} does no better than {always}", figures
        needed = gain.rows * min(max(((gain.value - gain.low) / max(gain.value, 1e-12)) ** 2 - 1, 0.25), 3)
        more = f"About {self._more(needed)} would help to tell."
        return "cannot tell", f"{self.name} may be no better than {always}", f"{figures} {more}"

    def beside_people(self) -> Finding:
        test, name, who = self.assessment.alt_test, self.name, self.who
        behind = self._gap if self._gap and self._gap.clearly_behind else None
        if test.outcome == "passes":
            if behind:
                return "with care", f"{name} passes the Alt-Test, but trails {who}", behind.sentence(who)
            reason = (
                f"It beats any constant answer, and matches annotators within the allowance of ε = {test.epsilon:g}."
            )
            return "yes", f"{name} can stand in for {who}", reason
        if behind:
            cause = "That is not chance." if self.reference.against == "pooled" else behind.sentence(who)
            remedy = "A better prompt or model, or aligning the judge, may close the gap."
            return "no", f"{name} agrees with {who} less than they do with each other", f"{cause} {remedy}"
        if test.outcome == "fails":
            if more := test.rows_to_pass:
                reason = f"Showing it would take at least {counted(more, 'more row')}, each labelled by two annotators."
                return "cannot tell", f"{name} may be as good as {who}, but has not shown it", reason
            return "no", f"{name} fails the Alt-Test", "Too often, an annotator is closer to the others than it is."
        if not self._gap:
            remedy, shared = self.reference.human(self.score.metric).note, self.reference.to_label(FEWEST_ROWS)
            reason = (
                f"Whether that is good enough shows once two annotators share {shared} rows. {remedy} "
                "Or give the task goals, on the Tasks page or in task.yaml: then one annotator is enough."
            )
            return "cannot tell", f"{name} beats any constant answer, but has no yardstick", reason
        if self._gap.clearly_level:
            return "with care", f"{name} keeps up with {who}, but the Alt-Test cannot confirm it", test.summary
        twice = 3 * self._gap.people.rows / self.reference.counting
        share = "each" if self._gap.people.rows >= self.score.rows else f"{about(twice):,} of them"
        more_rows = f"About {self._more(3 * self.score.rows)}, {share} labelled twice, would halve the intervals."
        reason = test.summary if test.outcome == "undefined" else f"{test.summary} {more_rows}"
        return "cannot tell", f"{name} may or may not keep up with {who}", reason

    @cached_property
    def _gap(self) -> "_Gap | None":
        """Against pooled labels, since people are scored against single people too."""
        reference = self.reference
        if reference.against != "pooled":
            reference = Reference(reference.task, reference.labels, form=reference.form)
        judge, people = reference.score(self.answers, reference.lead, self.name), self.reference.human(reference.lead)
        return None if None in (judge.value, people.value) else _Gap(judge, people)


def _shortfall(missed: Sequence[Reading]) -> str:
    words = {CAUGHT: "misses too many failures", FALSE_ALARMS: "raises too many false alarms"}
    if all(each.aim.title in words for each in missed):
        return " and ".join(dict.fromkeys(words[each.aim.title] for each in missed))
    return f"misses {'a goal' if len(missed) == 1 else f'{len(missed)} goals'}"


class _Gap:
    """How far a judge's score is above people's, with an interval made from the two scores' own."""

    def __init__(self, judge: Score, people: Score) -> None:
        self.judge, self.people = judge, people
        merit = metric_named(judge.metric).merit
        (low, ours, high), (their_low, theirs, their_high) = (
            sorted(map(merit, (score.low, score.value, score.high))) for score in (judge, people)
        )
        gap, slack = ours - theirs, SLACK * abs(theirs)
        self.clearly_behind = gap < -slack and gap + math.hypot(high - ours, theirs - their_low) < 0
        self.clearly_level = gap - math.hypot(ours - low, their_high - theirs) > -slack

    def sentence(self, who: str) -> str:
        return f"{self.judge.title} against single labels is {self.judge.text}; among {who}, {self.people.text}."
