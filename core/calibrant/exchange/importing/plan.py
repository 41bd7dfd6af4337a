"""Checks an import whole, and then stores all of it or nothing."""

from dataclasses import dataclass, replace

from calibrant.alignment.sealing import mark_relatives
from calibrant.errors import FileError, InputError, Problem
from calibrant.exchange.columns import save_layout
from calibrant.exchange.importing.answers import read_answers
from calibrant.exchange.importing.findings import Findings
from calibrant.exchange.importing.ratings import RatingPlan, Stored
from calibrant.exchange.importing.request import Person, PersonColumn, Request
from calibrant.exchange.importing.rows import RowPlan
from calibrant.files import Table
from calibrant.names import counted, fold, listed, quote
from calibrant.store import Project
from calibrant.store.imports import PastImports


@dataclass(frozen=True)
class Imported:
    new_rows: int
    known_rows: int
    new_ratings: int
    changed_ratings: int
    known_ratings: int
    notes: list[str]

    def additions(self) -> str:
        parts = [(self.new_rows, "row"), (self.new_ratings, "rating"), (self.changed_ratings, "changed rating")]
        return " and ".join(counted(count, noun) for count, noun in parts if count)

    def remarks(self) -> list[str]:
        parts = [(self.known_rows, "row"), (self.known_ratings, "rating")]
        known = " and ".join(counted(count, noun) for count, noun in parts if count)
        return [f"Already stored: {known}."] * bool(known) + self.notes

    def summary(self) -> str:
        return "\n".join([f"Imported {self.additions()}." if self.additions() else "Nothing new.", *self.remarks()])


class Plan:
    """What an import would store, and what stands in its way. Making one changes nothing."""

    def __init__(self, project: Project, table: Table, request: Request) -> None:
        self.project, self.table, self.request = project, table, request
        for label in request.labels:
            if not isinstance(label.rater, PersonColumn) and not label.rater.name.strip():
                raise InputError(f"Say who gave the ratings in {quote(label.column)}.")
        self.findings = Findings(table)
        self.rows = RowPlan(project, table, request, self.findings)
        answers = read_answers(table, request, self.rows.ids, self.findings)
        people = {fold(person.name): person for person in project.annotators.all()}
        stored = Stored(self.rows.keys, people, set(project.settings.get(PastImports).digests))
        self.ratings = [RatingPlan(project, table, request, given, stored) for given in answers]
        self.people = {who.name: who.model_labelled for given in answers if isinstance(who := given.rater, Person)}
        if people and (new := [quote(name) for name in self.people if fold(name) not in people]):
            # A misspelt name would otherwise become a second person unnoticed.
            self.findings.notes.append(f"New among the annotators: {listed(new, 10)}.")

    @property
    def problems(self) -> list[Problem]:
        return sorted(self.table.problems + self.findings.problems, key=lambda problem: problem.line or 0)

    @property
    def bad_rows(self) -> int:
        return len(self.findings.bad_rows) + len({problem.line for problem in self.table.problems})

    @property
    def conflicts(self) -> list[Problem]:
        """Stored ratings that the import would change."""
        return [conflict for plan in self.ratings for conflict in plan.conflicts()]

    @property
    def outcome(self) -> Imported:
        notes = self.table.notes + self.findings.notes
        if reasons := dict.fromkeys(label.reason_column for label in self.request.labels if label.reason_column):
            notes.append(f"Reasons and comments come from {', '.join(map(quote, reasons))}.")
        if corrected := sum(plan.corrected for plan in self.ratings):
            notes.append(f"Kept as corrected since they were first imported: {counted(corrected, 'rating')}.")
        if redrawn := self.redrawn:
            notes.append(f"Now marked as drawn at random: {counted(redrawn, 'label')}.")
        return Imported(
            new_rows=len(self.rows.new),
            known_rows=len(set(self.rows.ids) - {""}) - len(self.rows.new) if self.request.adds_rows else 0,
            new_ratings=sum(len(plan.new) for plan in self.ratings),
            changed_ratings=sum(len(plan.changed) for plan in self.ratings),
            known_ratings=sum(plan.known for plan in self.ratings),
            notes=notes,
        )

    @property
    def redrawn(self) -> int:
        return sum(len(plan.redrawn) for plan in self.ratings)

    def without_bad_rows(self) -> "Plan":
        if not self.bad_rows:
            return self
        good = self.table.take(index for index in range(len(self.table)) if index not in self.findings.bad_rows)
        notes = [*good.notes, f"Left out: {counted(self.bad_rows, 'bad row')}."]
        return Plan(self.project, replace(good, problems=[], notes=notes), self.request)


def plan_import(project: Project, table: Table, request: Request) -> Plan:
    with project.db.read():
        plan = Plan(project, table, request)
        return plan.without_bad_rows() if request.skip_bad_rows else plan


def run_import(project: Project, table: Table, request: Request) -> Imported:
    with project.db.write():
        plan = plan_import(project, table, request)
        if plan.problems:
            raise FileError(plan.problems)
        if not request.replace and (conflicts := plan.conflicts):
            remedy = "Changing stored ratings takes --replace."
            raise FileError([replace(conflict, cause=f"{conflict.cause} {remedy}") for conflict in conflicts])
        added = plan.rows.store()
        save_layout(project, plan.rows.layout)
        _store_ratings(project, plan)
        mark_relatives(project, added)
    return plan.outcome


def _store_ratings(project: Project, plan: Plan) -> None:
    proposed = {label.task.name: label.task for label in plan.request.labels}
    tasks = {name: task if task.id else project.tasks.save(task) for name, task in proposed.items()}
    people = project.annotators.ensure_all(plan.people)
    digests = [ratings.store(tasks[ratings.answers.task.name], plan.rows.keys, people) for ratings in plan.ratings]
    past = project.settings.get(PastImports).digests
    if not set(digests) <= set(past):
        project.settings.save(PastImports(digests=tuple(dict.fromkeys([*past, *digests]))))
