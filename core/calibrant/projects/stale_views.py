"""Takes away the views of raters and tasks that are gone. Files that someone else wrote or changed stay."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from calibrant.files.safe_names import distinct_name
from calibrant.models import Annotator, Judge
from calibrant.store import Project

RATINGS_FILE = re.compile(r"((?:results|annotations)/.+)_(results|state|data|metadata)(\.calibrant\d*)?\.\w+")
SCORES_FILE = re.compile(r"scores/[^/]+/[^/]+\.json")


def remove_stale_views(project: Project, deleted: Annotator | Judge | None = None) -> None:
    """Those whose rater or task has gone or has a new name, and the scores that rested on the `deleted` rater."""
    files = project.view_files
    names = files.names()
    for tables, state in _of_missing_raters(project, names):
        if files.remove(tables):  # else the state must go on saying whose they are
            files.remove([state])
    files.remove(_stale_scores(project, names, deleted))


def _of_missing_raters(project: Project, names: list[str]) -> Iterator[tuple[list[str], str]]:
    """Tables share their stem with a state file, which names their rater."""
    known = {("judge_id", judge.id) for judge in project.judges.all()}
    known |= {("annotator_id", person.name) for person in project.annotators.all()}
    tables: dict[str, list[str]] = defaultdict(list)
    states: dict[str, str] = {}
    for found in filter(None, map(RATINGS_FILE.fullmatch, names)):
        if found[2] in ("state", "metadata"):
            states[found[0]] = found[1]
        else:
            tables[found[1]].append(found[0])
    for name, stem in states.items():
        field, state = "judge_id" if name.startswith("results/") else "annotator_id", _read(project, name)
        if isinstance(state, dict) and (field, str(state.get(field))) not in known:
            yield tables[stem], name


def _stale_scores(project: Project, names: list[str], deleted: Annotator | Judge | None) -> Iterator[str]:
    tasks = {task.name for task in project.tasks.all()}

    def is_stale(name: str, record: dict[str, Any]) -> bool:
        task = str(record.get("task"))
        # A comparison may span several tasks, under a name of its own. A task's own file is named after it.
        orphan = task not in tasks and PurePosixPath(name).stem == distinct_name(task)
        return orphan or isinstance(deleted, Annotator) or (deleted is not None and record.get("rater") == deleted.id)

    for name in filter(SCORES_FILE.fullmatch, names):
        records = _read(project, name)
        if isinstance(records, list) and any(isinstance(each, dict) and is_stale(name, each) for each in records):
            yield name


def _read(project: Project, name: str) -> Any:
    with suppress(OSError, ValueError):
        return project.folder and json.loads((project.folder / name).read_bytes())
    return None
