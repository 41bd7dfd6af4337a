"""Short ways to set up and run a judge against the scripted server."""

import re
import time

from calibrant.judging.engine import run
from calibrant.judging.results import row_results
from calibrant.judging.saving import save_judge
from calibrant.models.runs import RunOptions
from calibrant.projects.judge_config import JudgeConfig
from tests.support.builders import VERDICT, add_rows
from tests.support.folders import records_in


def fill(project, rows=3, tasks=(VERDICT,), **columns):
    add_rows(project, rows, **columns)
    return [project.tasks.save(task) for task in tasks]


def add_judge(project, endpoint, name="j", **fields):
    return save_judge(project, JudgeConfig(**{"id": name, "prompt": "Judge the answer.", **endpoint, **fields}))


def run_one(project, name="j", **options):
    """That judge's progress at the end of the run."""
    return run(project, RunOptions(judge_ids=(name,), **options)).judges[name]


def results(project, name="j"):
    return {result.original_id: result for result in row_results(project, project.judges.get(name).version)}


def answers(project, task, name="j"):
    return {row: result.answers.get(task.id) for row, result in results(project, name).items()}


def everything_stored(project):
    """A line for each record, and the files beside the store."""
    lines = [f'INTO "{table}" {record}' for table, records in records_in(project).items() for record in records]
    return sorted(lines), sorted(project.folder.rglob("*")) if project.folder else []


def number_of(request):
    """Of the row that `add_rows` made."""
    return int(re.search(r"Question (\d+)\?", request.row)[1])


def in_turn(*replies):
    """A script that gives these replies, and valid ones after them."""
    left = iter(replies)
    return lambda request: next(left, None)


def wait_until(condition, patience=90):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.02)
