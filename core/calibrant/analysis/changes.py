"""What one judge, or version, fixed and broke beside another: on unsealed rows, or as a final check on sealed ones."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from calibrant.analysis.attending import attended
from calibrant.analysis.evidence import Evidence, tuned_by_hand
from calibrant.analysis.results import Difference, in_points
from calibrant.errors import InputError, NotFoundError
from calibrant.judging.roster import earlier_version, version_named
from calibrant.lazy import cached_property
from calibrant.models import JudgeVersion
from calibrant.names import counted, quote
from calibrant.projects.sealing import Sides, fixed_sealing, keep_sealing, relatives, sealing_of, sides_of
from calibrant.store import Project
from calibrant.tasks import Task

Outcome = Literal["better", "worse", "cannot tell"]


def names_of(first: JudgeVersion, second: JudgeVersion) -> tuple[str, str]:
    if first.rater == second.rater:
        return f"version {first.number}", f"version {second.number}"
    return first.judge, second.judge


@dataclass
class Change:
    """From the first version to the second, on some labelled rows that are all `sealed`, or none of them."""

    evidence: Evidence
    first: JudgeVersion
    second: JudgeVersion
    rows: Collection[int]
    sealed: bool = False
    called: tuple[str, str] | None = None
    """Their names in a sentence, where a page has better ones."""

    def __post_init__(self) -> None:
        self.project, self.task = self.evidence.project, self.evidence.task
        self.names = self.called or names_of(self.first, self.second)
        self.reference = self.evidence.blind.only(self.rows)
        self.before, self.after = self._answers(self.first), self._answers(self.second)

    def _answers(self, version: JudgeVersion) -> pl.DataFrame:
        """An aligned judge may know its own rows' labels by heart, so there its cross-validation answers stand in."""
        if self.sealed:
            return self.evidence.answers(version)
        if not version.spec.aligned:
            return self.project.frames.answers(self.task, version, with_learned=True)
        own = self.evidence.answers(version)
        answers = self.project.alignments.get(version).tested | dict(own.iter_rows())
        return pl.DataFrame({"row": list(answers), "value": list(answers.values())}, own.schema)

    @cached_property
    def difference(self) -> Difference:
        """Its gain is above 0 where the second is the better, also by a measure of error."""
        return self.reference.difference(self.after, self.before, self.reference.lead, ("second", "first"))

    @cached_property
    def _changed(self) -> tuple[list[int], list[int]]:
        return self.reference.changed_rows(self.after, self.before) if self.difference.gain.rows else ([], [])

    @property
    def counts(self) -> tuple[int, int]:
        """How many rows were fixed, and how many broken."""
        return len(self._changed[0]), len(self._changed[1])

    # Which sealed rows changed would give away their labels, and tell an author what to write the next prompt for.

    @property
    def fixed(self) -> list[int]:
        """Rows on which the second is closer to people."""
        return [] if self.sealed else self._changed[0]

    @property
    def broken(self) -> list[int]:
        return [] if self.sealed else self._changed[1]

    @property
    def failed(self) -> list[int]:
        """Rows that the second failed on."""
        return [] if self.sealed else self._failed

    @cached_property
    def _failed(self) -> list[int]:
        return sorted(set(self.after.filter(pl.col("value").is_null())["row"]).intersection(self.reference.rows))

    def _failures_as_worst(self) -> pl.DataFrame:
        form = self.reference.form

        def worst(labels: list[str]) -> str:
            def closeness(answer: str) -> float:
                return float(form.closeness(pl.Series(labels), pl.Series([answer] * len(labels))).mean())

            return min(form.extremes(labels), key=closeness)

        failed = self.reference.only(self._failed).labels.group_by("row").agg("value")
        made = [(row, worst(labels)) for row, labels in failed.iter_rows()]
        return pl.concat([self.after.drop_nulls("value"), pl.DataFrame(made, self.after.schema, orient="row")])

    @cached_property
    def outcome(self) -> Outcome:
        """A lead does not count while it may come from failing on the hard rows."""
        if self.difference.winner == "first":
            return "worse"
        if self.difference.winner != "second":
            return "cannot tell"
        if not self._failed:
            return "better"
        cautious = self.reference.difference(self._failures_as_worst(), self.before, self.reference.lead)
        return "better" if cautious.winner == "A" else "cannot tell"

    @property
    def headline(self) -> str:
        first, second = self.names
        second = second if self.first.rater != self.second.rater and not self.called else second.capitalize()
        if self.difference.gain.value is None:
            return f"{second} cannot be compared with {first}."
        if self.outcome == "worse":
            return f"{second} is worse than {first}."
        if self.outcome == "better":
            return f"{second} is ahead of {first} on these rows." if self.tuned else f"{second} is better than {first}."
        if self.difference.winner:
            return f"{second} is ahead of {first}, but perhaps only by failing on hard rows."
        return f"{second} cannot be told apart from {first}."

    @property
    def gain(self) -> tuple[str, str]:
        """The gain and its interval, as text."""
        value, ends = self.difference.gain.parts
        return in_points(value), ends.replace("%", "")

    @property
    def figures(self) -> str:
        after, before, gain = self.difference.first, self.difference.second, self.difference.gain
        rows = counted(gain.rows, "sealed row" if self.sealed else "unsealed row")
        if not gain.rows:
            return f"No {'' if self.sealed else 'un'}sealed row has a blind label and an answer from both."
        tally = "On {}, it fixed {:,} and broke {:,}.".format(rows, *self.counts)
        if gain.value is None:
            return f"{tally} {gain.note}"
        change = f"{gain.title} went from {before.parts[0]} to {after.parts[0]}"
        return "{} {}{}: a gain of {} ({}).".format(tally, self._behind_the_margin, change, *self.gain)

    @cached_property
    def _behind_the_margin(self) -> str:
        """A margin over the goals says little without the figures that have the bars."""
        moves = (self.reference.difference(self.after, self.before, metric) for metric, _ in self.reference.lead.bars)
        return "".join(f"{m.first.title} went from {m.second.parts[0]} to {m.first.parts[0]}. " for m in moves)

    @cached_property
    def tuned(self) -> bool:
        """Whether either was shaped by some of these rows."""
        learned = self.evidence.learned(self.first) | self.evidence.learned(self.second)
        return not self.sealed and not learned.isdisjoint(self.rows)

    @cached_property
    def glimpsed(self) -> int:
        """Sealed rows that other pages, such as Agreement, had shown with an answer before the second was written."""
        if not (self.sealed and tuned_by_hand(self.second)):
            return 0
        seen = self.project.ratings.exposed_before(self.task.id, self.second.created_at)
        return len(seen.intersection(self.reference.rows))

    @property
    def checks(self) -> int:
        """How often this task's sealed rows have been asked for a final check, of any judge."""
        return len(self.project.tuning.checks(self.task))

    @property
    def notes(self) -> list[str]:
        notes = []
        if failed := len(self._failed):
            notes.append(f"It failed on {counted(failed, 'row')}, which the figures leave out.")
        if self.tuned and (self.first.spec.aligned or self.second.spec.aligned):
            notes.append("Preliminary: where an aligned judge learned from a row, its cross-validation answer counts.")
        if self.tuned:
            notes.append("Rows that a judge was tuned on flatter it. Only the final check, on sealed rows, is proof.")
        if self.sealed and self.difference.gain.rows:
            notes.append(checks_note(self.checks))
            if self.glimpsed:
                notes.append(
                    f"Other pages had shown {self.glimpsed:,} of these rows, with a judge's answer, before "
                    f"{self.names[1]} was written. If it was written to mend them, this flatters it."
                )
        return notes

    def __str__(self) -> str:
        return " ".join([self.headline, self.figures, *self.notes])

    def to_json(self) -> dict[str, Any]:
        def ids(keys: list[int]) -> list[str]:
            return [row.original_id for row in self.project.rows.get(keys)]

        difference, first, second = self.difference, self.first.judge, self.second.judge
        return {
            "difference": difference.gain.noting(*self.notes).record() | {"rater": second},
            "fixed": ids(self.fixed),
            "broken": ids(self.broken),
            "failed": ids(self.failed),
            "fixed_count": self.counts[0],
            "broken_count": self.counts[1],
            "before": difference.second.record() | {"rater": first, "version": self.first.number},
            "after": difference.first.record() | {"rater": second, "version": self.second.number},
            "verdict": self.outcome,
            "summary": str(self),
            "sealed": self.sealed,
            "final_checks": self.checks,
        }


def checks_note(checks: int) -> str:
    if not checks:
        return "No final check has been asked of this task's sealed rows."
    luck = " The more there are, the likelier that one looks good by luck." * (checks > 1)
    return f"{counted(checks, 'final check has', 'final checks have')} been asked of this task's sealed rows.{luck}"


def labelled_sides(evidence: Evidence) -> Sides:
    """Of the rows with a blind label. It fixes the seal, as an alignment does: these rows are about to be seen."""
    project = evidence.project
    if not evidence.blind.row_count:
        return Sides([], [])
    return sides_of(project, keep_sealing(project, sealing_of(project)), evidence.blind.rows)


def note_tuning(project: Project, version: JudgeVersion, keys: Collection[int]) -> None:
    """Its author is shown these rows, so no later version of the judge is scored on them, or on their relatives.

    Give all that were compared, not only the mistakes: a score without just those would flatter.
    """
    if version.spec.runnable and (new := set(keys) - project.tuning.rows(version.rater)):
        sealing = fixed_sealing(project) or keep_sealing(project, sealing_of(project))
        project.tuning.add_rows(version.rater, relatives(project, sealing, project.rows.get(new)))


def final_check(evidence: Evidence, first: JudgeVersion, second: JudgeVersion) -> Change:
    """From stored answers. It is counted, unless it has nothing to tell."""
    change = Change(evidence, first, second, labelled_sides(evidence).sealed, sealed=True)
    if change.difference.gain.rows:
        evidence.project.tuning.add_check(evidence.task, first, second)
    return change


@attended
def diff(project: Project, task_name: str, first: str, second: str, sealed: bool = False) -> Change:
    """Of two judges, each named as `ID` or `ID@VERSION`. It calls no model."""
    task = project.tasks.get(task_name)
    versions = version_named(project, first), version_named(project, second)
    for name, version in zip((first, second), versions, strict=True):
        if task.id not in version.answers_under:
            raise NotFoundError(f"{quote(name)} does not answer {quote(task.name)}. Name another task, or version.")
    if versions[0].id == versions[1].id:
        raise InputError(f"Both name version {versions[0].number} of {quote(versions[0].judge)}. Give two that differ.")
    evidence = Evidence(project, task)
    if sealed:
        return final_check(evidence, *versions)
    change = Change(evidence, *versions, labelled_sides(evidence).open)
    if versions[0].rater == versions[1].rater and any(change.counts):
        note_tuning(project, versions[1], change.rows)
    return change


def news_of(project: Project, version: JudgeVersion) -> list[tuple[Task, Change]]:
    """What it changed since the version before, for each task that can tell. Only figures are for display."""
    news = []
    for task in project.tasks.all():
        if task.id in version.answers_under and (before := earlier_version(project, version, task)):
            evidence = Evidence(project, task)
            if evidence.blind.row_count:
                rows = sides_of(project, sealing_of(project), evidence.blind.rows).open
                news.append((task, Change(evidence, before, version, rows)))
    return [(task, change) for task, change in news if change.difference.gain.rows]
