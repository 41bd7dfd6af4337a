"""What differs between SQLite and PostgreSQL. All other SQL runs on both."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Engine, Select, Table

from calibrant.errors import StoreError
from calibrant.store.locks import Lock

if TYPE_CHECKING:
    import polars as pl

BUSY_SECONDS = 120
"""How long a write waits for another."""
READERS_SECONDS = 60
"""How long erasing waits for those who can still see the text."""

Schema = Mapping[str, "type[pl.DataType]"]


class Mode(NamedTuple):
    """What a transaction is for. `Database.write` explains it."""

    writing: bool
    in_turn: bool = True
    foreign_keys: bool = True


class Backend(ABC):
    engine: Engine
    name: str
    """For messages."""
    queues_writers: bool
    """Those of other processes get their turn in order. Otherwise they poll for it."""
    plans_scans: bool
    """It knows when to read a table and not an index. Otherwise its indexes all end in the id, which helps to tell."""
    batches_in_a_turn: int
    """Of staged ratings that come as a frame, as many as it stores in about a fifth of a second."""
    any_key: Any
    """The value that lets the database choose a record's id."""
    merge_setting: str
    """SQL that takes a setting's key and a JSON object, and adds that object's entries to the setting."""

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def replaced(self) -> bool:
        """Whether the project that was opened has since been deleted, or another put in its place."""

    def room_to_read(self) -> AbstractContextManager[None]:
        """Where connections are few, reads wait here, and leave some for writes and for work that others await."""
        return nullcontext()

    @abstractmethod
    def begin(self, mode: Mode) -> Connection: ...

    def commit(self, connection: Connection) -> None:
        connection.commit()

    @abstractmethod
    def failure(self, error: Exception, writing: bool) -> StoreError | None:
        """None where the error is a fault of the statement, and not of the store."""

    @abstractmethod
    def lock(self, name: str, patience: float) -> Lock | None: ...

    def last_knock(self) -> object:
        """Where writers poll: it changes whenever one of another process finds the turn taken."""
        return None

    @abstractmethod
    def insert(self, connection: Connection, table: Table, columns: Sequence[str], records: Iterable[tuple]) -> bool:
        """Returns whether there were any."""

    def insert_frame(self, connection: Connection, table: Table, frame: "pl.DataFrame") -> bool:
        return self.insert(connection, table, frame.columns, frame.iter_rows())

    @abstractmethod
    def frame(self, connection: Connection, query: Select[*tuple[Any, ...]], schema: Schema) -> "pl.DataFrame": ...

    @abstractmethod
    def counters(self, connection: Connection) -> dict[str, int]:
        """The highest key ever given in each table that never reuses one, not even a deleted record's."""

    @abstractmethod
    def set_counters(self, connection: Connection, highest: Mapping[str, int]) -> None: ...

    @abstractmethod
    def later_records(self, connection: Connection, table: Table) -> ColumnElement[bool]:
        """A condition that holds for at least those records of the table that this snapshot does not have."""

    @abstractmethod
    def migrating(self, write: AbstractContextManager[Connection]) -> AbstractContextManager[Connection]:
        """Enters the write in which migrations run, and adds what they leave to each database."""

    def filling(self, write: AbstractContextManager[Connection]) -> AbstractContextManager[Connection]:
        """Enters the write that fills a new store, which nobody else has open."""
        return write

    @abstractmethod
    def study(self, thoroughly: bool) -> None:
        """Lets the query planner learn of bulk inserts: of all, or only of those that have doubled a table."""

    @abstractmethod
    def compact(self) -> list[str]:
        """Until then, the store's unused parts may still hold what was deleted or changed.

        They still may in the tables that it returns, which could not be cleared without keeping others waiting.
        """

    @abstractmethod
    def close(self) -> None: ...
