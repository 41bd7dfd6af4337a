"""The record of each job, from which any process can watch, stop or resume it."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Executable, delete, func, insert, select, update

from calibrant.models import JudgeVersion, Population
from calibrant.models.jobs import JobKind, JobRecord, Relay
from calibrant.models.runs import Call
from calibrant.store.calls import WAS_MADE
from calibrant.store.database import Part
from calibrant.store.tables.core import ratings, rows
from calibrant.store.tables.jobs import jobs
from calibrant.store.tables.judging import calls


class Jobs(Part):
    def add(self, record: JobRecord) -> None:
        """In place of any earlier job of its name."""
        with self.db.write():
            self.remove(record.name)
            self._write(insert(jobs).values(record.model_dump(mode="json")))

    def save(self, record: JobRecord) -> None:
        """All but `stop_asked`, which another process may just have set; and nothing once another has taken over."""
        with self.db.write():
            if self.is_latest(record):
                self._set(record.name, record.model_dump(mode="json", exclude={"name", "order", "stop_asked"}))

    def is_latest(self, record: JobRecord) -> bool:
        with self.db.read() as connection:
            now = connection.execute(select(jobs.c.started_at, jobs.c.relay).filter_by(name=record.name)).first()
        return now is not None and (now.started_at, Relay(**now.relay).turn) == record.attempt

    def stop_asked(self, name: str) -> bool:
        with self.db.read() as connection:
            return bool(connection.scalar(select(jobs.c.stop_asked).filter_by(name=name)))

    def any_relayed(self) -> bool:
        """Whether there is a job that a server would take over, were its owner gone."""
        return bool(self._relayed())

    def _relayed(self) -> list[str]:
        unended = jobs.c.state.in_(["running", "interrupted"]), ~jobs.c.stop_asked
        with self.db.read() as connection:
            found = connection.execute(select(jobs.c.name, jobs.c.relay).where(*unended))
            return [name for name, relay in found if Relay(**relay).is_open]

    def ask_to_stop(self, name: str) -> None:
        self._set(name, {"stop_asked": True})

    def remove(self, name: str) -> None:
        self._write(delete(jobs).where(jobs.c.name == name))

    def find(self, name: str) -> JobRecord | None:
        return next(iter(self._fetch(select(jobs).where(jobs.c.name == name))), None)

    def latest(self, kinds: Collection[JobKind], limit: int) -> list[JobRecord]:
        """Newest first. After `limit` of them come any older ones that run, or that a server would take over."""
        query = select(jobs).where(jobs.c.kind.in_(kinds)).order_by(jobs.c.started_at.desc())
        newest = query.with_only_columns(jobs.c.name).limit(limit).correlate(None)
        with self.db.read():
            alive = (jobs.c.state == "running") | jobs.c.name.in_(self._relayed())
            return self._fetch(query.where(jobs.c.name.in_(newest) | alive))

    def paid(self, run: str, since: float, version: JudgeVersion | None = None) -> tuple[int, float | None]:
        """The number and the cost of the calls that a run has stored."""
        made = calls.c.run == run, calls.c.created_at >= since, WAS_MADE
        query = select(func.count(), func.sum(calls.c.cost)).where(*made)
        with self.db.read() as connection:
            number, cost = connection.execute(query.where(calls.c.version == version.id) if version else query).one()
        return number, cost

    def has_stored(self, call: Call) -> bool:
        same = select(1).select_from(calls).filter_by(row=call.row, digest=call.digest, created_at=call.created_at)
        with self.db.read() as connection:
            return bool(connection.scalar(select(same.exists())))

    def last_row(self, population: Population) -> int | None:
        with self.db.read() as connection:
            return connection.scalar(select(func.max(rows.c.id)).filter_by(population=population))

    def rows_reached(self, run: str, since: float, version: JudgeVersion) -> tuple[set[int], set[int]]:
        """The rows for which a run has stored anything, and those of them on which a call failed."""
        asked = select(calls.c.row).where(
            calls.c.version == version.id, calls.c.run == run, calls.c.created_at >= since
        )
        rated = select(ratings.c.row).where(
            ratings.c.rater == version.rater, ratings.c.run == run, ratings.c.created_at >= since
        )
        with self.db.read() as connection:
            failed = set(connection.scalars(asked.where(calls.c.error.is_not(None))))
            return set(connection.scalars(asked.union(rated))), failed

    def _set(self, name: str, values: dict[str, Any]) -> None:
        self._write(update(jobs).where(jobs.c.name == name).values(values))

    def _write(self, statement: Executable) -> None:
        """It marks no change, since no result rests on a job's record."""
        with self.db.write() as connection:
            connection.execute(statement.execution_options(topics=[]))

    def _fetch(self, query: Any) -> list[JobRecord]:
        with self.db.read() as connection:
            return [JobRecord.model_validate(dict(record)) for record in connection.execute(query).mappings()]
