"""A project's settings, and the marks that tell what has changed."""

from typing import Any, TypeVar

from sqlalchemy import select

from calibrant.models import Setting
from calibrant.store.changes import EVERYTHING, Depends
from calibrant.store.database import MARKS, Part
from calibrant.store.portable import upsert
from calibrant.store.tables.core import settings

S = TypeVar("S", bound=Setting)


class Settings(Part):
    def get(self, kind: type[S]) -> S:
        return kind.model_validate(self._value(kind.key))

    def save(self, setting: Setting) -> None:
        new = upsert(settings).values(key=setting.key, value=setting.model_dump(mode="json"))
        changed = {"value": new.excluded.value}
        saved = new.on_conflict_do_update(["key"], set_=changed, where=settings.c.value != new.excluded.value)
        with self.db.write() as connection:
            connection.execute(saved.execution_options(topics=[f"settings:{setting.key}"]))

    def marks(self) -> dict[str, str]:
        """By topic. Any write, from any process, replaces the marks of its topics when it ends."""
        return self._value(MARKS)

    def revision(self, depends: Depends = EVERYTHING) -> dict[str, str]:
        """Differs after any change to what is depended on."""
        return depends.among(self.marks())

    def _value(self, key: str) -> dict[str, Any]:
        with self.db.read() as connection:
            return connection.scalar(select(settings.c.value).where(settings.c.key == key)) or {}
