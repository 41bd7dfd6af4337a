"""One alignment with a real model, on a seeded sample of `aspects`. Run it again to take up an interrupted one."""

import argparse
import csv
import random
import time
from pathlib import Path

from calibrant.cli import app
from calibrant.store import Project
from tests.support.shared import SHARED_DATA

ASPECTS = SHARED_DATA / "aspects"


def calibrant(*arguments):
    app([str(argument) for argument in arguments], standalone_mode=False)


def write_sample(name, ids, folder):
    with (ASPECTS / name).open(newline="") as source, (folder / name).open("w", newline="") as target:
        header, *records = csv.reader(source)
        csv.writer(target).writerows([header, *(record for record in records if record[0] in ids)])
    return folder / name


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Where the project is kept.")
    parser.add_argument("--model", default="openai/smollm2-1.7b")
    parser.add_argument("--api-base", required=True)
    parser.add_argument("--rows", type=int, default=60)
    options = parser.parse_args()

    project = options.folder / "aspects"
    if not Project.exists(project):
        options.folder.mkdir(parents=True, exist_ok=True)
        with (ASPECTS / "rows.csv").open(newline="") as source:
            ids = set(random.Random(0).sample([row["original_id"] for row in csv.DictReader(source)], options.rows))
        rows, labels = (write_sample(name, ids, options.folder) for name in ("rows.csv", "humans.csv"))
        calibrant("init", project, "--task", ASPECTS / "task.yaml", "--data", rows)
        calibrant("import", project, labels, "--annotator-column", "annotator")
    started = time.monotonic()
    calibrant("align", project, "sentiment", "--model", options.model, "--api-base", options.api_base)
    print(f"\n{(time.monotonic() - started) / 60:.0f} minutes")


if __name__ == "__main__":
    main()
