"""Time and memory of importing rows and labels, beside a bare copy of the same CSV file into SQLite.

Each step runs in a process of its own. Memory is the growth of that process's peak after its imports.
"""

import argparse
import csv
import multiprocessing
import resource
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import polars as pl

from calibrant.files import read_table
from calibrant.importing import Person, create_project, import_ratings, import_rows
from calibrant.projects.status import project_status
from calibrant.projects.task_config import TaskConfig
from calibrant.store import Project

CONFIG = TaskConfig(task_schemas={"verdict": ["good", "bad"]}, prompt_columns=["question"], response_columns=["answer"])
OTHER_FORMATS = {"jsonl": "write_ndjson", "parquet": "write_parquet", "xlsx": "write_excel"}


def write_files(folder, count, formats):
    number = pl.int_range(count)
    rows = pl.select(
        original_id=pl.format("r{}", number),
        question=pl.format("What does the café charge for order {}?", number),
        answer=pl.format('Order {} costs a little more than the last, since it has "extras",\nand tax.', number),
        topic=pl.format("topic {}", number % 12),
    )
    rows.write_csv(folder / "rows.csv")
    verdict = pl.when(number % 3 == 0).then(pl.lit("bad")).otherwise(pl.lit("good"))
    rows.select("original_id", verdict=verdict).write_csv(folder / "labels.csv")
    for suffix in formats:
        getattr(rows, OTHER_FORMATS[suffix])(folder / f"rows.{suffix}")


def bare_copy(folder):
    with closing(sqlite3.connect(folder / "bare.db")) as db, db, (folder / "rows.csv").open(encoding="utf-8") as file:
        db.execute("CREATE TABLE rows (id UNIQUE, question, answer, topic)")
        db.executemany("INSERT INTO rows VALUES (?, ?, ?, ?)", csv.reader(file))


def init(folder, suffix):
    create_project(folder / suffix, CONFIG, read_table(folder / f"rows.{suffix}"))[0].close()


def same_rows_again(folder):
    assert not import_rows(Project.open(folder / "csv"), read_table(folder / "rows.csv")).new_rows


def labels(folder):
    assert import_ratings(Project.open(folder / "csv"), read_table(folder / "labels.csv"), Person("ann")).new_ratings


def status(folder):
    project_status(Project.open(folder / "csv"))


def measured(step, *arguments):
    memory, wall, cpu = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter(), time.process_time()
    step(*arguments)
    growth = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory) / 1024
    return time.perf_counter() - wall, time.process_time() - cpu, growth


def apart(step, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(measured, (step, *arguments))


def measure(count, formats):
    steps = {
        "bare copy of the CSV": (bare_copy,),
        "rows from CSV": (init, "csv"),
        **{f"rows from {suffix}": (init, suffix) for suffix in formats},
        "the same rows again": (same_rows_again,),
        "a label for each row": (labels,),
        "status": (status,),
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        apart(write_files, folder, count, formats)
        print(f"{count:,} rows, {(folder / 'rows.csv').stat().st_size / 2**20:.0f} MB as CSV")
        figures = {}
        for title, (step, *arguments) in steps.items():
            wall, cpu, memory = figures[title] = apart(step, folder, *arguments)
            ratio = wall / figures["bare copy of the CSV"][0]  # large files are read in another process
            print(f"  {title:22} {wall:6.1f} s ({ratio:4.1f}× bare), {cpu:6.1f} s of CPU, {memory:5.0f} MB", flush=True)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="the smaller size; the larger is ten times this")
    count = parser.parse_args().rows
    small, large = measure(count, list(OTHER_FORMATS)), measure(10 * count, [])
    for title in ("rows from CSV", "a label for each row"):
        cpu, memory = (large[title][part] / max(small[title][part], 0.01) for part in (1, 2))
        print(f"Ten times the size, {title}: {cpu:.1f}× the CPU time, {memory:.1f}× the memory")


if __name__ == "__main__":
    main()
