"""Logs, and the state of the evals that they name."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import astuple, fields
from typing import Any

import polars as pl
from sqlalchemy import Select, bindparam, func, or_, select, update

from calibrant.models import Cell, Row
from calibrant.models.logs import LogEval
from calibrant.store.database import Part, insert_many
from calibrant.store.rows import Rows
from calibrant.store.tables.core import judge_versions, raters, ratings, rows
from calibrant.store.tables.judging import calls
from calibrant.store.tables.labelling import label_requests
from calibrant.store.tables.monitoring import audit_rows, log_evals, logs

_FIELDS = [field.name for field in fields(LogEval)]
_EVALS = select(*(log_evals.c[name] for name in _FIELDS))
_IN_TURN = log_evals.c.due_at, log_evals.c.row
_LOGS: dict[str, Any] = {"topics": ["logs"]}
_TRAFFIC = {
    logs.c.row: pl.Int64,
    logs.c.logged_at: pl.Float64,
    rows.c.arrived_at: pl.Float64,
    logs.c.sample_data: pl.Boolean,
    log_evals.c.status: pl.String,
    log_evals.c.version: pl.Int64,
}


def _due(rater: int, by: float) -> Select[Any]:
    query = _EVALS.filter_by(status="pending", rater=rater).where(log_evals.c.due_at <= by)
    return query.order_by(*_IN_TURN)


class Logs(Part):
    def add(self, times: Iterable[tuple[int, float]], evals: Iterable[LogEval], sample_data: bool = False) -> None:
        """Makes logs of rows that were just stored, given as (key, time of the call)."""
        with self.db.write() as connection:
            columns = ["row", "logged_at", "sample_data"]
            insert_many(connection, logs, columns, ((key, at, sample_data) for key, at in times))
            insert_many(connection, log_evals, _FIELDS, map(astuple, evals))

    def find(self, ids: Collection[str]) -> dict[str, Row]:
        query = select(rows.c.id).where(rows.c.population == "logs", rows.c.original_id.in_(ids))
        with self.db.read() as connection:
            return {row.original_id: row for row in Rows(self.db).get(connection.scalars(query))}

    def versions_in_use(self) -> dict[str, int]:
        """Each judge's version, without reading its spec, which can hold megabytes of examples."""
        query = select(raters.c.name, judge_versions.c.id).join(judge_versions).where(judge_versions.c.in_use)
        with self.db.read() as connection:
            return dict(connection.execute(query.order_by(raters.c.id)).all())

    def evals(self, keys: Collection[int]) -> list[LogEval]:
        return self._evals(_EVALS.where(log_evals.c.row.in_(keys)).order_by(log_evals.c.rater))

    def due(self, rater: int, by: float, limit: int | None) -> list[LogEval]:
        """Pending evals whose turn has come, those that were never tried first."""
        return self._evals(_due(rater, by).limit(limit))

    def claim(self, rater: int, lane: int, by: float, most: int, among: Collection[int] | None) -> list[LogEval]:
        """Marks as the lane's those that are due and in no other lane. Nobody waits for anybody."""
        free = _due(rater, by).where(log_evals.c.lane.is_(None), *([log_evals.c.row.in_(among)] if among else []))
        with self.db.write(unseen=True, in_turn=False) as connection:
            states = self._evals(free.limit(most).with_for_update(skip_locked=True, key_share=True))
            if states:
                taken = update(log_evals).where(log_evals.c.row.in_([state.row for state in states]))
                connection.execute(taken.filter_by(rater=rater).values(lane=lane))
        return states

    def lanes(self, rater: int) -> set[int]:
        """Those that have claimed any of the judge's logs."""
        query = select(log_evals.c.lane).distinct().filter_by(rater=rater).where(log_evals.c.lane.is_not(None))
        with self.db.read() as connection:
            return set(connection.scalars(query))

    def free(self, rater: int, lanes: Collection[int]) -> None:
        claimed = update(log_evals).filter_by(rater=rater).where(log_evals.c.lane.is_not(None))
        with self.db.write(unseen=True) as connection:
            connection.execute(claimed.where(log_evals.c.lane.in_(lanes)).values(lane=None))

    def judges_due(self, by: float) -> list[str]:
        pending = select(1).where(log_evals.c.status == "pending", log_evals.c.rater == raters.c.id)
        query = select(raters.c.name).where(pending.where(log_evals.c.due_at <= by).exists()).order_by(raters.c.id)
        with self.db.read() as connection:
            return list(connection.scalars(query))

    def save(self, evals: Iterable[LogEval]) -> None:
        """A log that has changed since its state was read stays pending: the judge may have seen the earlier text."""
        changed = ["status", "version", "attempts", "due_at", "note"]
        same = (log_evals.c.row == bindparam("log"), log_evals.c.rater == bindparam("judge"))
        if not (given := {(state.row, state.rater): state for state in evals}):
            return
        with self.db.write() as connection:
            for now in self.evals({row for row, _ in given}):
                if now.status != "done" and given.get((now.row, now.rater), now).revision != now.revision:
                    self._retire(now.row, [given.pop((now.row, now.rater)).rater])
            values = [
                {"log": e.row, "judge": e.rater, **{name: getattr(e, name) for name in changed}} for e in given.values()
            ]
            if values:
                connection.execute(update(log_evals).where(*same, log_evals.c.status != "done"), values)

    def is_with_people(self, row: int) -> bool:
        """Whether anyone has labelled the log, or has been asked to."""
        asked = (select(1).where(table.c.row == row).exists() for table in (audit_rows, label_requests))
        labelled = select(1).where(ratings.c.row == row, ratings.c.role != "answer").exists()
        with self.db.read() as connection:
            return bool(connection.scalar(select(or_(labelled, *asked))))

    def set_cells(self, row: int, cells: Mapping[str, Cell]) -> None:
        text = json.dumps(cells, ensure_ascii=False, separators=(",", ":"))
        with self.db.write() as connection:
            connection.execute(update(rows).where(rows.c.id == row).values(cells=text).execution_options(**_LOGS))

    def ask_anew(self, row: int, judges: Collection[int]) -> None:
        own = update(log_evals).where(log_evals.c.row == row, log_evals.c.rater.in_(judges))
        anew = {"status": "pending", "version": None, "attempts": 0, "due_at": 0, "note": None}
        with self.db.write() as connection:
            connection.execute(own.values(**anew, revision=log_evals.c.revision + 1))
            self._retire(row, judges)

    def _retire(self, row: int, judges: Collection[int]) -> None:
        """Their answers and calls stay, as history."""
        answers = update(ratings).where(ratings.c.row == row, (ratings.c.rater + 0).in_(judges))
        versions = select(judge_versions.c.id).where(judge_versions.c.rater.in_(judges))
        made = update(calls).where(calls.c.row == row, (calls.c.version + 0).in_(versions))
        with self.db.write() as connection:
            connection.execute(answers.values(current=False, current_blind=False).execution_options(**_LOGS))
            connection.execute(made.values(current=False))

    def hold(self, rater: int, cause: str | None) -> int:
        """Notes on the judge's untried evals why it cannot be used, or with None that it can. Returns their number."""
        untried = {"status": "pending", "rater": rater, "attempts": 0}
        with self.db.write() as connection:
            stale = update(log_evals).filter_by(**untried).where(log_evals.c.note.is_distinct_from(cause))
            connection.execute(stale.values(note=cause))
            return connection.scalar(select(func.count()).select_from(log_evals).filter_by(**untried)) or 0

    def held_by(self, rater: int) -> str | None:
        """What holds up the first of the judge's untried evals, and so all that have come since."""
        query = select(log_evals.c.note).filter_by(status="pending", rater=rater, attempts=0)
        with self.db.read() as connection:
            return connection.scalar(query.order_by(*_IN_TURN).limit(1))

    def reopen_failed(self, rater: int) -> None:
        failed = update(log_evals).filter_by(status="failed", rater=rater)
        with self.db.write() as connection:
            connection.execute(failed.values(status="pending", version=None, attempts=0, due_at=0, note=None))

    def cause_of_waiting(self, rater: int) -> str | None:
        query = select(log_evals.c.note).filter_by(status="pending", rater=rater).where(log_evals.c.note.is_not(None))
        with self.db.read() as connection:
            return connection.scalar(query.order_by(*_IN_TURN).limit(1))

    def raters_named(self) -> set[int]:
        """The judges that any log names."""
        statuses = log_evals.c.status.in_(["pending", "done", "failed"])  # lets the index be used
        named = select(1).where(statuses, log_evals.c.rater == raters.c.id).exists()
        with self.db.read() as connection:
            return set(connection.scalars(select(raters.c.id).where(named)))

    def traffic(self, rater: int, since: float = 0.0) -> pl.DataFrame:
        """row, logged_at, arrived_at, sample_data, status, version: the logs that name a judge."""
        query = (
            select(*_TRAFFIC)
            .select_from(logs.join(rows).join(log_evals, log_evals.c.row == logs.c.row))
            .where(log_evals.c.rater == rater, logs.c.logged_at >= since)
        )
        with self.db.read() as connection:
            records = list(map(tuple, connection.execute(query)))
        schema = {column.name: kind for column, kind in _TRAFFIC.items()}
        return pl.DataFrame(records, schema=schema, orient="row").sort("logged_at", "row")

    def without_evals(self) -> list[int]:
        """Logs that name no judge: its name was misspelt, or it has been deleted."""
        named = select(1).where(log_evals.c.row == logs.c.row).exists()
        with self.db.read() as connection:
            return list(connection.scalars(select(logs.c.row).where(~named).order_by(logs.c.row)))

    def _evals(self, query: Any) -> list[LogEval]:
        with self.db.read() as connection:
            return [LogEval(*record) for record in connection.execute(query)]
