"""Times every command, Python call, route, page and tab on the usual project, and prints the worst first.

Run it as `python -m benchmarks.usual`. It exits with 1 if anything fails, misses its target, or is not timed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.usual import calls, commands, serving
from benchmarks.usual.build import LLM_PORT, WIDE
from benchmarks.usual.figures import Sheet, print_table
from benchmarks.usual.setting import Setting
from tests.support.scripted_llm import ScriptedLLM


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = ["1000", "10000", "100000", *WIDE]
    parser.add_argument("--sizes", nargs="+", default=sizes, metavar="SIZE", help=f"default: {' '.join(sizes)}")
    parser.add_argument("--only", default="", metavar="PATTERN", help="such as 'page Agreement|calibrant score|POST'")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="build the projects there, or reuse those there")
    parser.add_argument("--postgres", metavar="URL", help="a database to copy each project to, and time it in")
    parser.add_argument("--interactions", type=int, default=2000, help="over which to follow memory, at the first size")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER", help="save a screenshot of each page there")
    options = parser.parse_args()
    largest, sheets = max(filter(str.isdigit, options.sizes), key=int, default=None), []

    with tempfile.TemporaryDirectory() as temporary, ScriptedLLM(port=LLM_PORT) as llm:
        kept = (options.keep or Path(temporary)).resolve()
        for folder in filter(None, [kept, options.pictures]):
            folder.mkdir(parents=True, exist_ok=True)
        for size in options.sizes:
            print(size, flush=True)
            setting = Setting(kept, size, llm.url, options.postgres)
            sheets.append(sheet := Sheet(size, options.only, setting.baseline()))
            commands.measure(sheet, setting)
            calls.measure(sheet, setting)
            interactions = options.interactions if size == options.sizes[0] else 0
            serving.measure(sheet, setting, size in (largest, *WIDE), interactions, options.pictures)

    for before, sheet in zip([None, *sheets], sheets, strict=False):
        print_table(sheet, before if before and (before.size + sheet.size).isdigit() else None)
    if untimed := commands.untimed() + calls.untimed():
        print(f"\nNot timed: {', '.join(untimed)}")
    return int(bool(untimed) or any(figure.misses for sheet in sheets for figure in sheet.figures.values()))


if __name__ == "__main__":
    sys.exit(main())
