"""Times work in a process of its own, while someone saves labels beside it."""

import secrets
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from benchmarks.usual.figures import Figure
from calibrant.annotation.entries import record_entries
from calibrant.store import Project
from tests.support.labelling import entry

SAVE_EVERY = 0.25
STOPWATCH = """
import resource, subprocess, sys, time
start, code = time.perf_counter(), subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
"""A small process in between, since a child's peak memory starts at its parent's."""


def megabytes(peak: float) -> float:
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def time_command(name: str, arguments: list[str], folder) -> Figure:
    """From the start of Python to its end. CPU time covers the processes that it starts; memory is the largest's."""
    command = [sys.executable, "-S", "-c", STOPWATCH, sys.executable, "-m", "calibrant", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder, check=True)
    code, seconds, cpu, peak = map(float, done.stdout.split())
    fault = f"exit code {code:.0f}: {done.stderr.strip()[-200:]}" * bool(code)
    return Figure(name, seconds, cpu, megabytes(peak), fault=fault)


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
