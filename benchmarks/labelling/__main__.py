"""Run as `python -m benchmarks.labelling`. Exits with 1 if a label is lost or a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.labelling import finishing, keys, large_writes, team
from benchmarks.labelling.projects import build
from tests.support.browser import Server, chromium

PARTS = ["keys", "team", "finishing", "writes"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--labelled", type=int, default=10_000, help="rows that three people have labelled already")
    parser.add_argument("--presses", type=int, default=600)
    parser.add_argument("--annotators", type=int, default=10)
    options = parser.parse_args()
    parts, held = options.part or PARTS, []

    if "writes" in parts:
        with tempfile.TemporaryDirectory() as folder:
            held.append(large_writes.measure(Path(folder), options.rows))
    if parts == ["writes"]:
        return 0 if all(held) else 1
    with tempfile.TemporaryDirectory() as folder:
        project = build(Path(folder, "large"), options.rows, min(options.labelled, options.rows))
        with Server(Path(folder)) as server, chromium() as browser:
            if "keys" in parts:
                held.append(keys.measure(project, server, browser, options.presses))
            if "team" in parts:
                held.append(team.measure(project, server, browser, options.annotators))
            if "finishing" in parts:
                held.append(finishing.measure(project, server, browser))
        project.close()
    return 0 if all(held) else 1


sys.exit(main())
