"""Runs judges over rows. The pages, the CLI and the Python API all come through `run`."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from threading import Event, Thread

from calibrant.errors import user_message
from calibrant.judging.judge_run import JudgeRun
from calibrant.judging.plan import chosen_judges, rows_in_scope, stored
from calibrant.judging.run_list import Listing
from calibrant.llm.control import Control
from calibrant.models import JudgeVersion
from calibrant.models.runs import RunOptions, RunRecord, RunReport, new_run_id
from calibrant.store import Project


def run(
    project: Project,
    options: RunOptions,
    *,
    version: JudgeVersion | None = None,
    on_progress: Callable[[RunReport], None] | None = None,
    stop: Event | None = None,
) -> RunReport:
    """Blocks until the run ends, also inside a running event loop. `version` runs that one in place of the judges."""
    return Run(project, options, version=version).execute(on_progress, stop)


class Run:
    """Making one checks everything that can be refused, and lists it as running; `execute` does the work."""

    def __init__(
        self,
        project: Project,
        options: RunOptions,
        *,
        version: JudgeVersion | None = None,
        resumes: RunRecord | None = None,
    ) -> None:
        self.options = options
        judges = chosen_judges(project, options, version)
        self.among = rows_in_scope(project, options)
        if version is None:
            judges = [stored(project, judge) for judge in judges]
        self.report = RunReport(run_id=options.run_id or new_run_id())
        if resumes is not None:
            self.report = RunReport(run_id=resumes.report.run_id, started_at=resumes.report.started_at)
        self.control = Control(options.max_cost, options.concurrency)
        self.judges = [JudgeRun(project, judge, options, self.report, self.control) for judge in judges]
        listed = options.save_results and options.rows is None and version is None
        self.listing = Listing(project, options, self.report, resumes) if listed else None

    def execute(self, on_progress: Callable[[RunReport], None] | None = None, stop: Event | None = None) -> RunReport:
        report, pace = self.report, Pace()

        def tick() -> None:
            report.seconds, report.seconds_left = pace.measure(report.done, report.total)
            report.stopping, report.in_flight = self.control.stopping, self.control.in_flight
            for judge in self.judges:
                judge.progress.waiting = judge.waiting()
            if self.listing and self.listing.update():
                self.stop()
            if on_progress:
                on_progress(report)

        try:
            self.control.drive(self._side_by_side(self.among), tick, stop)
            report.state = "stopped" if self.control.stopping and report.done < max(report.total, 1) else "done"
        except BaseException as error:
            report.state, report.error = "interrupted", user_message(error)
            raise
        finally:
            report.seconds, report.seconds_left = pace.measure(report.done, report.total)[0], None
            report.in_flight = 0
            for judge in self.judges:
                judge.progress.waiting = None
            if self.listing:
                self.listing.close()
        for results in report.results.values():
            results.sort(key=lambda result: result.row)
        if on_progress:
            on_progress(report)
        return report

    def start(self, then: Callable[[RunReport], None]) -> None:
        """Executes on a thread of its own, which outlives the caller. `then` is called there once it has ended."""
        Thread(target=lambda: then(self.execute()), name="calibrant-run", daemon=True).start()

    def stop(self) -> None:
        self.control.stopping = True

    async def _side_by_side(self, among: Sequence[int] | None) -> None:
        """A fault that is not one judge's own, such as a full disk, stops them all: no more could be kept."""

        async def attend(judge: JudgeRun) -> None:
            try:
                await judge.run(among)
            except Exception:
                self.stop()
                raise

        for outcome in await asyncio.gather(*map(attend, self.judges), return_exceptions=True):
            if outcome is not None:
                raise outcome


class Pace:
    """Time taken and time left, the latter from the recent rate, since a run speeds up as it goes."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.marks: deque[tuple[float, int]] = deque(maxlen=100)

    def measure(self, done: int, total: int) -> tuple[float, float | None]:
        now = time.monotonic()
        if done and (not self.marks or done > self.marks[-1][1]):
            self.marks.append((now, done))
        if len(self.marks) < 2:
            return now - self.started, None
        then, done_then = self.marks[0]
        return now - self.started, (total - done) * (now - then) / (done - done_then)
