"""What a transaction knows of itself. It sees each of its statements, so no query or write can forget its part."""

import re
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Engine, event

from calibrant.store.backend import Backend, Mode
from calibrant.store.visibility import PLACEHOLDER, HalfDone

_WRITES = re.compile(r'\s*(INSERT|REPLACE|UPDATE|DELETE)(?: OR \w+)?(?: INTO| FROM)? "?(\w+)', re.IGNORECASE)
_CASCADES = {"rows", "tasks", "raters", "judge_versions"}


@dataclass
class Transaction:
    backend: Backend
    mode: Mode
    topics: set[str] = field(default_factory=set)
    """What it has changed; see `changes`."""
    _half_done: HalfDone | None = None

    def half_done(self, connection: Connection) -> HalfDone:
        """Only this transaction's own writes can change it, so it is read once."""
        if self._half_done is None:
            self._half_done = HalfDone.read(connection)
        return self._half_done

    def wrote(self, table: str) -> None:
        if table in HalfDone.TABLES:
            self._half_done = None


def transaction_of(connection: Connection) -> Transaction:
    return connection.get_execution_options()["transaction"]


def watch(engine: Engine) -> None:
    event.listen(engine, "before_cursor_execute", _show_what_is_seen, retval=True)
    event.listen(engine, "after_cursor_execute", _note_topics)


def _show_what_is_seen(connection: Connection, _cursor: Any, statement: str, values: Any, *_: Any) -> tuple[str, Any]:
    if PLACEHOLDER in statement:
        statement = transaction_of(connection).half_done(connection).fill_in(statement)
    return statement, values


def _note_topics(connection: Connection, cursor: Any, statement: str, _values: Any, context: Any, _: bool) -> None:
    # A statement that returns records has no count of them yet.
    if (write := _WRITES.match(statement)) and (cursor.rowcount or cursor.description):
        transaction, (verb, table) = transaction_of(connection), write.groups()
        transaction.wrote(table)
        transaction.topics.update(context.execution_options.get("topics", [table]))
        if verb.upper() == "DELETE" and table in _CASCADES:
            transaction.topics.add("deletions")
