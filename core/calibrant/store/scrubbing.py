"""Clears deleted text out of a SQLite file, in turns so short that nobody's save waits.

With `secure_delete`, SQLite overwrites what it deletes. But when it moves records within a page, it can leave their old
copies in the page's unused middle, where they outlive the record. VACUUM clears those, and holds the write lock for
as long as it takes to write the whole file twice. This writes zeros over just those parts, which SQLite never reads:
see "B-tree Pages" in https://www.sqlite.org/fileformat.html. Each page is read and zeroed while nothing else can write
to the file, and means the same before and after. So a reader, a kill or a replayed journal finds no difference.

It is a script that needs the standard library alone, since a process that closes the file loses all its locks on it.
"""

import os
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from io import FileIO

TIDY = 1
"""The `user_version` of a file in which nothing was ever deleted without `secure_delete`."""
PRAGMAS = "synchronous = FULL", "fullfsync = ON", "secure_delete = ON"
"""For every connection to a store. On macOS, fsync alone leaves the data in the drive's cache."""
TURN_SECONDS = 0.2
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By a B-tree page's first byte. Any other page begins with a page's number, or with zeros."""
_MOST_PAGES = 2**25
"""Below it, a page's number begins with 0 or 1."""
_LOCKED_BYTE = 2**30


def connect(path: str, patience: float) -> AbstractContextManager[sqlite3.Connection]:
    db = sqlite3.connect(path, timeout=patience, isolation_level=None)
    for pragma in PRAGMAS:
        db.execute(f"PRAGMA {pragma}")
    return closing(db)


def rewrite(db: sqlite3.Connection) -> None:
    db.execute("VACUUM")
    db.execute(f"PRAGMA user_version = {TIDY}")


def scrub(path: str, patience: float) -> None:
    with (
        FileIO(path, "r+") as file,  # closed last
        connect(path, patience) as db,
        connect(path, patience) as journal,
    ):
        db.execute("PRAGMA wal_autocheckpoint = 0")
        journal.execute(f"PRAGMA busy_timeout = {TURN_SECONDS * 1000:.0f}")
        names = "user_version", "auto_vacuum", "journal_mode", "page_size", "page_count"
        *layout, size, pages = (db.execute(f"PRAGMA {name}").fetchone()[0] for name in names)
        _write_back(db, journal, "PASSIVE", patience)
        if layout != [TIDY, 0, "wal"] or pages > _MOST_PAGES / 2 or _has_written_free_page(db, file, size):
            rewrite(db)
        else:
            places = (at for at in range(size, os.fstat(file.fileno()).st_size, size) if at != _LOCKED_BYTE)
            waiting = [at for at in places if _leftovers(file, at, size)]
            while waiting:
                _until(lambda: _clear_some(db, journal, file, size, waiting), patience)
                time.sleep(TURN_SECONDS * bool(waiting))
            os.fsync(file.fileno())
        _write_back(db, journal, "TRUNCATE", patience)


def _write_back(db: sqlite3.Connection, journal: sqlite3.Connection, how: str, patience: float) -> None:
    """Without the write lock, a checkpoint must follow a write, as SQLite's own do.

    Before SQLite 3.51.3, one that finds nothing to do can lose a save that comes at that instant:
    https://www.sqlite.org/wal.html#walresetbug
    """

    def attempt() -> bool:
        db.execute("BEGIN IMMEDIATE")
        _commit_a_write(db)
        return _is_written_back(journal, how)

    _until(attempt, patience)


def _commit_a_write(db: sqlite3.Connection) -> None:
    """It changes nothing, but every other connection then drops the pages that it holds."""
    db.execute(f"PRAGMA user_version = {db.execute('PRAGMA user_version').fetchone()[0]}")
    db.execute("COMMIT")


def _has_written_free_page(db: sqlite3.Connection, file: FileIO, size: int) -> bool:
    """Another program may have deleted without `secure_delete`. The open read keeps later writes out of the file."""

    def page(number: int) -> bytes:
        file.seek((number - 1) * size)
        return file.read(size)

    db.execute("BEGIN")
    try:
        left = db.execute("PRAGMA freelist_count").fetchone()[0]
        trunk = int.from_bytes(page(1)[32:36])
        while trunk and left > 0:
            listing = page(trunk)
            trunk, count = int.from_bytes(listing[:4]), min(int.from_bytes(listing[4:8]), size // 4 - 2)
            leaves = (int.from_bytes(listing[at : at + 4]) for at in range(8, 8 + 4 * count, 4))
            if any(not leaf or page(leaf).strip(b"\0") for leaf in leaves):
                return True
            left -= count + 1
        return False
    finally:
        db.execute("COMMIT")


def _clear_some(
    db: sqlite3.Connection, journal: sqlite3.Connection, file: FileIO, size: int, waiting: list[int]
) -> bool:
    """While this holds the write lock and the journal is written back, no other process writes to the file."""
    db.execute("BEGIN IMMEDIATE")
    end = time.monotonic() + TURN_SECONDS
    while not _is_written_back(journal):
        if time.monotonic() > end:
            db.execute("ROLLBACK")
            return False
        time.sleep(0.01)
    end = time.monotonic() + TURN_SECONDS
    while waiting and time.monotonic() < end:
        if unused := _leftovers(file, waiting.pop(), size):
            file.seek(unused.start)
            file.write(bytes(len(unused)))
    _commit_a_write(db)
    return True


def _leftovers(file: FileIO, at: int, size: int) -> range | None:
    """The bytes between a page's list of cells and the cells, unless they are all zero."""
    file.seek(at)
    page = file.read(size)
    if len(page) < size or page[0] not in _HEADER_BYTES:
        return None
    start, stop = _HEADER_BYTES[page[0]] + 2 * int.from_bytes(page[3:5]), int.from_bytes(page[5:7]) or 2**16
    return range(at + start, at + stop) if start < stop <= size and page.count(0, start, stop) < stop - start else None


def _is_written_back(journal: sqlite3.Connection, how: str = "PASSIVE") -> bool:
    busy, frames, written = journal.execute(f"PRAGMA wal_checkpoint({how})").fetchone()
    return not busy and frames == written


def _until(done: Callable[[], bool], patience: float) -> None:
    """To wait for a reader while holding the lock would keep writers waiting too."""
    end = time.monotonic() + patience
    while not done():
        if time.monotonic() > end:
            raise sqlite3.OperationalError("another program is reading it")
        time.sleep(0.3)


if __name__ == "__main__":
    try:
        scrub(sys.argv[1], float(sys.argv[2]))
    except (sqlite3.Error, OSError) as error:
        sys.exit(str(error))
