"""Run as `python -m benchmarks.labelling`. Exits with 1 if a label is lost or a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.labelling import caches, finishing, keys, large_writes, pages, team
from benchmarks.labelling.projects import build
from tests.support.browser import Server, chromium

PARTS = ["keys", "pages", "team", "caches", "finishing", "writes"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--labelled", type=int, default=10_000, help="rows that three people have labelled already")
    parser.add_argument("--presses", type=int, default=600)
    parser.add_argument("--annotators", type=int, default=10)
    parser.add_argument("--redraws", type=int, default=200)
    options = parser.parse_args()
    parts, held = options.part or PARTS, []

    if "writes" in parts:
        with tempfile.TemporaryDirectory() as folder:
            held.append(large_writes.measure(Path(folder), options.rows))
    if parts == ["writes"]:
        return 0 if all(held) else 1
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder, "small"), 100, 100).close()
        project = build(Path(folder, "large"), options.rows, min(options.labelled, options.rows))
        with Server(Path(folder)) as server, chromium() as browser:
            if "keys" in parts:
                held.append(keys.measure(project, server, browser, options.presses))
            if "pages" in parts:
                held.append(pages.measure(project, server, browser))
            if "team" in parts:
                held.append(team.measure(project, server, browser, options.annotators))
            if "caches" in parts:
                held.append(caches.measure(project, server, browser, options.redraws))
            if "finishing" in parts:
                held.append(finishing.measure(project, server, browser))
        project.close()
    return 0 if all(held) else 1


sys.exit(main())
