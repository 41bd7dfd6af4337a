"""Judging the logs that wait. A log fails only for a fault of its own; for any other it waits, with the cause."""

import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from threading import Event

from calibrant.analysis.sure_marks import Thresholds
from calibrant.errors import CalibrantError, ConnectionLost, InputError
from calibrant.jobs import Job
from calibrant.judging.engine import Run
from calibrant.judging.members import members_of
from calibrant.judging.plan import up_to_date
from calibrant.judging.results import row_results
from calibrant.models import Judge, JudgeVersion
from calibrant.models.logs import LogEval
from calibrant.models.runs import RowResult, RunOptions, RunReport
from calibrant.monitoring.cap import FIRST_SHARE, Allowance
from calibrant.monitoring.claims import claimed
from calibrant.monitoring.logs import collect_queued, columns_read
from calibrant.monitoring.traces import collect_traces
from calibrant.names import quote
from calibrant.store import Project
from calibrant.store.database import batches

BATCH = 128
LONGEST_REST = 3.0
FIRST_WAIT = 10.0
LONGEST_WAIT = 3600.0
"""Seconds before a log that the provider failed on is tried again. The wait doubles each time."""


@dataclass
class Progress:
    """Counts are of (log, judge) pairs."""

    judged: int = 0
    failed: int = 0
    waiting: int = 0
    cost: float = 0.0
    causes: dict[str, str] = field(default_factory=dict)
    """For each judge, why its logs failed or still wait."""

    def summary(self) -> str:
        if not (self.judged or self.failed or self.waiting):
            return ""
        counts = f"Logs: {self.judged:,} judged, {self.failed:,} failed, {self.waiting:,} still waiting."
        return "\n".join([counts, *(f"  {judge}: {cause}" for judge, cause in self.causes.items())])


def judge_pending(
    project: Project, judge_ids: Collection[str] | None = None, limit: int | None = None, max_cost: float | None = None
) -> Progress:
    """Tries each pending log once, unless another process has it, up to `limit` for each judge.

    It does so whether or not the log's wait is over. `max_cost` takes the place of the daily cap.
    """

    def work(job: Job[Progress]) -> Progress:
        collect_queued(project)
        collect_traces(project)
        logs, progress = project.logs, Progress()
        for judge_id in logs.judges_due(by=float("inf")):
            if judge_ids is not None and judge_id not in judge_ids:
                continue
            rater = project.judges.get(judge_id).rater
            due = [state.row for state in logs.due(rater, float("inf"), limit)]
            for number, batch in enumerate(batches(due, BATCH)):
                job.advance(f"Judging the logs of {judge_id}", number * BATCH, len(due))
                budget = None if max_cost is None else max(max_cost - progress.cost, 0)
                with claimed(project, rater, float("inf"), BATCH, job.stop, among=batch) as states:
                    if states and not _Batch(project, judge_id, states, progress).judge(budget, job.stop):
                        break
        return progress

    return Job(project, "logs", "Logs", work, listed=False).run()


def judge_due(project: Project, judge_id: str, stop: Event) -> bool:
    """Works through one judge's logs until none is due. False if the judge cannot be used at present."""
    rater = project.judges.get(judge_id).rater
    while not stop.is_set():
        began, cpu = time.monotonic(), time.process_time()
        with claimed(project, rater, time.time(), BATCH, stop) as states:
            if not states:
                break
            if not _Batch(project, judge_id, states, Progress()).judge(stop=stop):
                return False
        # Pages and new logs share this process. Where it was over half busy, the backlog gives way to them.
        stop.wait(min(2 * (time.process_time() - cpu) - (time.monotonic() - began), LONGEST_REST))
    return True


def ask_again(project: Project, judge: Judge) -> None:
    """Makes the judge's failed logs pending."""
    project.logs.reopen_failed(judge.rater)


def adopt_unnamed(project: Project, judge: Judge) -> None:
    """Gives the judge the logs that name none."""
    logs = project.logs
    with project.db.write():
        if any(audit.rater == judge.rater for audit in project.audits.all()):
            raise InputError("This eval's audits would seem to cover those logs, though they never drew from them.")
        logs.add((), (LogEval(row, judge.rater) for row in logs.without_evals()))


class _Batch:
    def __init__(self, project: Project, judge_id: str, states: Sequence[LogEval], progress: Progress) -> None:
        self.project, self.judge_id, self.progress = project, judge_id, progress
        self.logs, self.rater = project.logs, states[0].rater
        self.open = {state.row: state for state in states}
        self.was_held = any(state.note for state in states)
        self.settled_at = time.monotonic()

    def judge(self, max_cost: float | None = None, stop: Event | None = None) -> bool:
        """Says whether the judge can go on."""
        try:
            version = up_to_date(self.project, self.project.judges.get(self.judge_id)).version
            self._fail_incomplete(version)
            if max_cost is None:
                halted = self._within_cap(version, stop)
            else:
                halted = self._execute(self._run(version, len(self.open), max_cost), version, stop)
        except ConnectionLost:
            raise
        except CalibrantError as error:
            halted = str(error)
        except Exception as error:
            self.logs.hold(self.rater, f"Judging hit a fault ({type(error).__name__}). The terminal has the details.")
            raise
        if halted:
            self.progress.waiting += self.logs.hold(self.rater, halted)
            self.progress.causes[self.judge_id] = halted
        elif self.was_held:
            self.logs.hold(self.rater, None)
        return not halted and not self.open

    def _within_cap(self, version: JudgeVersion, stop: Event | None) -> str | None:
        """Returns why the judge cannot go on, if it cannot."""
        asked = [version] * self._repeats(version) + list(members_of(self.project, version.spec))
        share, also_asked = FIRST_SHARE, [one.spec for one in asked[1:]]
        connections = [self.project.judges.at(one).connection for one in asked]
        while self.open:
            allowance = Allowance(self.project, version.spec, len(self.open), share, also_asked, connections)
            if not allowance.logs:
                return allowance.cause
            run = None
            try:
                run = self._run(version, allowance.logs, allowance.max_cost)
                halted = self._execute(run, version, stop)
            finally:
                allowance.settle(*((run.control.spent, run.report.judges[self.judge_id].calls) if run else (0, 0)))
            if not run.control.over_budget and (halted or run.report.state != "done" or not allowance.is_last):
                return halted
            if allowance.is_last and self.open:
                return allowance.cause
            share *= 2
        return None

    def _repeats(self, version: JudgeVersion) -> int:
        return self.project.settings.get(Thresholds).repeats(version)

    def _run(self, version: JudgeVersion, logs: int, max_cost: float | None) -> Run:
        rows, repeats = tuple(self.open)[:logs], self._repeats(version)
        options = RunOptions(rows=rows, population="logs", max_cost=max_cost, consistency=repeats)
        return Run(self.project, options, version=version, claimed=True)

    def _execute(self, run: Run, version: JudgeVersion, stop: Event | None) -> str | None:
        report = run.execute(lambda report: self._settle(version, report), stop)
        self.progress.cost += report.cost or 0
        return report.judges[self.judge_id].halted

    def _fail_incomplete(self, version: JudgeVersion) -> None:
        """The prompt may have come to name a column since these logs were accepted."""
        columns = columns_read(self.project.layout, version)
        failed = []
        for row in self.project.rows.get(self.open):
            if missing := [column for column in columns if column not in row.cells]:
                note = f"The log lacks {quote(missing[0])}, which version {version.number} of the judge reads."
                failed.append(replace(self.open[row.id], status="failed", note=note))
        self._save(failed)

    def _settle(self, version: JudgeVersion, report: RunReport) -> None:
        """Also while the run lasts, so that a slow model's first answers do not wait for its last."""
        if report.state == "running" and time.monotonic() - self.settled_at < 1:
            return
        self.settled_at = time.monotonic()
        results = row_results(self.project, version, "logs", list(self.open))
        fresh = (result for result in results if result.status == "success" or result.run == report.run_id)
        self._save([_after(self.open[result.row], version, result) for result in fresh])

    def _save(self, states: list[LogEval]) -> None:
        self.logs.save(states)
        statuses = Counter(state.status for state in states)
        self.progress.judged += statuses["done"]
        self.progress.failed += statuses["failed"]
        self.progress.waiting += statuses["pending"]
        for state in states:
            del self.open[state.row]
            if state.note:
                self.progress.causes[self.judge_id] = state.note


def _after(state: LogEval, version: JudgeVersion, result: RowResult) -> LogEval:
    if result.status == "success":
        return replace(state, status="done", version=version.id, note=None)
    if result.status != "llm_error":
        return replace(state, status="failed", version=version.id, note=result.error)
    wait = min(FIRST_WAIT * 2 ** min(state.attempts, 20), LONGEST_WAIT)
    return replace(state, attempts=state.attempts + 1, due_at=time.time() + wait, note=result.error)
