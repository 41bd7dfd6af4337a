"""Runs judges over rows. The pages, the CLI and the Python API all come through `run`."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import Callable, Sequence
from threading import Event

from calibrant.errors import user_message
from calibrant.jobs import Job
from calibrant.judging.batches.run import BatchRun
from calibrant.judging.combined_run import CombinedRun
from calibrant.judging.estimates import estimate_run
from calibrant.judging.judge_run import JudgeRun
from calibrant.judging.plan import chosen_judges, rows_in_scope, stored
from calibrant.judging.run_list import disown_orphans
from calibrant.judging.wording import progress_line
from calibrant.llm.control import Control
from calibrant.models import Judge, JudgeVersion
from calibrant.models.jobs import JobRecord, Step
from calibrant.models.runs import Route, RunOptions, RunRecord, RunReport, new_run_id
from calibrant.store import Project


def run(
    project: Project,
    options: RunOptions,
    *,
    version: JudgeVersion | None = None,
    on_progress: Callable[[RunReport], None] | None = None,
    stop: Event | None = None,
    control: Control | None = None,
) -> RunReport:
    """Blocks until the run ends, also inside a running event loop. `version` runs that one in place of the judges."""
    return Run(project, options, version=version, control=control).execute(on_progress, stop)


class Run:
    """Making one checks everything that can be refused, and lists its job; `execute` or `start` does the work."""

    def __init__(
        self,
        project: Project,
        options: RunOptions,
        *,
        version: JudgeVersion | None = None,
        resumes: RunRecord | None = None,
        control: Control | None = None,
        takes_over: JobRecord | None = None,
        trial: bool = False,
        claimed: bool = False,
    ) -> None:
        """One that `takes_over` the job that it `resumes` goes on within that job's limit and budget.

        A `trial` is in no list of runs. Rows that are `claimed` are this process's alone, and need no lock.
        """
        self.options = options
        judges = chosen_judges(project, options, version)
        self.among = rows_in_scope(project, options)
        if version is None:
            judges = [stored(project, judge) for judge in judges]
        self.report = RunReport(run_id=options.run_id or new_run_id())
        if resumes is not None:
            self.report = RunReport(run_id=resumes.report.run_id, started_at=resumes.report.started_at)
        self.control = control or Control(options.max_cost, options.concurrency)
        self.name = resumes.name if resumes else f"run-{secrets.token_hex(6)}"
        self.judges = [self._part(project, judge, begins=version is None) for judge in judges]
        self.listed = options.save_results and not trial and version is None
        for part in self.judges if claimed else ():
            part.locks = []
        if resumes and takes_over:
            self._go_on(project, resumes.report, takes_over)
        elif self.listed:
            self.report.last_row = project.jobs.last_row(options.population)
            disown_orphans(project, self.report.judges)
        self._part_of_a_job = version is not None
        self._on_progress: Callable[[RunReport], None] = lambda report: None
        self._then: Callable[[RunReport], None] = lambda report: None
        self.job = Job(
            project,
            "run",
            ", ".join(self.report.judges),
            self._work,
            name=self.name,
            order=options.model_dump(mode="json"),
            report=self.report.model_dump,
            listed=self.listed,
            takes_over=takes_over,
        )

    def _go_on(self, project: Project, earlier: RunReport, job: JobRecord) -> None:
        self.report.last_row, self.report.seconds = earlier.last_row, earlier.seconds
        self.control.spent = (project.jobs.paid(earlier.run_id, job.started_at)[1] or 0) + job.relay.unrecorded
        for part in self.judges:
            part.begun_at, before = job.started_at, earlier.judges[part.judge.id]
            for count in ("total", "answered", "failed", "calls", "cost", "causes", "failures"):
                setattr(part.progress, count, getattr(before, count))

    def _part(self, project: Project, judge: Judge, begins: bool) -> JudgeRun:
        spec, given = judge.version.spec, (project, judge, self.options, self.report, self.control)
        if not (self.options.batch and spec.calls_model):
            return (CombinedRun if spec.members else JudgeRun)(*given)
        route: Route = "batch"
        notes = []
        if begins and not (self.options.save_results and project.batches.open([judge.version.id])):
            [estimate] = estimate_run(project, self.options.replace(judge_ids=(judge.id,))).values()
            [choice] = estimate.choices
            route, notes = choice.route, [str(choice)] if estimate.calls else []
        part = (BatchRun if route == "batch" else JudgeRun)(*given)
        part.progress.route, part.progress.notes = route, notes
        if isinstance(part, BatchRun):
            part.begins = begins
            part.cancelled = lambda: project.jobs.stop_asked(self.name)
            part.handed_on = lambda: self.job.leaving
        return part

    def execute(self, on_progress: Callable[[RunReport], None] | None = None, stop: Event | None = None) -> RunReport:
        self._on_progress, self.job.stop = on_progress or self._on_progress, stop or self.job.stop
        return self.job.run(shown=not self._part_of_a_job)

    def start(self, then: Callable[[RunReport], None]) -> None:
        """In the background. `then` is the job's last step."""
        self._then = then
        self.job.start()

    def _work(self, job: Job[RunReport]) -> RunReport:
        report, pace = self.report, Pace(self.report.seconds)

        def tick() -> None:
            report.seconds, report.seconds_left = pace.measure(report.done, report.total)
            report.stopping, report.in_flight = self.control.stopping, self.control.in_flight
            for judge in self.judges:
                judge.progress.waiting = judge.waiting()
            job.tell(Step("Running", report.done, report.total, progress_line(report)))
            self._on_progress(report)

        try:
            self.control.drive(self._side_by_side(self.among), tick, job.stop)
            report.state = "stopped" if self.control.stopping and report.done < max(report.total, 1) else "done"
            if report.state == "stopped":
                job.check_connection()
        except BaseException as error:
            report.state, report.error = "interrupted", user_message(error)
            raise
        finally:
            report.seconds, report.seconds_left = pace.measure(report.done, report.total)[0], None
            report.in_flight = 0
            for judge in self.judges:
                judge.progress.waiting = None
                judge.report_unsaved()
        for results in report.results.values():
            results.sort(key=lambda result: result.row)
        self._on_progress(report)
        job.tell(Step("Finishing", report.done, report.total))
        self._then(report)
        return report

    async def _side_by_side(self, among: Sequence[int] | None) -> None:
        """A fault that is not one judge's own, such as a full disk, stops them all: no more could be kept."""

        async def attend(judge: JudgeRun) -> None:
            try:
                await judge.run(among)
            except Exception:
                self.control.stopping = True
                raise

        # Batches take what the others leave of the budget, one judge after another. Combined judges go last, since
        # their members may be among the others.
        batched: list[JudgeRun] = [judge for judge in self.judges if isinstance(judge, BatchRun)]
        combined = [judge for judge in self.judges if judge.spec.members]
        direct = [judge for judge in self.judges if judge not in batched + combined]
        first = [direct + batched] if self.options.max_cost is None else [direct, *([judge] for judge in batched)]
        for turn in (*first, combined):
            for outcome in await asyncio.gather(*map(attend, turn), return_exceptions=True):
                if outcome is not None:
                    raise outcome


class Pace:
    """Time taken and time left, the latter from the recent rate, since a run speeds up as it goes."""

    def __init__(self, already: float = 0.0) -> None:
        self.started = time.monotonic() - already
        self.marks: deque[tuple[float, int]] = deque(maxlen=100)

    def measure(self, done: int, total: int) -> tuple[float, float | None]:
        now = time.monotonic()
        if done and (not self.marks or done > self.marks[-1][1]):
            self.marks.append((now, done))
        if len(self.marks) < 2:
            return now - self.started, None
        then, done_then = self.marks[0]
        return now - self.started, (total - done) * (now - then) / (done - done_then)
