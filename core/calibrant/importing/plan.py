"""Checks an import whole, and then stores all of it or nothing."""

import shlex
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from calibrant.errors import FileError, InputError, Problem
from calibrant.files import Table
from calibrant.importing import copies
from calibrant.importing.answers import Answers, AnswerSet, read_answers
from calibrant.importing.findings import Findings
from calibrant.importing.images import with_shown_images
from calibrant.importing.proposals import likely_meaning, possible_answers
from calibrant.importing.ratings import RatingPlan, Slot, save_judge
from calibrant.importing.redacted import as_redacted
from calibrant.importing.request import ExternalJudge, Person, PersonColumn, Request
from calibrant.importing.rows import RowPlan
from calibrant.models import Row
from calibrant.models.imports import ImportRecord
from calibrant.names import counted, fold, listed, quote
from calibrant.projects.columns import check_layout, save_layout
from calibrant.projects.sealing import place_new_rows, taught_by_relatives
from calibrant.store import Project
from calibrant.store.staging import Progress, Stage

SUSPECT_COPY = 20
"""From this many labels on, another person's that are nearly all equal are worth a remark."""


@dataclass(frozen=True)
class Imported:
    new_rows: int
    known_rows: int
    new_ratings: int
    changed_ratings: int
    known_ratings: int
    notes: list[str]
    new_reasons: int = 0
    new_figures: int = 0
    """Stored answers that got a confidence or a cost."""
    dry_run: bool = False
    problems: list[Problem] = field(default_factory=list)
    """In a dry run, all that would refuse the import. The counts are then those of the other lines."""

    def additions(self) -> str:
        parts = [(self.new_rows, "row"), (self.new_ratings, "rating"), (self.changed_ratings, "changed rating")]
        said = [counted(count, noun) for count, noun in [*parts, (self.new_reasons, "reason")] if count]
        figures = f"the confidence or cost of {counted(self.new_figures, 'answer')}"
        return " and ".join(said + [figures] * bool(self.new_figures))

    def remarks(self) -> list[str]:
        parts = [(self.known_rows, "row"), (self.known_ratings, "rating")]
        known = " and ".join(counted(count, noun) for count, noun in parts if count)
        return [f"Already stored: {known}."] * bool(known) + self.notes

    def summary(self) -> str:
        additions = self.additions()
        if not self.dry_run:
            return "\n".join([f"Imported {additions}." if additions else "Nothing new.", *self.remarks()])
        verdict = f"Would import {additions}." if additions else "Nothing new."
        if self.problems:
            verdict = f"{counted(len(self.problems), 'problem')} would refuse the file."
            verdict += f" Apart from that, it holds {additions}." * bool(additions)
        return "\n".join(
            [*map(str, self.problems), verdict, *self.remarks(), "This was a dry run: nothing was stored."]
        )


class ImportPlan:
    """What an import would store, and what stands in its way. Making one changes nothing."""

    def __init__(self, project: Project, table: Table, request: Request) -> None:
        table = as_redacted(project, with_shown_images(table, request, project.layout), request)
        self.project, self.table, self.request = project, table, request
        for label in request.labels:
            if not isinstance(label.rater, PersonColumn) and not label.rater.name.strip():
                raise InputError(f"Say who gave the ratings in {quote(label.column)}.")
            if (label.confidence_column or label.cost_column) and not isinstance(label.rater, ExternalJudge):
                raise InputError("Only a judge's answers have a confidence or a cost. Name the judge with --judge ID.")
        self.moment = project.imports.moment()
        self.findings = Findings(table)
        self.rows = RowPlan(project, table, request, self.findings)
        answers = read_answers(table, request, self.rows.ids, self.rows.keys, self.findings)
        people = {fold(person.name): person for person in project.annotators.all()}
        self.ratings = RatingPlan(table, request, self.rows, answers, people)
        self.people = {who.name: who.model_labelled for _, who in answers.sets if isinstance(who, Person)}
        if people and (new := [name for name in self.people if fold(name) not in people]):
            self._note_new_people(new, answers)

    def _note_new_people(self, new: list[str], answers: Answers) -> None:
        """A misspelt name, or a copy of a file under another, would otherwise become a second person unnoticed."""
        self.findings.notes.append(f"New among the annotators: {listed(map(quote, new), 10)}.")
        closest = copies.closest_annotator(self.project, answers) if len(self.people) == 1 else None
        if closest and closest.equal >= max(SUSPECT_COPY, 0.95 * closest.shared):
            self.findings.notes.append(f"{copies.describe(closest)}. A mended copy belongs under that name.")

    @property
    def problems(self) -> list[Problem]:
        return sorted(self.table.problems + self.findings.problems, key=lambda problem: problem.line or 0)

    @property
    def bad_rows(self) -> int:
        return len(self.findings.bad_rows) + len({problem.line for problem in self.table.problems})

    @property
    def conflicts(self) -> list[Problem]:
        """Stored ratings that the import would change."""
        return list(self.ratings.conflicts())

    @property
    def outcome(self) -> Imported:
        notes, count = self.table.notes + self.findings.notes, self.ratings.count
        if reasons := dict.fromkeys(label.reason_column for label in self.request.labels if label.reason_column):
            notes.append(f"Reasons and comments come from {', '.join(map(quote, reasons))}.")
        if corrected := count("corrected"):
            notes.append(f"Kept as corrected since they were first imported: {counted(corrected, 'rating')}.")
        if emptied := self.ratings.emptied:
            notes.append(f"Kept, since an empty cell takes nothing back: {counted(emptied, 'stored rating')}.")
        if differing := count("other_figures"):
            notes.append(
                f"Kept, since changing them takes --replace: the confidence or cost of {counted(differing, 'answer')}."
            )
        if drawn := count("redrawn", "random"):
            notes.append(f"Now marked as drawn at random: {counted(drawn, 'label')}.")
        if joined := count("redrawn", "imported"):
            notes.append(f"No longer set apart, since every row is labelled: {counted(joined, 'label')}.")
        if picked := count("new", "targeted"):
            notes.append(
                f"Set apart from the scores, since their rows were picked for labelling: {counted(picked, 'label')}."
            )
        return Imported(
            new_rows=len(self.rows.new),
            known_rows=len(set(self.rows.ids) - {""}) - len(self.rows.new) if self.request.adds_rows else 0,
            new_ratings=count("new"),
            changed_ratings=count("changed"),
            known_ratings=count("known"),
            new_reasons=count("explained"),
            new_figures=count("measured"),
            notes=notes,
        )

    @property
    def redrawn(self) -> int:
        return self.ratings.count("redrawn")

    def without_bad_rows(self) -> "ImportPlan":
        if not self.bad_rows:
            return self
        good = self.table.take(index for index in range(len(self.table)) if index not in self.findings.bad_rows)
        notes = [*good.notes, f"Left out: {counted(self.bad_rows, 'bad row')}."]
        return ImportPlan(self.project, replace(good, problems=[], notes=notes), self.request)

    def is_stale(self) -> bool:
        """Whether the project has changed in a way that bears on this plan. Work on other ratings does not."""
        imports = self.project.imports
        return imports.edited_since(self.moment) or self.ratings.touches(imports.rated_since(self.moment))


def plan_import(project: Project, table: Table, request: Request) -> ImportPlan:
    with project.db.read():
        plan = ImportPlan(project, table, request)
        return plan.without_bad_rows() if request.skip_bad_rows else plan


def run_import(
    project: Project,
    table: Table,
    request: Request,
    dry_run: bool = False,
    progress: Progress = lambda *_: None,
    storing: Callable[[], None] = lambda: None,
) -> Imported:
    """Nobody's label waits for it: it checks without the write lock, and writes in short turns.

    What `storing` writes is stored with the import, or not at all.
    """
    if dry_run:
        plan = plan_import(project, table, request)
        outcome = plan.outcome
        return replace(outcome, dry_run=True, problems=_obstacles(plan), notes=outcome.notes + _remedies(plan))
    plan = project.staging.run(lambda stage: _store(_sound_plan(project, table, request), stage, progress, storing))
    if plan.rows.new:
        place_new_rows(project)  # it reads every row, so it comes after the lock
    return plan.outcome


def _store(plan: ImportPlan, stage: Stage, progress: Progress, storing: Callable[[], None]) -> ImportPlan:
    project, rows = plan.project, plan.rows
    check_layout(project, rows.layout)
    now, ratings = time.time(), plan.ratings.to_store.height
    number, slots = stage.begin(lambda: _set_up_on_record(plan, now, ratings), len(rows.new), ratings, progress)
    keys = dict(zip(rows.new, stage.row_keys, strict=True))
    stage.add_rows(rows.new_rows())
    plan.ratings.stage(stage, keys, slots, number, now)
    taught = taught_by_relatives(project, (Row(keys[name], name, cells) for name, cells in rows.new_rows()))
    with stage.revealing(plan.is_stale):
        for version, learned in taught:
            project.judges.mark_learned(version, learned)
        if rows.new:
            project.imports.save(project.imports.get(number).replace(first_row=stage.row_keys.start))
        storing()
    return plan


def _sound_plan(project: Project, table: Table, request: Request) -> ImportPlan:
    plan = plan_import(project, table, request)
    if problems := plan.problems or _obstacles(plan):
        raise FileError(problems, _remedies(plan))
    return plan


def _obstacles(plan: ImportPlan) -> list[Problem]:
    conflicts = [] if plan.request.replace else plan.conflicts
    remedy = "Changing stored ratings takes --replace."
    return plan.problems + [replace(conflict, cause=f"{conflict.cause} {remedy}") for conflict in conflicts]


def _remedies(plan: ImportPlan) -> list[str]:
    """The options that settle problems without a change to the file."""
    remedies = []
    for label in plan.request.labels:
        if unknown := plan.findings.unknown_labels.get(label.task.name):
            value = unknown.most_common(1)[0][0][:80]
            pair = shlex.quote(f"{value}={likely_meaning(value, possible_answers(label.task.kind)) or ''}")
            remedies.append(
                f"--value OLD=NEW says what a value means, as in --value {pair}. An empty NEW is no answer."
            )
            break
    if plan.findings.repeated_ids:
        remedies.append("--repeats rename gives a later line with a repeated id an id of its own.")
    if plan.findings.repeated_ids or plan.findings.repeated_answers:
        remedies.append("--repeats first keeps the first of the lines that contradict each other.")
    return remedies


def _set_up_on_record(plan: ImportPlan, at: float, ratings: int) -> tuple[int, list[Slot]]:
    """Notes what the import makes, so that it can be taken back. One that adds nothing has no record, and number 0."""
    project, layout = plan.project, plan.project.layout
    tasks, people = {task.id for task in project.tasks.all()}, {person.rater for person in project.annotators.all()}
    versions = project.imports.versions_in_use()
    slots = _set_up(plan)
    if not (ratings or plan.rows.new):
        return 0, slots
    raters = {rater for _, rater, _ in slots}
    record = ImportRecord(
        file=plan.table.name,
        at=at,
        rows=len(plan.rows.new),
        ratings=ratings,
        replaced=plan.ratings.count("changed"),
        new_tasks=sorted({task for task, _, _ in slots} - tasks),
        raters=sorted(raters),
        new_raters=sorted(raters - people - versions.keys()),
        versions_before={rater: versions[rater] for rater in sorted(raters & versions.keys())},
        gave_roles=not layout.outputs,
        new_columns=[name for name in project.layout.columns if name not in layout.columns],
    )
    return project.imports.save(record), slots


def _set_up(plan: ImportPlan) -> list[Slot]:
    """Stores the layout, the tasks and the raters. Returns the task, rater and version of each set of ratings."""
    project = plan.project
    save_layout(project, plan.rows.layout)
    proposed = {label.task.name: label.task for label in plan.request.labels}
    tasks = {name: task if task.id else project.tasks.save(task) for name, task in proposed.items()}
    people = project.annotators.ensure_all(plan.people)
    answered: dict[ExternalJudge, set[int]] = defaultdict(set)
    for given in plan.ratings.sets:
        if isinstance(given.rater, ExternalJudge):
            answered[given.rater].add(tasks[given.task.name].id)
    versions = {who: save_judge(project, who, task_ids) for who, task_ids in answered.items()}

    def slot(given: AnswerSet) -> Slot:
        who, task = given.rater, tasks[given.task.name].id
        if isinstance(who, ExternalJudge):
            return task, versions[who].rater, versions[who].answers_under[task]
        return task, people[fold(who.name)].rater, None

    return list(map(slot, plan.ratings.sets))
