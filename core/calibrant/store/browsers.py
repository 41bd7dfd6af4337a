"""The browsers that have looked at a project. Each has a record among the raters, to hold what it was shown."""

from sqlalchemy import delete, literal, select

from calibrant.models import Frozen
from calibrant.store.database import Part
from calibrant.store.portable import upsert
from calibrant.store.tables.core import exposures, raters
from calibrant.store.tables.labelling import handouts
from calibrant.store.tables.notes import notes_seen

_BROWSERS = raters.c.kind == "browser"


class Browser(Frozen):
    answered: bool = False
    """Its user has said who they are, and nobody else has labelled in it since."""
    person: int | None = None
    """Who they said that they are; None for someone who does not label."""
    ruled_out: tuple[int, ...] = ()
    """People who they said that they are not."""


class Browsers(Part):
    def get(self, mark: str) -> Browser:
        with self.db.read() as connection:
            details = connection.scalar(select(raters.c.details).where(_BROWSERS, raters.c.name == mark))
        return Browser.model_validate(details or {})

    def save(self, mark: str, browser: Browser) -> None:
        details = browser.model_dump(mode="json")
        new = upsert(raters).values(kind="browser", name=mark, details=details).execution_options(topics=["browsers"])
        with self.db.write() as connection:
            connection.execute(new.on_conflict_do_update(["kind", "name"], set_={"details": details}))

    def rater(self, mark: str) -> int:
        """What stands for the browser's user in exposures, until they have a name."""
        if (found := self._find(mark)) is None:
            with self.db.write():
                self.save(mark, self.get(mark))
                return self.rater(mark)
        return found

    def hand_over(self, mark: str, person: int) -> None:
        """What the browser was shown becomes what the person was shown. The earlier of two times stands."""
        if (own := self._find(mark)) is None:
            return
        with self.db.write() as connection:
            for table in (exposures, notes_seen):
                columns = [column for column in table.c if column.name != "rater"]
                seen = select(*columns, literal(person)).where(table.c.rater == own)
                new = upsert(table).from_select([*columns, table.c.rater], seen)
                at = new.excluded.created_at
                connection.execute(
                    new.on_conflict_do_update(
                        list(table.primary_key), set_={"created_at": at}, where=at < table.c.created_at
                    )
                )
                connection.execute(delete(table).where(table.c.rater == own))

    def people(self) -> set[int]:
        """All who have sat at one: to label, or to give their name."""
        dealt = select(raters.c.id).where(select(1).where(handouts.c.rater == raters.c.id).exists())
        with self.db.read() as connection:
            named = [details["person"] for details in connection.scalars(select(raters.c.details).where(_BROWSERS))]
            return {*connection.scalars(dealt), *filter(None, named)}

    def _find(self, mark: str) -> int | None:
        with self.db.read() as connection:
            return connection.scalar(select(raters.c.id).where(_BROWSERS, raters.c.name == mark))
