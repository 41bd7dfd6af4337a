"""Scoring a choice task from the store, with intervals and the Alt-Test, beside plain scikit-learn calls.

Three annotators and three judges rate every row. Each measurement runs in a fresh process, after its imports.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import metrics

from calibrant.analysis.evidence import Evidence
from calibrant.analysis.study import Study
from calibrant.analysis.verdict import verdict_on
from calibrant.models import ImportedSpec, Layout
from calibrant.report.comparing import score_project
from calibrant.store import Project
from calibrant.store.database import insert_many
from calibrant.store.tables.core import ratings
from calibrant.tasks import Choice, Task

OUTCOMES = ["good", "bad", "unclear"]
NOISE = {"ann": 0.1, "bo": 0.12, "cy": 0.15, "strong": 0.08, "fair": 0.2, "weak": 0.4}
ANNOTATORS = ("ann", "bo", "cy")
SECONDS, MEGABYTES, GROWTH = 3, 500, 12


def said(rows: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    hidden = random.choice(3, rows, p=[0.6, 0.3, 0.1])
    return {
        name: (hidden + (random.random(rows) < noise) * random.integers(1, 3, rows)) % 3
        for name, noise in NOISE.items()
    }


def build(folder: Path, rows: int) -> None:
    """Ratings go straight into their table: how fast they import is another benchmark's matter."""
    project = Project.create(folder)
    project.settings.save(Layout(columns=("answer", "topic"), outputs=("answer",)))
    keys = project.rows.add((str(n), {"answer": "word " * (n % 50), "topic": f"t{n % 7}"}) for n in range(rows))
    task = project.tasks.save(Task(name="verdict", kind=Choice.of(OUTCOMES)))
    values = [task.encode(name) for name in OUTCOMES]
    for name, codes in said(rows).items():
        fixed: dict[str, Any] = {"task": task.id, "population": "dataset", "created_at": time.time()}
        fixed |= dict.fromkeys(("blind", "current", "current_blind", "imported"), True)
        if name in ANNOTATORS:
            fixed |= {"rater": project.annotators.ensure(name).rater, "role": "label", "draw": "random"}
        else:
            version = project.judges.save(name, ImportedSpec(), [task])
            fixed |= {"rater": version.rater, "role": "answer", "version": version.id, "reason": "It reads well. " * 4}
        with project.db.write() as connection:
            records = ((key, values[code], *fixed.values()) for key, code in zip(keys, codes.tolist(), strict=True))
            insert_many(connection, ratings, ["row", "value", *fixed], records)
    project.close()


def everything(folder: Path, rows: int) -> Callable[[], object]:
    return lambda: score_project(Project.open(folder)).records


def first_screen(folder: Path, rows: int) -> Callable[[], object]:
    """What the Agreement page works out before it shows the best judge's verdict and matrix."""

    def work() -> object:
        project = Project.open(folder)
        study = Study(Evidence(project, project.tasks.all()[0]))
        return verdict_on(study.assess(study.judges[0]))

    return work


def scikit_learn(folder: Path, rows: int) -> Callable[[], object]:
    """Four point values for each judge, from outcomes' names that are already in memory and paired."""
    names = {name: np.array(OUTCOMES)[codes] for name, codes in said(rows).items()}
    truth = np.concatenate([names.pop(name) for name in ANNOTATORS])
    return lambda: [
        (
            metrics.accuracy_score(truth, answers),
            metrics.balanced_accuracy_score(truth, answers),
            metrics.f1_score(truth, answers, average="macro"),
            metrics.cohen_kappa_score(truth, answers),
        )
        for answers in (np.tile(own, len(ANNOTATORS)) for own in names.values())
    ]


def measure(prepare: Callable, folder: Path, rows: int) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and megabytes added to the process's peak."""
    work = prepare(folder, rows)
    peak, start, cpu = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter(), time.process_time()
    work()
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak
    return seconds, cpu, grown / (2**20 if sys.platform == "darwin" else 2**10)


def in_new_process(function: Callable, *arguments: object) -> Any:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="it also runs on ten times as many")
    parser.add_argument("--small-only", action="store_true", help="leave out the run on ten times the rows")
    options = parser.parse_args()
    results = {}
    print(f"{'rows':>10}  {'':14}{'seconds':>8}{'CPU s':>8}{'MB':>7}")
    for rows in (options.rows, options.rows * 10)[: 1 if options.small_only else 2]:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary) / "project"
            in_new_process(build, folder, rows)
            for prepare in (everything, first_screen, scikit_learn) if rows == options.rows else (everything,):
                seconds, cpu, megabytes = results[prepare, rows] = in_new_process(measure, prepare, folder, rows)
                print(f"{rows:10,}  {prepare.__name__:14}{seconds:8.2f}{cpu:8.2f}{megabytes:7.0f}", flush=True)
    ours = results[everything, options.rows]
    print(f"Everything takes {ours[0] / results[scikit_learn, options.rows][0]:.2f} times scikit-learn's point values.")
    print(f"The targets at 100,000 rows are {SECONDS} s and {MEGABYTES} MB.")
    if larger := results.get((everything, options.rows * 10)):
        seconds, cpu, memory = (large / max(small, 0.01) for large, small in zip(larger, ours, strict=True))
        print(f"Ten times the rows: time {seconds:.1f}×, CPU {cpu:.1f}×, memory {memory:.1f}×; at most {GROWTH}×.")


if __name__ == "__main__":
    main()
