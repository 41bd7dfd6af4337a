"""The record of each run, from which any process can watch, stop or resume it."""

from typing import Any

from sqlalchemy import insert, select, update

from calibrant.models.runs import RunOptions, RunRecord, RunReport
from calibrant.store.database import Part
from calibrant.store.tables.judging import runs


class Runs(Part):
    def add(self, options: RunOptions, report: RunReport) -> int:
        with self.db.write() as connection:
            return connection.execute(insert(runs).values(_started(options, report)).returning(runs.c.id)).scalar_one()

    def update(self, key: int, report: RunReport) -> bool:
        """Returns whether someone has asked the run to stop."""
        return self._set(key, report=report.model_dump())

    def restart(self, key: int, options: RunOptions, report: RunReport) -> None:
        self._set(key, **_started(options, report))

    def ask_to_stop(self, key: int) -> None:
        self._set(key, stop_asked=True)

    def get(self, key: int) -> RunRecord:
        with self.db.read() as connection:
            return RunRecord.model_validate(connection.execute(select(runs).where(runs.c.id == key)).one()._asdict())

    def latest(self, limit: int) -> list[RunRecord]:
        with self.db.read() as connection:
            records = connection.execute(select(runs).order_by(runs.c.id.desc()).limit(limit)).mappings()
            return [RunRecord.model_validate(dict(record)) for record in records]

    def _set(self, key: int, **values: Any) -> bool:
        with self.db.write() as connection:
            return bool(
                connection.scalar(update(runs).where(runs.c.id == key).values(values).returning(runs.c.stop_asked))
            )


def _started(options: RunOptions, report: RunReport) -> dict[str, Any]:
    return {"options": options.model_dump(mode="json"), "report": report.model_dump(), "stop_asked": False}
