"""Writes tables anew, which alone clears deleted text out of their files. It gives way to whoever needs one."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait

import psycopg
from psycopg import errors

from calibrant.store.backend import READERS_SECONDS

PATIENCE = 0.3
"""The seconds for which anyone may have to wait."""
_OLDER = """
    SELECT 1 FROM pg_stat_activity WHERE pid != pg_backend_pid() AND usesysid IS NOT NULL AND (
        age(backend_xid) > age(%(now)s::xid) OR datname = current_database() AND age(backend_xmin) > age(%(now)s::xid)
    )
"""
_GIVE_WAY = """
    SELECT pg_cancel_backend(%(worker)s) FROM pg_locks
    WHERE waitstart < now() - %(patience)s * interval '1 second' AND %(worker)s = ANY(pg_blocking_pids(pid)) LIMIT 1
"""


class Rewriter:
    def __init__(self, worker: psycopg.Connection, watcher: psycopg.Connection) -> None:
        self._worker, self._watcher = worker, watcher

    def rewrite(self, tables: Mapping[str, str]) -> list[str]:
        """From names to identifiers. Returns those that were in use, from which deleted records were only removed."""
        # A table is rewritten with all that any snapshot may still see, so those from before must end first.
        [(now,)] = self._worker.execute("SELECT xid(pg_current_xact_id())").fetchall()
        end = time.monotonic() + READERS_SECONDS
        while self._worker.execute(_OLDER, {"now": now}).fetchone():
            _pause(end)
        self._worker.execute("SET lock_timeout = '200ms'")  # while it waits for a reader, all others wait for it
        in_use = []
        for name, table in tables.items():
            if not self._rewritten(table):
                self._watcher.execute(f"VACUUM (ANALYZE, INDEX_CLEANUP ON) {table}")
                in_use.append(name)
        return in_use

    def _rewritten(self, table: str) -> bool:
        end, asking = (
            time.monotonic() + READERS_SECONDS,
            {"worker": self._worker.info.backend_pid, "patience": PATIENCE},
        )
        with ThreadPoolExecutor(1) as pool:
            while True:
                work = pool.submit(self._worker.execute, f"VACUUM (FULL, ANALYZE) {table}")
                try:
                    while wait([work], 0.05).not_done:
                        self._watcher.execute(_GIVE_WAY, asking)
                    work.result()
                    return True
                except errors.QueryCanceled:
                    return False
                except errors.LockNotAvailable:
                    _pause(end)
                finally:
                    if not work.done():  # with nobody watching, it would keep everyone waiting
                        self._worker.cancel_safe()


def _pause(end: float) -> None:
    if time.monotonic() > end:
        raise psycopg.OperationalError("another program has kept a transaction open")
    time.sleep(0.1)
