"""Time and memory of a results file, an export and its opening, beside a bare dump of the same store.

Each step runs in a process of its own. Memory is the growth of that process's peak after its imports.
"""

import argparse
import json
import multiprocessing
import resource
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from calibrant.export.views import write_judge_results
from calibrant.export.whole import export_project
from calibrant.importing.exports import read_tables  # noqa: F401  (loaded before memory is measured)
from calibrant.importing.opening import open_project
from calibrant.models.runs import Call
from calibrant.store import Project
from tests.support.builders import VERDICT, add_answers, add_labels, add_rows


def build(folder, rows):
    with closing(Project.create(folder)) as project:
        keys = add_rows(project, rows, answer=lambda n: f"Answer {n}. " * 20)
        task = project.tasks.save(VERDICT)
        add_labels(project, task, "ann", {key: "bad" if key % 3 else "good" for key in keys})
        answers = {key: "bad" if key % 4 else "good" for key in keys}
        version = add_answers(project, task, "gpt", answers, reason="It is right.")
        project.calls.add(Call(version.id, key, prompt_tokens=100, raw='{"verdict": "good"}') for key in keys)


def bare_dump(folder):
    with closing(sqlite3.connect(folder / "calibrant.db")) as db, (folder.parent / "bare.jsonl").open("w") as file:
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            cursor = db.execute(f'SELECT * FROM "{table}"')
            names = [column[0] for column in cursor.description]
            file.writelines(json.dumps(dict(zip(names, record, strict=True))) + "\n" for record in cursor)


def results_file(folder):
    write_judge_results(Project.open(folder), "gpt", "run")


def export(folder, data_format):
    export_project(Project.open(folder), folder.parent / data_format, data_format)


def reopen(folder, data_format):
    open_project(folder.parent / data_format).close()


def measure(step, *arguments):
    peak, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    step(*arguments)
    return time.process_time() - started, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--format", choices=["json", "csv", "parquet"], default="json")
    arguments = parser.parse_args()
    steps = {
        "bare dump": (bare_dump,),
        "results file": (results_file,),
        "export": (export, arguments.format),
        "open the export": (reopen, arguments.format),
    }
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for rows in arguments.rows:
            with tempfile.TemporaryDirectory() as scratch:
                pool.apply(build, (folder := Path(scratch, "project"), rows))
                taken = {name: pool.apply(measure, (step, folder, *rest)) for name, (step, *rest) in steps.items()}
            for name, (seconds, megabytes) in taken.items():
                ratio = seconds / taken["bare dump"][0]
                print(f"{rows:>9,} rows  {name:<16} {seconds:6.2f} s of CPU  {ratio:4.1f}× bare  {megabytes:+5.0f} MB")


if __name__ == "__main__":
    main()
