"""What was measured, the targets, and the table that puts the worst first."""

import re
from dataclasses import dataclass, field

TARGETS = {
    r"page ": 2,
    r"calibrant score$": 10,
    r"calibrant score --report": 15,
    r"calibrant export": 25,
    r"calibrant status \(opens an export\)": 20,
    r"python load_all_judge_results": 2,
    r"calibrant import \(a person's labels\)": 6,
    r"calibrant import \(200 people\)": 4,
    r"calibrant align --local": 30,
    r"a save": 1,
}
"""Seconds, at up to 100,000 rows, by how a name begins."""
FIRST_SCREEN, SAVE, SCORE_MEGABYTES = 1, 1, 700


@dataclass
class Figure:
    name: str
    seconds: float = 0.0
    cpu: float | None = None
    megabytes: float | None = None
    first_screen: float | None = None
    slowest_save: float | None = None
    fault: str = ""

    @property
    def target(self) -> float | None:
        return next((seconds for start, seconds in TARGETS.items() if re.match(start, self.name)), None)

    @property
    def misses(self) -> list[str]:
        limits = {
            "time": (self.seconds, self.target),
            "first screen": (self.first_screen, FIRST_SCREEN),
            "save": (self.slowest_save, SAVE),
            "memory": (self.megabytes, SCORE_MEGABYTES if self.name == "calibrant score" else None),
        }
        over = [what for what, (taken, most) in limits.items() if taken and most and taken > most]
        return [self.fault] if self.fault else over


@dataclass
class Sheet:
    """The figures of one project."""

    size: str
    only: str
    baseline: float
    figures: dict[str, Figure] = field(default_factory=dict)

    def wants(self, name: str) -> bool:
        return bool(re.search(self.only, name, re.IGNORECASE))

    def add(self, figure: Figure) -> None:
        if self.wants(figure.name) or figure.fault:
            self.figures[figure.name] = figure
            print(f"  {figure.seconds:7.2f} s  {figure.name}  {figure.fault}".rstrip(), flush=True)


def print_table(sheet: Sheet, smaller: Sheet | None) -> None:
    def cell(number: float | None, digits: int = 2) -> str:
        return f"{'' if number is None else format(number, f',.{digits}f'):>8}"

    title = f"{int(sheet.size):,} rows" if sheet.size.isdigit() else f"Many {sheet.size}"
    since = f" Growth is since {int(smaller.size):,} rows." if smaller else ""
    print(f"\n{title}. The baseline, a bare read of every row and rating, takes {sheet.baseline:.2f} s.{since}")
    print("".join(f"{head:>8}" for head in ("seconds", "target", "screen", "CPU", "MB", "a save", "×bare", "growth")))
    for one in sorted(sheet.figures.values(), key=lambda one: (not one.misses, -one.seconds)):
        before = smaller and smaller.figures.get(one.name)
        growth = one.seconds / before.seconds if before and before.seconds else None
        cells = [cell(one.seconds), cell(one.target, 0), cell(one.first_screen), cell(one.cpu), cell(one.megabytes, 0)]
        cells += [cell(one.slowest_save), cell(one.seconds / sheet.baseline), cell(growth, 1)]
        print("".join(cells), "", one.name + f"  MISSED: {', '.join(one.misses)}" * bool(one.misses))
