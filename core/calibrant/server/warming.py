"""Reads a large project ahead of the first click, and again after changes that leave nothing of that to build on."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import takewhile

from calibrant.alignment.planning import can_align
from calibrant.analysis.evidence import Evidence
from calibrant.analysis.leaderboard import best_first
from calibrant.analysis.people import pairwise_agreement
from calibrant.analysis.study import Study
from calibrant.analysis.triage import Sureness
from calibrant.annotation.team import team_progress
from calibrant.browsing.query import Filter, Reveal
from calibrant.browsing.table import RowTable
from calibrant.errors import CalibrantError
from calibrant.experiments.pairing import pair, variant_columns
from calibrant.judging.results import usage
from calibrant.judging.serving import model_notices
from calibrant.notes.counts import count_modes
from calibrant.projects.sealing import relatives, sealing_of, sides_of
from calibrant.projects.status import project_status
from calibrant.server.workspace import Workspace
from calibrant.store import Place, Project
from calibrant.store.changes import EDITS, ROWS, Only
from calibrant.store.kept import make_room
from calibrant.tasks import Task

MEGABYTES = 800
"""For frames of ratings. Those of 100,000 rows, with four tasks and six raters, take about half."""
FEWEST_ROWS, FEWEST_RATINGS = 5000, 100_000
"""A smaller project is read while its page is drawn."""
EVERY = 5.0
MANY_RATINGS = 10_000
_UPHEAVALS = Only(*ROWS.topics, *EDITS.topics, "tasks", "judge_versions")

_reading: dict[Place, str] = {}


def reading_ahead(place: Place) -> str:
    """What a page of this project may have to wait for. Empty once it has been read."""
    return _reading.get(place, "")


@contextmanager
def warming(workspace: Workspace) -> Iterator[None]:
    make_room(MEGABYTES)
    stop = threading.Event()
    thread = threading.Thread(target=_watch, args=(workspace, stop), name="calibrant-warming", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(1)  # it stores nothing, so it need not be seen to its end


def _watch(workspace: Workspace, stop: threading.Event) -> None:
    warmed: dict[str, object] = {}
    while not stop.is_set():
        with suppress(CalibrantError, OSError):
            for name in workspace.names():
                with suppress(CalibrantError, OSError):  # its pages say why it does not open
                    if Project.exists(workspace.place(name)):
                        project = workspace.open(name)
                        if warmed.get(name) != (now := _era(project)):
                            warmed[name] = now
                            warm(project, stop)
        stop.wait(EVERY)


def _era(project: Project) -> object:
    return project, project.settings.revision(_UPHEAVALS), project.ratings.last_key() // MANY_RATINGS


def warm(project: Project, stop: threading.Event) -> None:
    """Each step keeps what is slow in it, and shows nobody anything."""
    if (rows := project.rows.count()) < FEWEST_ROWS and project.ratings.last_key() < FEWEST_RATINGS:
        return
    _reading[project.place] = (
        f"The server is reading this project's {rows:,} rows and their ratings into memory. "
        "It does so when it starts and after large changes, and then pages open quickly."
    )
    try:
        for step in takewhile(lambda _: not stop.is_set(), _steps(project)):
            _take(step, project)
    finally:
        del _reading[project.place]


def _take(step: Callable[[], object], project: Project) -> None:
    try:
        step()
    except CalibrantError:
        pass  # the page that needs it will give the cause
    except Exception:
        logging.getLogger("calibrant").exception("Reading %s ahead failed.", project.name)


def _steps(project: Project) -> Iterator[Callable[[], object]]:
    """In the order in which the pages are likely to be opened."""
    tasks, layout = project.tasks.all(), project.layout
    yield partial(project_status, project)
    yield partial(RowTable(project, Reveal()).candidates, Filter())
    yield partial(team_progress, project)
    yield partial(count_modes, project)
    yield from (partial(_scores, project, task) for task in tasks)
    for judge in project.judges.all():
        yield partial(usage, project, judge.version)
        yield partial(model_notices, project, judge.version)
    yield lambda: sides_of(project, sealing_of(project), project.tallies.order()["row"])
    yield lambda: relatives(project, sealing_of(project), project.rows.page(limit=1))
    yield partial(_variants, project)
    for task in filter(can_align, tasks):
        yield partial(project.alignments.label_times, task)
        yield partial(project.alignments.labels_since, task, math.inf)
    yield project.audits.arrivals
    for task in tasks:
        yield partial(project.frames.labels, task, blind=False)
        yield partial(project.frames.labels, task, population="logs")
        yield partial(project.frames.labels, task, population="logs", blind=False)
        if task.kind.has_rates:
            yield partial(project.audits.first_labels, task)
            yield partial(_triage, project, task)
    metadata = [name for name in layout.columns if name not in layout.inputs + layout.outputs]
    for column in dict.fromkeys([*layout.outputs, *metadata[:1]]):
        yield partial(project.frames.cells, column, project.tallies.order()["row"])


def _scores(project: Project, task: Task) -> None:
    study = Study(Evidence(project, task))
    for version in study.judges[:1]:
        study.verdict(version)
    pairwise_agreement(project, task)


def _triage(project: Project, task: Task) -> None:
    evidence = Evidence(project, task)
    for version in best_first(evidence)[:1]:
        Sureness(evidence, version)


def _variants(project: Project) -> None:
    for by, names in list(variant_columns(project).items())[:1]:
        pair(project, by, names[0])
