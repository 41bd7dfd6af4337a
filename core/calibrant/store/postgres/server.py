"""This process's connections to one database. All its projects share them, so that their number is bounded."""

import os
import threading
import time
from contextlib import suppress
from typing import Any
from weakref import WeakSet

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import create_engine

from calibrant.errors import ConnectionLost, StoreError
from calibrant.store.backend import BUSY_SECONDS
from calibrant.store.locks import FOREVER, Lock
from calibrant.store.places import Url
from calibrant.store.portable import to_json
from calibrant.store.postgres.dialect import ADAPTERS
from calibrant.store.transaction import watch

POOL = 12
"""One more connection holds the locks."""
READS = 8
"""How many of the pool ordinary reads may take."""
OLDEST_VERSION = 14
# Each side gives the other up after about 25 seconds of silence, and so a dead machine's locks go. Keepalives
# alone do not do that while a reply is unacknowledged.
_CLIENT = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3, "tcp_user_timeout": 25_000}
_SESSION = f"""
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 25000;
    SET lock_timeout = '{BUSY_SECONDS}s'; SET idle_session_timeout = 0; SET idle_in_transaction_session_timeout = 0;
    SET extra_float_digits = 3; SET standard_conforming_strings = on;
    SET jit = off; SET random_page_cost = 1.1; SET work_mem = '32MB'; SET synchronize_seqscans = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
_servers: dict[Url, "Server"] = {}


def server_of(url: Url) -> "Server":
    return _servers.get(url.parent) or _servers.setdefault(url.parent, Server(url.parent))


class Server:
    def __init__(self, url: Url) -> None:
        self.url = url
        self.engine = create_engine(
            "postgresql+calibrant://",
            creator=self.connect,
            json_serializer=to_json,
            use_native_hstore=False,
            pool_size=POOL,
            max_overflow=0,
            pool_timeout=BUSY_SECONDS,
            pool_use_lifo=True,
        )
        watch(self.engine)
        self.users: WeakSet[Any] = WeakSet()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.reads = threading.Semaphore(READS)
        self._guard = threading.RLock()
        self._keeper: psycopg.Connection | None = None
        self._owned: dict[int, Lock] = {}

    def connect(self) -> psycopg.Connection:
        """Transactions are begun by hand. No statement is prepared, since its best plan differs between projects."""
        try:
            options: dict[str, Any] = {"fallback_application_name": "calibrant", **_CLIENT}
            options |= {} if "PGCONNECT_TIMEOUT" in os.environ else {"connect_timeout": 10}
            options |= conninfo_to_dict(str(self.url), client_encoding="utf8")
            connection = psycopg.connect(autocommit=True, prepare_threshold=None, context=ADAPTERS, **options)
            if problem := _unfit(connection):
                connection.close()
                raise StoreError(f"{self.url} cannot hold projects: {problem}")
            connection.execute(_SESSION)
        except (psycopg.Error, UnicodeError) as error:
            raise ConnectionLost(f"{self.url} cannot be reached: {said(error)}. {_remedy(error)}") from None
        return connection

    def lock(self, key: int, patience: float) -> Lock | None:
        """It polls, since a connection that waited could not take or give up its other locks meanwhile."""
        end = time.monotonic() + patience
        while not (lock := self._try_lock(key)) and (patience == FOREVER or time.monotonic() < end):
            time.sleep(0.05)
        return lock

    def _try_lock(self, key: int) -> Lock | None:
        with self._guard:
            if key in self._owned:  # PostgreSQL would grant it to the same connection again
                return None
            taking = f"SELECT pg_try_advisory_lock({key})"
            if self._keeper is None or (granted := _ask(self._keeper, taking)) is None:
                self._keeper = self.connect()
                if (granted := _ask(self._keeper, taking)) is None:
                    raise ConnectionLost(f"{self.url} gave no lock. Check that PostgreSQL is running, and try again.")
            if not granted:
                return None
            keeper = self._keeper

            def held() -> bool:
                with self._guard:
                    return self._owned.get(key) is lock and bool(_ask(keeper, "SELECT TRUE"))

            def release() -> None:
                with self._guard:
                    if self._owned.get(key) is lock:
                        del self._owned[key]
                        _ask(keeper, f"SELECT pg_advisory_unlock({key})")

            self._owned[key] = lock = Lock(release, held)
            return lock

    def leave(self, user: Any) -> None:
        """The last one to leave hangs up. Any later call connects again."""
        self.users.discard(user)
        if not self.users:
            self.engine.dispose()
            with self._guard:
                if self._keeper is not None and not self._owned:
                    self._keeper.close()


def _ask(keeper: psycopg.Connection, query: str) -> bool | None:
    """None if the connection is lost. After any failure it is closed, so that none of its locks is in doubt."""
    with suppress(psycopg.Error):
        return keeper.execute(query).fetchall()[0][0]
    keeper.close()
    return None


def _unfit(connection: psycopg.Connection) -> str | None:
    if (version := connection.info.server_version // 10_000) < OLDEST_VERSION:
        return f"it runs PostgreSQL {version}. Upgrade it to {OLDEST_VERSION} or later."
    if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
        return f"its encoding is {encoding}. Make a database with: createdb --encoding UTF8 --template template0 NAME"
    return None


def said(error: BaseException) -> str:
    """The first line alone: PostgreSQL's details may quote a record."""
    line = str(error).strip().partition("\n")[0].rpartition("failed: ")[2]
    return " ".join(line.removeprefix("FATAL:").split()).rstrip(".")


def _remedy(error: Exception) -> str:
    """A failure to connect has no code, only words."""
    words = str(error)
    if isinstance(error, psycopg.ProgrammingError | UnicodeError):
        return "Check the URL, whose options are those of libpq, such as ?sslmode=require."
    if "password" in words:
        return "Check the user's name, and give the password in the variable PGPASSWORD or in the file ~/.pgpass."
    if "database" in words and "does not exist" in words:
        return "Check its name, or make it with createdb."
    if "too many" in words or "connection slots" in words:
        return f"Raise max_connections: each Calibrant process takes up to {POOL + 1}."
    return "Check the URL, and that PostgreSQL is running and admits this user from this machine."


def _after_fork() -> None:
    for server in _servers.values():
        server.engine.dispose(close=False)
        server._start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
