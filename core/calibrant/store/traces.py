"""The spans of live traces. They are kept after their trace has become a log, since more may follow."""

from collections.abc import Collection, Iterable
from dataclasses import astuple, fields

from sqlalchemy import delete, func, select, update

from calibrant.models.logs import LiveTrace
from calibrant.store.database import Part, batches, insert_many
from calibrant.store.tables.monitoring import spans, traces

_FIELDS = [field.name for field in fields(LiveTrace)]
_SELECT = select(*(traces.c[name] for name in _FIELDS))


class Traces(Part):
    def get(self, ids: Iterable[str]) -> dict[str, LiveTrace]:
        with self.db.read() as connection:
            found = (connection.execute(_SELECT.where(traces.c.id.in_(batch))).all() for batch in batches(ids))
            return {record.id: LiveTrace(*record) for batch in found for record in batch}

    def span_ids(self, ids: Iterable[str]) -> set[tuple[str, str]]:
        query = select(spans.c.trace, spans.c.id)
        with self.db.read() as connection:
            found = (connection.execute(query.where(spans.c.trace.in_(batch))).all() for batch in batches(ids))
            return {(trace, span) for batch in found for trace, span in batch}

    def add(self, changed: Collection[LiveTrace], new: Iterable[tuple[str, str, str]]) -> None:
        """`new` holds each span's trace, its own id, and its JSON."""
        with self.db.write() as connection:
            for batch in batches(changed):
                connection.execute(delete(traces).where(traces.c.id.in_([trace.id for trace in batch])))
            insert_many(connection, traces, _FIELDS, map(astuple, changed))
            insert_many(connection, spans, ["trace", "id", "data"], new)

    def due(self, by: float, limit: int) -> list[LiveTrace]:
        query = _SELECT.where(traces.c.due_at <= by).order_by(traces.c.due_at, traces.c.id).limit(limit)
        with self.db.read() as connection:
            return [LiveTrace(*record) for record in connection.execute(query)]

    def spans(self, trace: str) -> list[str]:
        with self.db.read() as connection:
            return list(connection.scalars(select(spans.c.data).where(spans.c.trace == trace).order_by(spans.c.id)))

    def settle(self, trace: LiveTrace, has_log: bool) -> bool:
        """False, and nothing changes, if it has got more spans or was erased since it was read."""
        same = update(traces).where(traces.c.id == trace.id, traces.c.due_at == trace.due_at)
        with self.db.write() as connection:
            return bool(connection.execute(same.values(due_at=None, has_log=has_log)).rowcount)

    def without_log(self) -> tuple[int, int]:
        """How many traces wait for more spans, and how many hold nothing to make a log of."""
        query = select(func.count(traces.c.due_at), func.count()).where(~traces.c.has_log)
        with self.db.read() as connection:
            waiting, all_told = connection.execute(query).one()
        return waiting, all_told - waiting

    def forget(self, ids: Iterable[str]) -> None:
        with self.db.write() as connection:
            for batch in batches(ids):
                connection.execute(delete(spans).where(spans.c.trace.in_(batch)))
                connection.execute(delete(traces).where(traces.c.id.in_(batch)))
