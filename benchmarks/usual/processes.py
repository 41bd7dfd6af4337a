"""Times work in a process of its own, while someone saves labels beside it."""

import os
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from benchmarks.usual.figures import Figure
from calibrant.annotation.entries import record_entries
from calibrant.store import Project
from tests.support.labelling import entry

SAVE_EVERY = 0.25


def megabytes(usage) -> float:
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def time_command(name: str, arguments: list[str], folder) -> Figure:
    """From the start of Python to its end. CPU time covers the processes that it starts; memory is the largest's."""
    with tempfile.TemporaryFile("w+") as said:
        command, start = [sys.executable, "-m", "calibrant", *arguments], time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=said, cwd=folder)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        said.seek(0)
        fault = f"exit code {process.returncode}: {said.read().strip()[-200:]}" * bool(process.returncode)
    return Figure(name, seconds, usage.ru_utime + usage.ru_stime, megabytes(usage), fault=fault)


@contextmanager
def saving(place):
    """Someone keeps revising one label. Yields the list to which each save's seconds are added."""
    stop, waits = threading.Event(), []

    def work() -> None:
        with closing(Project.open(place)) as project:
            person, task = project.annotators.all()[0], project.tasks.all()[0]
            row = project.tallies.latest(person.rater, [task.id], 1)[0].row
            while not stop.wait(SAVE_EVERY):
                start = time.perf_counter()
                record_entries(project, person, [entry(row, (task, secrets.choice(task.kind.names)))])
                waits.append(time.perf_counter() - start)

    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        try:
            yield waits
        finally:
            stop.set()
    working.result()
