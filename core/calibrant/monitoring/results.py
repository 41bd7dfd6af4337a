"""What the judges said of one log."""

from typing import Any

from pydantic import BaseModel, Field

from calibrant.errors import NotFoundError
from calibrant.models.logs import Status
from calibrant.names import quote
from calibrant.store import Project
from calibrant.store.logs import Logs


class LogScore(BaseModel):
    """One judge's answer to one task."""

    name: str = Field(description="The judge's id.")
    task: str
    value: Any = Field(description="An outcome, a number, text, or a multi-label vector. Null if the judge failed.")
    reason: str | None = Field(description="The judge's reason, or why it failed.")


class LogResult(BaseModel):
    id: str
    status: Status = Field(description="Pending while any judge has yet to answer; then failed if any of them failed.")
    scores: list[LogScore]
    note: str | None = Field(default=None, description="Why the log is waiting, or why it failed.")


def log_result(project: Project, log_id: str) -> LogResult:
    with project.db.read():
        row = project.rows.find(log_id, "logs")
        if row is None:
            raise NotFoundError(f"There is no log {quote(log_id)}.")
        evals = Logs(project.db).evals([row.id])
        judges = {judge.rater: judge for judge in project.judges.all()}
        tasks = {task.id: task for task in project.tasks.all()}
        answers = [r for r in project.ratings.of_rows([row.id]) if r.role == "answer" and r.current]

    scores = []
    for state in evals:
        judge = judges[state.rater]
        if state.status == "done":
            for answer in answers:
                if answer.rater == state.rater and answer.value is not None:
                    task = tasks[answer.task]
                    value = task.kind.to_cell(task.kind.decode(answer.value))
                    scores.append(LogScore(name=judge.id, task=task.name, value=value, reason=answer.reason))
        elif state.status == "failed":
            asked = judge.version.tasks
            scores += [LogScore(name=judge.id, task=task.name, value=None, reason=state.note) for task in asked]
    statuses = {state.status for state in evals}
    status: Status = "pending" if "pending" in statuses else "failed" if "failed" in statuses else "done"
    notes = " ".join(f"{judges[state.rater].id}: {state.note}" for state in evals if state.note)
    return LogResult(id=log_id, status=status, scores=scores, note=notes or None)
