"""Locks that the system lets go of when their process dies, however it dies."""

import hashlib

from filelock import BaseFileLock, FileLock, Timeout

from calibrant.models import JudgeVersion, Population
from calibrant.store import Project


def _lock(project: Project, name: str) -> BaseFileLock:
    return FileLock(project.folder / ".locks" / name, thread_local=False)


def judge_lock(project: Project, version: JudgeVersion, population: Population) -> BaseFileLock:
    """Held while rows are being judged. Versions with one spec share answers, and so share a lock."""
    spec = hashlib.sha256(version.spec.model_dump_json().encode()).hexdigest()[:16]
    return _lock(project, f"judge-{version.rater}-{population}-{spec}")


def run_lock(project: Project, run: int) -> BaseFileLock:
    """Held for as long as the run is alive."""
    return _lock(project, f"run-{run}")


def take(lock: BaseFileLock, patience: float = 0) -> bool:
    try:
        lock.acquire(timeout=patience)
    except Timeout:
        return False
    return True
