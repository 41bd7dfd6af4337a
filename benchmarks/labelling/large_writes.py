"""How long a save takes beside a large import, edit or deletion: from another thread, and another process."""

import itertools
import multiprocessing
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import polars as pl

from benchmarks.labelling.projects import build
from calibrant.annotation.entries import Entry, Given
from calibrant.annotation.session import LabellingSession
from calibrant.annotation.team import delete_member
from calibrant.erasing import delete_rows, redact
from calibrant.files import read_table
from calibrant.importing import PersonColumn, import_ratings, import_rows
from calibrant.importing.undo import undo_import
from calibrant.jobs import take_short_turns
from calibrant.judging.upkeep import delete_judge
from calibrant.projects.task_edits import save_task
from calibrant.store import Project
from calibrant.tasks import Task
from tests.support.builders import add_answers, add_labels

PEOPLE, LABELS_A_ROW, TARGET_SECONDS = 200, 4, 1


def measure(folder: Path, rows: int) -> bool:
    take_short_turns()  # as the server does
    number = pl.int_range(rows)
    text = pl.format("Answer {}. A reply of about the length that an assistant gives to a short question.", number)
    pl.select(id=pl.format("n{}", number), question=pl.format("Question {}?", number), answer=text).write_csv(
        folder / "rows.csv"
    )
    line = pl.int_range(rows * LABELS_A_ROW)
    for name, outcomes in (("labels", ["good", "bad", "unclear"]), ("mended", ["bad", "good", "unclear"])):
        pl.select(
            id=pl.format("n{}", line // LABELS_A_ROW),
            annotator=pl.format("person {}", line % PEOPLE),
            verdict=pl.lit(pl.Series(outcomes)).gather(line % 3),
        ).write_csv(folder / f"{name}.csv")

    with closing(build(folder / "busy", 5000, 100)) as project:
        task = project.tasks.get("verdict")
        two = task.model_copy(update={"kind": task.kind.revised([(1, "good"), (2, "bad")])})
        works: dict[str, Callable[[], Any]] = {
            "nothing": lambda: time.sleep(3),
            f"importing {rows:,} rows": lambda: import_rows(project, read_table(folder / "rows.csv")),
            f"importing {rows * LABELS_A_ROW:,} labels by {PEOPLE} people": lambda: import_ratings(
                project, read_table(folder / "labels.csv"), PersonColumn("annotator")
            ),
            "replacing two thirds of those": lambda: import_ratings(
                project, read_table(folder / "mended.csv"), PersonColumn("annotator"), replace=True
            ),
            "moving a third of them to another outcome": lambda: save_task(project, two, {"unclear": "bad"}),
            "taking the replacement back": lambda: undo_import(project, 3),
            "deleting a person": lambda: delete_member(project, project.annotators.ensure("person 1")),
            "deleting a judge": lambda: delete_judge(project, project.judges.get("strong")),
            "deleting a task": lambda: project.tasks.delete(project.tasks.get("other")),
        }
        print("\nSeconds to save a label and be dealt the next rows (median, slowest), beside:")
        slowest = []
        for name, work in works.items():
            if name == "deleting a judge":
                other = project.tasks.save(Task(name="other", kind=task.kind, required=False))
                keys = project.rows.keys().values()
                add_answers(project, other, "strong", dict.fromkeys(keys, "good"))
                add_labels(project, other, "first", dict.fromkeys(keys, "good"))
            slowest.append(_beside(project, name, work))
        slowest.append(_beside(project, "redacting a text in one row", lambda: redact(project, "Question 777?")))
        slowest.append(_beside(project, "erasing one row", lambda: delete_rows(project, "n778")))
    return max(slowest) <= TARGET_SECONDS


@contextmanager
def _holds(project: Project) -> Iterator[list[float]]:
    """The CPU time of each of this thread's writes, which other load on the machine does not stretch."""
    seconds, write, own = [0.0], project.db.write, threading.get_ident()

    @contextmanager
    def timed(**how: bool) -> Iterator[Any]:
        start = time.thread_time()
        with write(**how) as connection:
            yield connection
        seconds.extend([time.thread_time() - start] * (threading.get_ident() == own))

    with mock.patch.object(project.db, "write", timed):
        yield seconds


def _beside(project: Project, name: str, work: Callable[[], Any]) -> float:
    spawn = multiprocessing.get_context("spawn")
    ready, stop, results = spawn.Barrier(3, timeout=120), spawn.Event(), spawn.Queue()
    threading.Thread(target=_label, args=(project, "thread", ready, stop, results)).start()
    spawn.Process(target=_label, args=(project.folder, "process", ready, stop, results)).start()
    ready.wait()
    start = time.perf_counter()
    try:
        with _holds(project) as holds:
            work()
    finally:
        stop.set()
    took, saves = time.perf_counter() - start, dict(results.get(timeout=120) for _ in range(2))
    figures = (f"{who} {statistics.median(seconds):.2f}, {max(seconds):.2f}" for who, seconds in sorted(saves.items()))
    print(f"  {name} ({took:.0f} s, longest hold {max(holds):.3f} s of CPU): {'; '.join(figures)}", flush=True)
    return max(map(max, saves.values()))


def _label(where: Project | Path, name: str, ready: Any, stop: Any, results: Any) -> None:
    project = Project.open(where) if isinstance(where, Path) else where
    session, task = LabellingSession(project, project.annotators.ensure(name)), project.tasks.get("verdict")
    answer = Given(task=task.id, kind="choice", guidelines_version=1, value=int(task.encode("good")))
    row, seconds = session.deal()[0], []
    ready.wait()
    for number in itertools.takewhile(lambda _: not stop.wait(0.2), itertools.count()):
        start = time.perf_counter()
        receipt = session.record([Entry(key=f"{row}-{number}", row=row, at=time.time(), answers=(answer,))])
        row = session.deal()[0]
        seconds.append(time.perf_counter() - start)
        assert receipt.rows_done == 1
    results.put((name, seconds))
