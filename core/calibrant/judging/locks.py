"""The locks under which judges answer, so that no two processes pay for one row."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from calibrant.jobs import BusyError, own
from calibrant.models import JudgeVersion, Population
from calibrant.store import Project

LANES = 8
"""How many processes can judge one judge's logs side by side."""


def lane_lock(rater: int, lane: int) -> str:
    return f"judge-{rater}-logs-{lane}"


def locks_to_answer(version: JudgeVersion, population: Population) -> list[str]:
    """For a run that has claimed no rows of its own. Take them in this order."""
    if population == "logs":
        return [lane_lock(version.rater, lane) for lane in range(LANES)]
    # Versions with one spec share answers, and so share a lock.
    spec = hashlib.sha256(version.spec.model_dump_json().encode()).hexdigest()[:16]
    return [f"judge-{version.rater}-{population}-{spec}"]


@contextmanager
def no_judge_answers(project: Project, patience: float) -> Iterator[None]:
    """Waits for each judge that is answering, and holds them all off."""
    versions = [version for judge in project.judges.all() for version in project.judges.versions(judge.id)]
    names = {name for one in versions for name in (*locks_to_answer(one, "dataset"), *locks_to_answer(one, "logs"))}
    with ExitStack() as held:
        for name in [*sorted(names), "judge-batches"]:
            if not (release := own(project, name, patience)):
                raise BusyError("A judge is answering. Try again when it has finished. Nothing was changed.")
            held.callback(release)
        yield
