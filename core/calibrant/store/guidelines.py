"""The guidelines that cover all tasks are part of what a label was given under, so they have a history too."""

import time

from sqlalchemy import insert, literal, select, update

from calibrant.models import Frozen, Setting
from calibrant.store.database import Part
from calibrant.store.settings import Settings
from calibrant.store.tables.core import guidelines, tasks


class EarlierText(Frozen):
    text: str
    until: dict[int, int]
    """For each task's id, the last version of its guidelines that stood beside this text."""


class EarlierGuidelines(Setting):
    key = "earlier_guidelines"

    texts: tuple[EarlierText, ...] = ()


class GeneralGuidelines(Part):
    def retire(self, text: str) -> None:
        """Files the outgoing text, and starts a new version of every task's guidelines."""
        settings = Settings(self.db)
        current = (guidelines.c.task == tasks.c.id) & (guidelines.c.version == tasks.c.guidelines_version)
        copies = select(tasks.c.id, guidelines.c.version + 1, guidelines.c.text, literal(time.time()))
        with self.db.write() as connection:
            if versions := dict(connection.execute(select(tasks.c.id, tasks.c.guidelines_version)).all()):
                earlier = (*settings.get(EarlierGuidelines).texts, EarlierText(text=text, until=versions))
                settings.save(EarlierGuidelines(texts=earlier))
                columns = ["task", "version", "text", "created_at"]
                connection.execute(insert(guidelines).from_select(columns, copies.join(guidelines, current)))
                connection.execute(update(tasks).values(guidelines_version=tasks.c.guidelines_version + 1))

    def earlier(self, task: int, version: int) -> str | None:
        """The text that stood beside this version of a task's guidelines, or None where it is today's."""
        texts = Settings(self.db).get(EarlierGuidelines).texts
        return next((old.text for old in texts if old.until.get(task, 0) >= version), None)
