"""Sets one rater's imported answers against what the store holds from them."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from calibrant.errors import InputError, Problem
from calibrant.exchange.importing.answers import Answers
from calibrant.exchange.importing.request import ExternalJudge, Request
from calibrant.files import Table
from calibrant.models import Annotator, Draw, JudgeSpec, Rating, cell_text
from calibrant.names import fold, quote
from calibrant.store import Project
from calibrant.store.imports import Imports, Revision
from calibrant.tasks import Task


class Stored(NamedTuple):
    """What the project held when the import began."""

    rows: Mapping[str, int]
    people: Mapping[str, Annotator]
    """By folded name."""
    digests: Collection[str]


class RatingPlan:
    def __init__(self, project: Project, table: Table, request: Request, answers: Answers, stored: Stored) -> None:
        self.project, self.table, self.request, self.answers = project, table, request, answers
        self.new: list[str] = []
        self.changed: dict[str, str] = {}
        """The stored value that each changed answer would replace, by original id."""
        self.redrawn: list[str] = []
        """Unchanged labels that are only now stated to be a random sample."""
        self.known = 0
        self.corrected = 0
        """Answers that were imported before and have been corrected since."""
        self._compare(stored)

    def conflicts(self) -> Iterator[Problem]:
        task, name = self.answers.task, quote(self.answers.rater.name)
        for key, stored in self.changed.items():
            value, index, label = self.answers.given[key]
            cause = f"{name} has {quote(task.show(stored))} stored for {quote(key)}, not {quote(task.show(value))}."
            yield self.table.problem(index, label.column, cause)

    def digest(self, rater: int, task: Task) -> str:
        values = sorted((key, given[0]) for key, given in self.answers.given.items())
        return hashlib.blake2b(json.dumps([rater, task.id, values]).encode(), digest_size=12).hexdigest()

    def store(self, task: Task, keys: Mapping[str, int], people: Mapping[str, Annotator]) -> str:
        """Returns the digest by which these answers will be known again."""
        who = self.answers.rater
        if isinstance(who, ExternalJudge):
            rater, version = self._save_judge(who, task)
            draw: Draw | None = None
        else:
            rater, version = people[fold(who.name)].rater, None
            draw = "random" if self.request.random_sample else "imported"

        def rating(key: str) -> Rating:
            value, index, label = self.answers.given[key]
            reason = cell_text(self.table.columns[label.reason_column][index]) if label.reason_column else ""
            return Rating(
                keys[key],
                task.id,
                rater,
                value,
                role="answer" if version else "label",
                version=version,
                reason=reason or None,
                draw=draw,
                imported=True,
                run=self.request.run,
            )

        self.project.ratings.add(map(rating, [*self.new, *self.changed, *self.redrawn]))
        return self.digest(rater, task)

    def _compare(self, stored: Stored) -> None:
        task = self.answers.task
        rater, version = self._stored_rater(stored)
        if rater is None or not task.id:
            self.new = list(self.answers.given)
            return
        revisions = list(Imports(self.project.db).revisions(task.id, rater, version))
        current = {revision.row: revision for revision in revisions if revision.current}
        once_imported = {(old.row, old.value) for old in revisions if old.imported and not old.current}
        same_file = self.digest(rater, task) in stored.digests
        for key, (value, _, _) in self.answers.given.items():
            now = current.get(stored.rows.get(key, 0))
            if now is None:
                self.new.append(key)
            elif now.value == value:
                self._keep(key, now)
            elif same_file or (not now.imported and (now.row, value) in once_imported):
                self.corrected += 1
            elif now.value is None:
                self.new.append(key)
            else:
                self.changed[key] = now.value

    def _keep(self, key: str, now: Revision) -> None:
        self.known += 1
        if self.request.random_sample and now.imported and now.draw == "imported":
            self.redrawn.append(key)

    def _stored_rater(self, stored: Stored) -> tuple[int | None, int | None]:
        """The rater's key and, for a judge, the version that its answers are filed under; None for a new one."""
        who = self.answers.rater
        if not isinstance(who, ExternalJudge):
            person = stored.people.get(fold(who.name))
            return (person.rater if person else None), None
        spec = self._spec(who)
        for version in self.project.judges.versions(who.name):
            if version.spec == spec and self.answers.task.id in version.answers_under:
                return version.rater, version.answers_under[self.answers.task.id]
        return None, None

    def _spec(self, who: ExternalJudge) -> JudgeSpec:
        judge = self.project.judges.find(who.name)
        spec = judge.version.spec if judge else JudgeSpec(kind="imported")
        if spec.kind != "imported":
            raise InputError(f"The judge {quote(who.name)} is one that Calibrant runs. Import under another id.")
        return spec.replace(llm_client=who.llm_client or spec.llm_client, model=who.model or spec.model)

    def _save_judge(self, who: ExternalJudge, task: Task) -> tuple[int, int]:
        judge = self.project.judges.find(who.name)
        answered = {task.id, *(judge.version.answers_under if judge else ())}
        tasks = [other for other in self.project.tasks.all() if other.id in answered]
        version = self.project.judges.save(who.name, self._spec(who), tasks)
        return version.rater, version.answers_under[task.id]
