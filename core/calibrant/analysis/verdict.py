"""Can this judge be trusted? The answer in plain words."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import polars as pl

from calibrant.analysis.assessment import AFTER_REVIEW, TARGETED, Assessment
from calibrant.analysis.reference import Reference
from calibrant.analysis.results import Difference, Score, about
from calibrant.metrics import metric_named
from calibrant.metrics.alt_test import FEWEST_ROWS
from calibrant.names import counted, quote

Level = Literal["yes", "with care", "cannot tell", "no"]

FEWEST_TO_SPEAK = 10
FULL_COVERAGE = 0.9
SLACK = 0.05
"""A judge keeps up with people while its score is within this share of theirs."""


@dataclass(frozen=True)
class Fact:
    """A sentence in three parts, of which the middle is shown large."""

    lead: str
    figure: str
    rest: str

    def __str__(self) -> str:
        return f"{self.lead} {self.figure} {self.rest}"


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
    level, headline, reason = case.too_little() or case.no_better_than_constant() or case.beside_people()
    if level == "yes" and (case.coverage.value or 0) < FULL_COVERAGE:
        level, reason = "with care", f"{case.coverage.note} Run it on the rest before you rely on it."
    return Verdict(level, headline, reason, _facts(case), _notes(case))


Finding = tuple[Level, str, str]


class _Case:
    """The questions behind a verdict, in the order in which they are asked."""

    def __init__(self, assessment: Assessment) -> None:
        self.assessment, self.reference, self.answers = assessment, assessment.reference, assessment.answers
        self.name, self.who = assessment.name, assessment.who
        self.score, self.coverage = self.reference.scores(
            self.answers, self.name, [self.reference.form.plain, "coverage"]
        )

    def too_little(self) -> Finding | None:
        labelled, rows = self.reference.row_count, self.score.rows
        more = f"Label {counted(FEWEST_ROWS - rows, 'more row')} for a first reading."
        if not labelled:
            return "cannot tell", "there are no blind labels to compare it with", self.assessment.learned_note or more
        answered = len(self.reference.answered(self.answers))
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
        if (truths := self._truths).n_unique() == 1:
            reason = "Always giving that answer would look perfect. Label rows on which another answer is right."
            return "cannot tell", f"every label is {quote(self.reference.task.show(truths[0]), 40)}", reason
        return None

    @cached_property
    def _truths(self) -> pl.Series:
        return self.reference.sample(self.answers).frame["truth"]

    def no_better_than_constant(self) -> Finding | None:
        metrics = dict.fromkeys([self.reference.form.lead])
        constant, difference = min(map(self._against_constant, metrics), key=lambda each: _standing(each[1].gain))
        if difference.winner == "judge":
            return None
        gain, always = difference.gain, f"always answering {quote(self.reference.task.show(constant), 40)}"
        assert gain.value is not None and gain.low is not None
        ours, theirs = difference.first.parts[0], difference.second.parts[0]
        figures = f"{gain.title} is {ours} for the judge, and {theirs} for that constant answer."
        if difference.winner or (gain.value < 1e-12 and gain.rows >= FEWEST_ROWS):
            return "no", f"{self.name} does no better than {always}", figures
        needed = gain.rows * min(max(((gain.value - gain.low) / max(gain.value, 1e-12)) ** 2 - 1, 0.25), 3)
        more = f"About {counted(about(needed), 'more labelled row')} would help to tell."
        return "cannot tell", f"{self.name} may be no better than {always}", f"{figures} {more}"

    def _against_constant(self, metric: str) -> tuple[str, Difference]:
        reference, merit = self.reference, metric_named(metric).merit
        constants = reference.form.constants(self._truths)
        if len(constants) > 1:
            constants.sort(key=lambda value: -merit(reference.point(reference.always(value), metric)))
        return constants[0], reference.difference(self.answers, reference.always(constants[0]), metric, ("judge", ""))

    def beside_people(self) -> Finding:
        test, name, who = self.assessment.alt_test, self.name, self.who
        behind = next((gap for gap in self._gaps if gap.clearly_behind), None)
        if test.outcome == "passes":
            if behind:
                return "with care", f"{name} passes the Alt-Test, but trails {who}", behind.sentence(who)
            reason = (
                f"It beats any constant answer, and matches annotators within the allowance of ε = {test.epsilon:g}."
            )
            return "yes", f"{name} can stand in for {who}", reason
        if behind:
            shown_below = behind.judge.metric == self.score.metric and self.reference.against == "pooled"
            cause = "That is not chance." if shown_below else behind.sentence(who)
            remedy = "A better prompt or model, or aligning the judge, may close the gap."
            return "no", f"{name} agrees with {who} less than they do with each other", f"{cause} {remedy}"
        if test.outcome == "fails":
            if more := test.rows_to_pass:
                reason = f"Showing it would take at least {counted(more, 'more row')}, each labelled by two annotators."
                return "cannot tell", f"{name} may be as good as {who}, but has not shown it", reason
            return "no", f"{name} fails the Alt-Test", "Too often, an annotator is closer to the others than it is."
        if not self._gaps:
            remedy = self.reference.human(self.score.metric).note
            reason = f"Whether that is good enough shows once two annotators share {FEWEST_ROWS} rows. {remedy}"
            return "cannot tell", f"{name} beats any constant answer, but has no yardstick", reason
        if all(gap.clearly_level for gap in self._gaps):
            return "with care", f"{name} keeps up with {who}, but the Alt-Test cannot confirm it", test.summary
        more_rows = f"About {counted(about(3 * self.score.rows), 'more labelled row')} would halve the intervals."
        reason = test.summary if test.outcome == "undefined" else f"{test.summary} {more_rows}"
        return "cannot tell", f"{name} may or may not keep up with {who}", reason

    @cached_property
    def _gaps(self) -> list["_Gap"]:
        """Against pooled labels, since people are scored against single people too."""
        reference, metrics = self.reference, [self.reference.form.lead]
        if reference.against != "pooled":
            reference = Reference(reference.task, reference.labels, form=reference.form)
        pairs = zip(reference.scores(self.answers, self.name, metrics), self.reference.humans(metrics), strict=True)
        return [_Gap(judge, people) for judge, people in pairs if None not in (judge.value, people.value)]


def _standing(gain: Score) -> tuple[bool, bool]:
    """Orders gains from lost to proven."""
    return (gain.value or 0) > 1e-12, (gain.low or 0) > 0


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


def _facts(case: _Case) -> list[Fact]:
    who, test, score = case.who, case.assessment.alt_test, case.score
    ours, theirs, unit = {
        "accuracy": (f"Agrees with {who} on", f"{who.capitalize()} agree with each other on", "of rows"),
        "mae": (f"Differs from {who} by", f"{who.capitalize()} differ from each other by", "on average"),
        "text_similarity": (f"Similarity to {who} is", f"Similarity among {who} is", "out of 1"),
    }[score.metric]
    people = case.reference.human(score.metric)
    share = "all" if case.coverage.value == 1 else f"{case.coverage.parts[0]} of"
    labelled = f"It answered {share} {counted(case.coverage.rows, 'labelled row')}."
    facts = [
        Fact(ours, score.parts[0], f"{unit} ({score.parts[1]}). {labelled}")
        if score.value is not None
        else Fact("Agreement is", "unknown.", score.note),
        Fact(theirs, people.parts[0], f"{unit} ({people.parts[1]}), over {counted(people.rows, 'shared row')}.")
        if people.value is not None
        else Fact(f"Agreement among {who} is", "unknown.", people.note),
        Fact("The Alt-Test", test.outcome_words, test.detail),
    ]
    if picture := case.assessment.picture:
        lead = "Most common mistake:" if picture.matrices else "Largest mistake:"
        facts.append(Fact(lead, "none", "on these rows."))
        for spot in picture.mistakes(1):
            did, where = picture.words(spot, who)
            facts[-1] = Fact(lead, did, f"{where}: {picture.size_at(spot)}.")
    return facts


def _notes(case: _Case) -> list[str]:
    assessment, score = case.assessment, case.score
    notes = [assessment.learned_note, assessment.alt_test.caveats]
    if score.value is not None:
        notes.insert(0, score.note)
    if case.reference.against == "majority_vote":
        notes.insert(0, "The judge is set against the majority, which is easier than one annotator against another.")
    if (finer := case.reference.form.lead) != score.metric and score.value is not None:
        own, people = case.reference.score(case.answers, finer), case.reference.human(finer)
        notes.append(
            f"{own.title}: {own.text}" + f"; among {case.who}, {people.text}" * (people.value is not None) + "."
        )
    for ending in (AFTER_REVIEW, TARGETED):
        for second in assessment.apart(ending, [score.metric]):
            if second.value is not None:
                notes.append(f"{second.title}: {second.text}, over {counted(second.rows, 'row')}.")
    return list(filter(None, notes))
