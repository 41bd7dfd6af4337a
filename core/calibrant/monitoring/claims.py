"""Shares one judge's pending logs out among processes.

Each works in a lane, which is a lock, and marks its logs with the lane's number. A mark counts only while that lock has
an owner, so the logs of a process that dies are free at once.
"""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Event

from calibrant.errors import StoreError
from calibrant.jobs.ownership import GRACE, LOOK_SECONDS, own, shared
from calibrant.judging.locks import LANES, lane_lock
from calibrant.models.logs import LogEval
from calibrant.store import Project


@contextmanager
def claimed(
    project: Project, rater: int, by: float, most: int, stop: Event, among: Collection[int] | None = None
) -> Iterator[list[LogEval]]:
    """Logs that are due, and that nobody else judges while the block lasts. Should that cease, `stop` is set."""
    with ExitStack() as held:
        if (lane := _free_lane(project, rater, stop, held)) is None:
            yield []
            return
        with ExitStack() as looking:
            unowned = {one for one in project.logs.lanes(rater) if one == lane or _take(project, rater, one, looking)}
            if dead := unowned and unowned & project.logs.lanes(rater):  # one may just have finished
                stop.wait(GRACE if shared(project) else 0)
                project.logs.free(rater, dead)
        states = [] if stop.is_set() else project.logs.claim(rater, lane, by, most, among)
        try:
            yield states
        finally:
            if states and not stop.is_set():  # else the lane may be another's by now
                with suppress(StoreError):
                    project.logs.free(rater, [lane])


def _free_lane(project: Project, rater: int, stop: Event, held: ExitStack) -> int | None:
    while not stop.is_set():
        for lane in range(LANES):
            if _take(project, rater, lane, held, stop):
                return lane
        stop.wait(LOOK_SECONDS)
    return None


def _take(project: Project, rater: int, lane: int, held: ExitStack, stop: Event | None = None) -> bool:
    if release := own(project, lane_lock(rater, lane), lost=stop.set if stop else None):
        held.callback(release)
    return release is not None
