"""Tasks, with every version of their guidelines."""

import time

from sqlalchemy import delete, insert, select, update

from calibrant.errors import InputError, NotFoundError
from calibrant.names import fold, quote, suggest
from calibrant.store.database import Part
from calibrant.store.settings import Settings
from calibrant.store.tables.core import guidelines, tasks
from calibrant.tasks import Task


class Tasks(Part):
    def all(self) -> list[Task]:
        current = (guidelines.c.task == tasks.c.id) & (guidelines.c.version == tasks.c.guidelines_version)
        query = select(tasks, guidelines.c.text.label("guidelines")).join(guidelines, current).order_by(tasks.c.id)
        with self.db.read() as connection:
            return [Task.model_validate(dict(record)) for record in connection.execute(query).mappings()]

    def get(self, name: str) -> Task:
        known = self.all()
        for task in known:
            if fold(task.name) == fold(name):
                return task
        raise NotFoundError(f"There is no task {quote(name)}. {suggest(name, (task.name for task in known))}")

    def save(self, task: Task) -> Task:
        """Adds a task, or updates the one with its id. Changed guidelines become a new version of them."""
        with self.db.write() as connection:
            known = {other.id: other for other in self.all()}
            before = known.pop(task.id, None)
            if any(fold(other.name) == fold(task.name) for other in known.values()):
                raise InputError(f"There is already a task {quote(task.name)}. Choose another name.")
            rewritten = before is None or before.guidelines != task.guidelines
            version = (before.guidelines_version if before else 0) + rewritten
            values = task.model_dump(mode="json", include={"name", "kind", "required"}) | {
                "guidelines_version": version
            }
            if before is None:
                key = connection.execute(insert(tasks).values(values).returning(tasks.c.id)).scalar_one()
            else:
                key = before.id
                connection.execute(update(tasks).where(tasks.c.id == key).values(values))
            if rewritten:
                connection.execute(
                    insert(guidelines).values(task=key, version=version, text=task.guidelines, created_at=time.time())
                )
            Settings(self.db).mark_edit()
        return task.model_copy(update={"id": key, "guidelines_version": version})

    def guideline_history(self, task: Task) -> dict[int, str]:
        query = select(guidelines.c.version, guidelines.c.text).where(guidelines.c.task == task.id)
        with self.db.read() as connection:
            return dict(connection.execute(query.order_by(guidelines.c.version)).all())

    def delete(self, task: Task) -> None:
        """Removes the task with all of its ratings."""
        with self.db.write() as connection:
            connection.execute(delete(tasks).where(tasks.c.id == task.id))
            Settings(self.db).mark_edit()
