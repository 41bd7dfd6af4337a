"""Every command, in an order in which those that change the project come last."""

import shlex
from typing import NamedTuple

from typer.main import get_command

from benchmarks.usual.figures import Sheet
from benchmarks.usual.processes import saving, time_command
from calibrant.cli import app


class Step(NamedTuple):
    name: str
    line: str
    after: str = ""
    """The step that must have run before."""
    most_rows: int | None = None


MODEL = "--model openai/scripted --api-base {llm}"
VERDICT = "{project} verdict --judge strong"
READING = [
    Step("status", "{project}"),
    Step("score", "{project} --no-embeddings"),
    Step("score --report", "{project} --no-embeddings --report report.html"),
    Step("estimate", VERDICT),
    Step("estimate --logs", f"{VERDICT} --logs"),
    Step("triage", f"{VERDICT} --dry-run"),
    Step("experiment", f"{VERDICT} --by variant --baseline v1 --report experiment.html"),
    Step("diff", "{project} verdict fair@1 fair@2"),
    Step("align --combine", "{project} verdict --combine"),
]
"""These are timed on the wide projects too."""
OTHERS = [
    Step("notes", "{project}"),
    Step("failure-modes", "{project}"),
    Step("imports", "{project}"),
    Step("source", "{project} strong"),
    Step("cap", "{project}"),
    Step("token", "{project}"),
    Step("run --dry-run", "{project} --judge strong --dry-run"),
    Step("export", "{project} exported"),
    Step("score (with embeddings)", "{project} --task critique", most_rows=1000),
    Step("score (with embeddings, again)", "{project} --task critique", "score (with embeddings)", most_rows=1000),
    Step("status (opens an export)", "exported", after="export"),
    Step("copy", "{project} copied"),
    Step("init", "new --data {inputs}/rows.csv --task {inputs}/task.yaml"),
    Step("import (a person's labels)", "{project} {inputs}/labels.csv --annotator newcomer"),
    Step("imports --undo", "{project} --undo 1", after="import (a person's labels)"),
    Step("import (200 people)", "{project} {inputs}/crowd.csv --annotator-column annotator"),
    Step("align --local", "{project} quality --local", most_rows=1000),
    Step("align --dry-run", f"{{project}} verdict {MODEL} --dry-run"),
    Step("run (100 rows)", "{project} --judges {inputs}/judges.yaml --judge new --limit 100"),
    Step("import-notes", "{project} {inputs}/notes.csv --annotator first"),
    Step("sort-notes", "{project} 'Too long' {note}"),
    Step("propose-modes", f"{{project}} {MODEL} --dry-run"),
    Step("make-task", "{project} 'Too long'"),
    Step("add-tasks", "{project} --task {inputs}/more_tasks.yaml"),
    Step("add-rows (100)", "{project} {inputs}/more_rows.csv"),
    Step("add-variant (100 rows)", "{project} v3 {inputs}/variant.csv"),
    Step("redact", "{project} Balthazar"),
    Step("delete-rows", "{project} r7"),
]
ELSEWHERE = {"serve", "demo", "trust"}
"""The server is timed with its pages. The other two read no rows of the project."""


def untimed() -> list[str]:
    timed = {step.name.split()[0] for step in READING + OTHERS}
    return [f"calibrant {name}" for name in get_command(app).commands if name not in timed | ELSEWHERE]


def chosen(steps: list, sheet: Sheet, prefix: str) -> list:
    rows = int(sheet.size) if sheet.size.isdigit() else 0
    wanted = [step for step in steps if sheet.wants(f"{prefix} {step.name}") and rows <= (step.most_rows or rows)]
    return [step for step in steps if step in wanted or step.name in {other.after for other in wanted}]


def measure(sheet: Sheet, setting) -> None:
    if not (steps := chosen(READING + OTHERS * sheet.size.isdigit(), sheet, "calibrant")):
        return
    with setting.copy() as (place, scratch):
        words = {"project": setting.address(place), "inputs": setting.inputs, "llm": setting.llm, "note": setting.note}
        for step in steps:
            arguments = [step.name.split()[0], *(word.format(**words) for word in shlex.split(step.line))]
            with saving(place) as waits:
                figure = time_command(f"calibrant {step.name}", arguments, scratch)
            figure.slowest_save = max(waits, default=None)
            sheet.add(figure)
