"""Batches at providers, and the calls that wait in them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from calibrant.models.batches import Batch, Batched
from calibrant.store.database import Part, batches
from calibrant.store.tables.judging import batched
from calibrant.store.tables.judging import batches as table

_FIELDS = [field.name for field in fields(Batched)]
_COLUMNS = {"id", "version", "stop_asked", "note"}


class Batches(Part):
    def all(self) -> list[Batch]:
        """Oldest first, with the ended ones whose order is still open."""
        with self.db.read() as connection:
            records = connection.execute(select(table)).mappings().all()
        found = (Batch(**record["state"], **{name: record[name] for name in _COLUMNS}) for record in records)
        return sorted(found, key=lambda batch: (batch.sent_at, batch.id))

    def open(self, versions: Collection[int | None] | None = None) -> list[Batch]:
        return [one for one in self.all() if one.stage != "ended" and (versions is None or one.version in versions)]

    def add(self, batch: Batch, items: Iterable[Batched] = ()) -> None:
        with self.db.write() as connection:
            connection.execute(insert(table).values(state=_state(batch), **batch.model_dump(include=_COLUMNS)))
            for some in batches(items):
                values = [{"batch": batch.id, **{name: getattr(item, name) for name in _FIELDS}} for item in some]
                connection.execute(insert(batched), values)

    def save(self, batch: Batch) -> None:
        """All but the judge and `stop_asked`, which another process may just have changed."""
        with self.db.write() as connection:
            connection.execute(update(table).where(table.c.id == batch.id).values(state=_state(batch), note=batch.note))

    def ask_to_stop(self, versions: Collection[int]) -> None:
        with self.db.write() as connection:
            connection.execute(update(table).where(table.c.version.in_(versions)).values(stop_asked=True))

    def note(self, versions: Collection[int | None], note: str) -> None:
        with self.db.write() as connection:
            connection.execute(update(table).where(table.c.version.in_(versions)).values(note=note))

    def end(self, batch: Batch) -> None:
        """Lets go of its rows. What it cost is kept for as long as its order has a batch that is open."""
        batch.stage, batch.note = "ended", None
        with self.db.write() as connection:
            self.save(batch)
            connection.execute(delete(batched).where(batched.c.batch == batch.id))
            ordered = [one for one in self.all() if one.order.name == batch.order.name]
            if all(one.stage == "ended" for one in ordered):
                connection.execute(delete(table).where(table.c.id.in_([one.id for one in ordered])))

    def requests(self, batch: Batch) -> list[int]:
        query = select(batched.c.request).distinct().where(batched.c.batch == batch.id).order_by(batched.c.request)
        with self.db.read() as connection:
            return list(connection.scalars(query))

    def items(self, batch: Batch, requests: Iterable[int]) -> dict[int, list[Batched]]:
        """Of those requests that are still waited for."""
        query = select(*(batched.c[name] for name in _FIELDS)).where(batched.c.batch == batch.id).order_by(batched.c.id)
        found: dict[int, list[Batched]] = {}
        with self.db.read() as connection:
            for some in batches(requests):
                for record in connection.execute(query.where(batched.c.request.in_(some))):
                    found.setdefault(record.request, []).append(Batched(*record))
        return found

    def move(self, source: Batch, target: Batch, worst: Mapping[int, float]) -> None:
        """The requests that `worst` names."""
        which = batched.c.batch == source.id, batched.c.request == bindparam("number")
        moved = update(batched).where(*which).values(batch=target.id, worst=bindparam("most"))
        with self.db.write() as connection:
            for some in batches(worst.items()):
                connection.execute(moved, [{"number": number, "most": most} for number, most in some])

    def settle(self, batch: Batch, requests: Iterable[int]) -> None:
        with self.db.write() as connection:
            for some in batches(requests):
                connection.execute(delete(batched).where(batched.c.batch == batch.id, batched.c.request.in_(some)))

    def rows(self, versions: Collection[int], among: Iterable[int] | None = None) -> set[int]:
        """Those that wait for a call."""
        query = _of(versions, batched.c.row)
        queries = [query] if among is None else (query.where(batched.c.row.in_(some)) for some in batches(among))
        with self.db.read() as connection:
            return {key for one in queries for key in connection.scalars(one)}

    def asked(self, versions: Collection[int], digests: Iterable[str]) -> set[tuple[str, int]]:
        """Of these requests, the digest and repeat of those that are in a batch."""
        query = _of(versions, batched.c.digest, batched.c.repeat)
        with self.db.read() as connection:
            found = (connection.execute(query.where(batched.c.digest.in_(some))) for some in batches(digests))
            return {(digest, repeat) for records in found for digest, repeat in records}


def _of(versions: Collection[int], *columns: Any) -> Any:
    # The empty text keeps SQLite off the index by batch, through which it would read a whole batch for a few rows.
    return select(*columns).where((batched.c.batch + "").in_(select(table.c.id).where(table.c.version.in_(versions))))


def _state(batch: Batch) -> dict[str, Any]:
    return batch.model_dump(mode="json", exclude=_COLUMNS)
