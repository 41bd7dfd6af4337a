"""Work belongs to a live process. On PostgreSQL it belongs to a connection, which a process can lose and live on."""

from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread

from calibrant.errors import StoreError
from calibrant.store import Project

LOOK_SECONDS = 0.2
GRACE = 2.0
"""Seconds that work is left alone once its lock is found free, so that an owner that was only cut off has stopped."""
LOST = "The connection to the database was lost."
CUT_OFF = (
    f"{LOST} Nothing more was sent, and the answers so far are kept. A server that shows the project goes on with a "
    "run or a build by itself. Without one, start it again."
)


def shared(project: Project) -> bool:
    """Whether other machines may work on it too."""
    return project.folder is None


def own(
    project: Project, name: str, patience: float = 0, lost: Callable[[], None] | None = None
) -> Callable[[], None] | None:
    """Returns the way to let go; or None where the name has an owner, here or elsewhere.

    `lost` is called, again and again, once the lock has gone with its connection. The work must then send no more.
    """
    if (lock := project.db.lock(name, patience)) is None:
        return None
    if lost is None or not shared(project):
        return lock.release
    released = Event()

    def watch() -> None:
        again = None
        while not released.wait(LOOK_SECONDS):
            if not (lock.held() or released.is_set()):
                lost()
                lock.release()
                with suppress(StoreError):  # so that nobody pays for the calls that are still in flight
                    again = again or project.db.lock(name)
        if again:
            again.release()

    def release() -> None:
        released.set()
        lock.release()

    Thread(target=watch, name="calibrant-lock", daemon=True).start()
    return release
