"""Work belongs to a live process, by a lock that the system lets go of when that process dies, however it dies."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

FOREVER = -1


class Lock(NamedTuple):
    release: Callable[[], None]
    """Any thread may call it."""
    held: Callable[[], bool]
    """False from the moment that a lost connection has let go of it. Ask inside a write that is the owner's alone."""


def take_lock(folder: Path, name: str, patience: float = 0) -> Callable[[], None] | None:
    """Returns the way to let go, which any thread may call; or None where the name has an owner, here or elsewhere."""
    lock = FileLock(folder / ".locks" / name, thread_local=False)
    try:
        lock.acquire(timeout=patience)
    except Timeout:
        return None
    return lock.release
