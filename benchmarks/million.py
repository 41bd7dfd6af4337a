"""A project of a million rows on PostgreSQL, against the same project in a folder.

    python -m benchmarks.million postgresql://user@host/database [--rows 1000000]

Rows are short, and there is one task. A judge has answered every row, and two people have labelled a tenth of them. All
of it is made up. The project is made under a new name in that database, and removed afterwards.
"""

import argparse
import random
import secrets
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import polars as pl

from benchmarks.usual import english
from calibrant.analysis.evidence import Evidence
from calibrant.analysis.study import Study
from calibrant.annotation.entries import Entry, Given
from calibrant.annotation.session import LabellingSession
from calibrant.export.copying import copy_to
from calibrant.files import read_table
from calibrant.importing import ExternalJudge, Person, import_ratings, import_rows
from calibrant.projects.status import project_status
from calibrant.projects.task_config import TaskConfig, apply_task_config
from calibrant.store import Project, Url, place_of, schemas

CONFIG = TaskConfig(prompt_columns=["question"], response_columns=["answer"], task_schemas={"verdict": ["good", "bad"]})
SAVES = 50


def write_files(folder: Path, rows: int) -> None:
    dice = random.Random(0)
    texts = pl.Series([english.passage(dice, 120) for _ in range(5000)])
    ids = pl.format("r{}", pl.int_range(rows))
    question, answer = (ids + " " + texts.sample(rows, with_replacement=True, seed=seed) for seed in (1, 2))
    pl.select(original_id=ids, question=question, answer=answer).write_parquet(folder / "rows.parquet")
    truth = [dice.random() < 0.6 for _ in range(rows)]
    for name, count, noise in (("ann", rows // 10, 0.1), ("ben", rows // 10, 0.1), ("judge", rows, 0.2)):
        said = ["good" if good != (dice.random() < noise) else "bad" for good in truth[:count]]
        pl.select(original_id=ids.head(count), verdict=pl.Series(said)).write_parquet(folder / f"{name}.parquet")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def steps(project: Project, files: Path, figures: list) -> Iterator[tuple[str, float]]:
    def bring(name: str, rater) -> None:
        import_ratings(project, read_table(files / f"{name}.parquet"), rater, random_sample=name != "judge")

    apply_task_config(project, CONFIG)
    task = project.tasks.get("verdict")
    yield "import the rows", seconds(lambda: import_rows(project, read_table(files / "rows.parquet"), "original_id"))
    yield "import two people's labels", seconds(lambda: [bring(name, Person(name)) for name in ("ann", "ben")])
    yield "import the judge's answers", seconds(lambda: bring("judge", ExternalJudge("judge")))
    yield "status", seconds(lambda: figures.append(project_status(project)))
    yield "score", seconds(lambda: figures.append(Study(Evidence(project, task)).records))

    session = LabellingSession(project, project.annotators.ensure("new"))
    yield "an annotator's first rows", seconds(session.deal)
    given = Given(task=task.id, kind=task.kind.type, guidelines_version=1, value=int(task.encode("good")))
    saves, deals = [], []
    for number in range(SAVES):
        entry = Entry(key=f"save{number}", row=next(iter(session.hand.draws)), at=time.time(), answers=(given,))
        saves.append(seconds(lambda entry=entry: session.record([entry])))
        deals.append(seconds(session.deal))
    assert project.tallies.count(session.person.rater, task.id, "label") == (SAVES, SAVES)
    yield f"a save (median of {SAVES})", statistics.median(saves)
    yield f"the next rows (median of {SAVES})", statistics.median(deals)

    people, needed = [person.rater for person in project.annotators.all()], [[task.id]]
    yield "Team's counts", seconds(lambda: figures.append(set(project.tallies.coverage(needed, people, 100))))
    yield "each person's latest labels", seconds(lambda: [project.tallies.latest(one, [task.id], 50) for one in people])
    middle = project.rows.count() // 2

    def page() -> None:
        figures.append(len(project.ratings.of_rows(row.id for row in project.rows.page(middle))))

    yield "a page of rows from the middle, with ratings", seconds(page)
    yield "search all rows", seconds(lambda: figures.append(project.rows.holding(f"r{middle} ")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("database", type=place_of)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    assert isinstance(options.database, Url), "Name a PostgreSQL database."
    url, copied = (options.database / f"million-{secrets.token_hex(4)}" for _ in range(2))
    with tempfile.TemporaryDirectory() as name:
        write_files(folder := Path(name), options.rows)
        try:
            with closing(Project.create(folder / "project")) as local, closing(Project.create(url)) as shared:
                here, there = [], []
                print(f"{f'{options.rows:,} rows, in seconds':46} {'SQLite':>8} {'PostgreSQL':>11} {'ratio':>6}")
                for (step, base), (_, own) in zip(
                    steps(local, folder, here), steps(shared, folder, there), strict=True
                ):
                    print(f"{step:46} {base:8.3f} {own:11.3f} {own / base:6.1f}", flush=True)
                for theirs, ours in zip(here, there, strict=True):
                    assert theirs == ours, f"The two stores gave different figures:\n{theirs}\n{ours}"
                into, out = seconds(lambda: copy_to(local, copied)), seconds(lambda: copy_to(shared, folder / "copy"))
                print(f"{'copy from this store to the other, and check':46} {into:8.3f} {out:11.3f} {out / into:6.1f}")
                print("Both stores gave the same counts, scores and search results.")
        finally:
            schemas.drop(url)
            schemas.drop(copied)


if __name__ == "__main__":
    main()
