"""A project's settings, and the mark that tells whether anything has changed."""

import secrets
from typing import TypeVar

from sqlalchemy import delete, func, insert, select

from calibrant.models import Setting
from calibrant.store.database import Part
from calibrant.store.tables.core import NOT_TRAFFIC, ratings, rows, settings

S = TypeVar("S", bound=Setting)

LAST_EDIT = "last_edit"


class Settings(Part):
    def get(self, kind: type[S]) -> S:
        with self.db.read() as connection:
            value = connection.scalar(select(settings.c.value).where(settings.c.key == kind.key))
        return kind.model_validate(value or {})

    def save(self, setting: Setting) -> None:
        with self.db.write():
            self._put(setting.key, setting.model_dump(mode="json"))
            self.mark_edit()

    def mark_edit(self) -> None:
        """Every change that scores depend on calls this, unless it only adds rows or ratings."""
        self._put(LAST_EDIT, secrets.token_hex(8))

    def revision(self) -> str:
        """A key for caches. It differs after any change but the arrival and judging of logs, which never pause."""
        with self.db.read() as connection:
            edit = connection.scalar(select(settings.c.value).where(settings.c.key == LAST_EDIT))
            row = connection.scalar(select(func.max(rows.c.id)).where(rows.c.population == "dataset"))
            rating = connection.scalar(select(ratings.c.id).where(NOT_TRAFFIC).order_by(ratings.c.id.desc()).limit(1))
        return f"{edit}-{row}-{rating}"

    def _put(self, key: str, value: object) -> None:
        with self.db.write() as connection:
            connection.execute(delete(settings).where(settings.c.key == key))
            connection.execute(insert(settings).values(key=key, value=value))
