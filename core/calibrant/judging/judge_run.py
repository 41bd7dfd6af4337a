"""One judge's part in a run: reads its rows, asks what is missing, and stores each call as it arrives."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial

from calibrant.errors import ConnectionLost, ProviderError
from calibrant.jobs.ownership import CUT_OFF, GRACE, own, shared
from calibrant.judging import recipes
from calibrant.judging.answerers import ANSWERERS
from calibrant.judging.answering import Answerer, Said
from calibrant.judging.asking import Asked, Probation, ask
from calibrant.judging.consent import consent_needed
from calibrant.judging.continuing import plan_the_rest
from calibrant.judging.flow import Journal, each, for_each
from calibrant.judging.locks import locks_to_answer
from calibrant.judging.plan import RunPlan, make_plan, prompter, reasons
from calibrant.judging.results import Unsaved, row_results, unsaved_results
from calibrant.judging.row_work import RowWork, add_digests, lesson_for, load_rows, load_to_ask
from calibrant.judging.saving import literal_headers
from calibrant.judging.serving import model_notices
from calibrant.judging.sharing import Twins, copy_of
from calibrant.judging.wording import budget_reached
from calibrant.llm.client import Client
from calibrant.llm.control import TICK, Control, Stopped
from calibrant.llm.faults import Trouble
from calibrant.llm.keys import KeyProblem
from calibrant.llm.library import litellm
from calibrant.llm.messages import Message
from calibrant.llm.wire import ways_for
from calibrant.models import Judge, JudgeVersion, Rating, Row
from calibrant.models.runs import Call, Cause, JudgeProgress, RunOptions, RunReport
from calibrant.store import Project
from calibrant.store.database import batches
from calibrant.tasks import Answer, Task

BATCH = 128
LARGE_BATCH = 1000
"""For a judge that calls no model, most of whose time goes on reading and storing."""
FAILURES_LISTED = 20
WAITS = {
    Trouble.RATE_LIMIT: "the provider is limiting the rate of calls",
    Trouble.TIME_OUT: "calls are timing out",
    Trouble.SERVER: "the provider is failing",
    Trouble.UNREACHABLE: "the server cannot be reached",
}


@dataclass(slots=True)
class Entry:
    """A row's last call is stored together with its ratings, so that a crash cannot come between them."""

    call: Call | None
    ratings: list[Rating] = field(default_factory=list)


def messages_for(version: JudgeVersion, row: Row) -> list[Message]:
    """What a run would send first: nothing, for a judge that calls no model."""
    if not version.spec.calls_model:
        return []
    asker = prompter(version.spec, version.tasks)
    return asker.messages(row.cells, version.spec.answering_method, lesson_for(version, row))


def _in_ticks(answers: Iterator[Said | None]) -> Iterator[list[Said]]:
    """What has arrived, a few times a second. What came before an error is handed over first, to be stored."""
    some: list[Said] = []
    end = time.monotonic() + TICK
    try:
        for said in answers:
            some += [said] if said else []
            if time.monotonic() > end:
                yield some
                some, end = [], time.monotonic() + TICK
    except Exception:
        yield some
        raise
    yield some


class JudgeRun:
    client_kind: type[Client] = Client

    def __init__(
        self, project: Project, judge: Judge, options: RunOptions, report: RunReport, control: Control
    ) -> None:
        self.project, self.judge, self.options, self.report, self.control = project, judge, options, report, control
        self.unsaved: list[Unsaved] = []
        self.version, self.spec = judge.version, judge.version.spec
        self.progress = report.judges[judge.id] = JudgeProgress(version=self.version.number)
        self.journal = Journal[Entry](project, self.store, lambda entry: entry.call)
        self.locks = locks_to_answer(self.version, options.population)
        self.begun_at: float | None = None
        """Where it goes on with what another process began."""
        self._cut_off = False
        self.client: Client | None = None
        self.answerer: Answerer | None = None

    def waiting(self) -> str | None:
        """What its calls are held up by, in words that can follow "because"."""
        if self.journal.held_up:
            return "the database cannot be reached"
        trouble = self.client and not self.progress.halted and self.client.held_up_by
        return WAITS[trouble] if trouble else None

    async def run(self, among: Sequence[int] | None) -> None:
        held = ExitStack()
        try:
            await self._take_locks(held)
            await self._work(among)
        except ProviderError as error:
            self.progress.halted, self.progress.needs_key = str(error), isinstance(error, KeyProblem)
        except Stopped:
            if self._cut_off:
                raise ConnectionLost(CUT_OFF) from None
            if self.control.over_budget:
                budget, self.report.next_cost = self.control.max_cost or 0, self.control.next_cost
                self.progress.halted = budget_reached(budget, self.control.spent, self.control.next_cost)
        finally:
            await asyncio.to_thread(held.close)
            if self.client:
                await self.client.close()
        if self.client:
            self.progress.notes += await asyncio.to_thread(model_notices, self.project, self.version)

    async def _take_locks(self, held: ExitStack) -> None:
        def lost() -> None:
            self._cut_off = self.control.stopping = True

        waited = False
        for name in self.locks:
            while not (release := await asyncio.to_thread(own, self.project, name, lost=lost)):
                self.progress.note("Another run of this judge was under way, so this one waits to do what that leaves.")
                waited = True
                await self.control.sleep(TICK)
            held.callback(release)
        if waited and shared(self.project):
            await self.control.sleep(GRACE)

    def _make_plan(self, among: Sequence[int] | None) -> RunPlan:
        given, progress = (self.project, self.version, self.options, among), self.progress
        if self.begun_at is None:
            plan = make_plan(*given, self.report.started_at)
        else:
            plan, progress.answered, progress.failed = plan_the_rest(*given, self.report, self.begun_at)
        progress.total = len(plan.keys) + progress.answered + progress.failed
        return plan

    async def _work(self, among: Sequence[int] | None) -> None:
        await asyncio.to_thread(self._prepare, among)
        if self.answerer:
            await self._answer_all(self.answerer)
        elif self.client:
            await asyncio.to_thread(litellm)
            # Rows are read two batches ahead. By then, all but the latest calls are in the store.
            self.twins = Twins(4 * BATCH * len(self.plan.slots) if self.options.save_results else math.inf)
            await for_each(self._rows(), self._judge, self.probation.width)

    def _prepare(self, among: Sequence[int] | None) -> None:
        self.plan = self._make_plan(among)
        self.progress.skipped, self.progress.batched = self.plan.skipped, self.plan.batched
        self.progress.notes += reasons(self.project, self.plan, self.options)
        if not self.options.save_results:
            asked = set(self.plan.keys)
            stored = row_results(self.project, self.version, self.options.population, among)
            self.report.results[self.judge.id] = [result for result in stored if result.row not in asked]
        if not self.plan.keys:
            return
        if not self.spec.calls_model:
            self.answerer = ANSWERERS[type(self.spec)](self.project, self.judge, self.options)
            self.progress.notes += self.answerer.notes
            return
        self._connect()
        if self.options.save_results and self.options.population == "dataset" and self.plan.since is None:
            add_digests(self.project, self.version)

    def _connect(self) -> None:
        assert self.spec.calls_model
        if warning := consent_needed(self.judge):
            raise ProviderError(
                f"{warning} Agree to that on the Judges page, or with `calibrant run --trust-endpoints`."
            )
        self.prompter = prompter(self.spec, self.version.tasks)
        ways = ways_for(self.spec, xml=self.prompter.form.fits_xml)
        headers = literal_headers(self.project, self.judge)
        connection, note = self.judge.connection, self.progress.note
        self.client = self.client_kind(self.spec, connection, self.control, ways, note, headers, self.progress.route)
        self.probation = Probation(self.client)

    async def _rows(self) -> AsyncIterator[RowWork]:
        """The next batch is read while the last is being asked."""
        ready: list[RowWork] = []
        for keys in batches(self.plan.keys, BATCH):
            loading = asyncio.create_task(asyncio.to_thread(load_to_ask, self.project, self.plan, keys))
            for work in ready:
                yield work
            ready = await loading
        for work in ready:
            yield work

    async def _judge(self, work: RowWork) -> None:
        assert self.client
        if self.control.stopping:
            raise Stopped
        if work.twin_in_batch:
            self.progress.total, self.progress.batched = self.progress.total - 1, self.progress.batched + 1
            return
        # A judge that answers other rows may always fail on some. Asking about those again says nothing of the judge.
        excused = bool(self.plan.skipped) and any(call.error for call in work.tally.calls)
        self.probation.check()
        call = failure = cause = None
        for repeat, swapped in [slot for slot in self.plan.slots if work.tally.lacks(slot)]:
            if call is not None:
                await self.journal.save(Entry(call))
            asked = await self._ask_once(work, repeat, swapped)
            call, cause = asked.call, asked.cause or cause
            if call.rate != 0 and not (asked.cause and (excused or failure)):
                self.probation.record(asked)
            call.repeat, call.swapped, call.digest = repeat, swapped, work.digests[swapped]
            self.enter(work, call)
            failure = call.error or failure
            if call.status in ("llm_error", "other_error"):
                break
        ratings = self.ratings(work, failure)
        await self.journal.save(Entry(call, ratings))
        self.count(work, ratings, failure, cause)

    async def _ask_once(self, work: RowWork, repeat: int, swapped: bool) -> Asked:
        assert self.client
        if twin := work.twins.get((repeat, swapped)):
            return Asked(copy_of(twin))
        asking = partial(ask, self.client, work.question(self.prompter, swapped))
        return await (self.twins.once((work.digests[swapped], repeat), asking) if self.plan.since is None else asking())

    def enter(self, work: RowWork, call: Call) -> None:
        call.version, call.row, call.run = self.version.id, work.row.id, self.report.run_id
        work.tally.add(call)
        self.progress.count(call)

    async def _answer_all(self, answerer: Answerer) -> None:
        """On threads of its own: a slow answerer must not hold up those on which other judges' answers are stored."""
        keys, loop, threads = self.plan.keys, asyncio.get_running_loop(), ThreadPoolExecutor(answerer.width)

        async def attend(batch: Sequence[int]) -> None:
            if self.control.stopping:
                raise Stopped
            works = await loop.run_in_executor(threads, load_rows, self.project, self.plan, batch)
            answers, waiting = _in_ticks(answerer.answer([work.row for work in works])), iter(works)
            while (some := await loop.run_in_executor(threads, next, answers, None)) is not None:
                done = [(work, said, self._entry(work, said)) for said, work in zip(some, waiting, strict=False)]
                if done:
                    await self.journal.save(*(entry for _, _, entry in done))
                for work, said, entry in done:
                    self.count(work, entry.ratings, said.error, None)
                if self.control.stopping:
                    raise Stopped

        try:
            size = min(LARGE_BATCH // answerer.width, -(-len(keys) // answerer.width))
            await for_each(each(batches(keys, size)), attend, lambda: answerer.width)
        finally:
            threads.shutdown(wait=False)
            answerer.close()

    def _entry(self, work: RowWork, said: Said) -> Entry:
        self.enter(work, call := said.call(self.version.tasks))
        ratings = self.ratings(work, said.error)
        for rating in ratings:
            rating.confidence, rating.probabilities = said.confidence, said.probabilities
        return Entry(call, ratings)

    def ratings(self, work: RowWork, failure: str | None) -> list[Rating]:
        """A new revision for each task whose answer is new, has changed, or was to be replaced."""
        stored = {rating.task: (rating.value, rating.confidence) for rating in work.ratings}
        ratings = []
        for task in self.version.tasks:
            under = self.version.answers_under[task.id]
            rating = Rating(work.row.id, task.id, self.version.rater, None, "answer", under, run=self.report.run_id)
            if merged := work.tally.merged(task):
                answer, rating.reason = merged
                corrected = partial(self._corrected, task)
                rating.value = task.encode(answer := corrected(answer))
                rating.confidence, rating.probabilities = work.tally.sureness(task, answer, corrected)
                if self.spec.calls_model and self.spec.recipe and (learned := self.spec.recipe.reweighting):
                    answer, rating.probabilities = recipes.reweighed(learned, task, answer, rating.probabilities)
                    rating.value, rating.confidence = task.encode(answer), max(rating.probabilities.values())
            else:
                rating.error = failure
            changed = (rating.value, rating.confidence) != stored.get(task.id)
            if rating.value is None or changed or self.plan.since is not None:
                ratings.append(rating)
        return ratings

    def _corrected(self, task: Task, answer: Answer) -> Answer:
        recipe = self.spec.recipe if self.spec.calls_model else None
        return recipes.calibrate(recipe, task, answer) if recipe else answer

    def store(self, entries: list[Entry]) -> None:
        if not self.options.save_results:
            return
        calls = self.project.calls
        with self.project.db.write():
            if not (tasks := calls.tasks_left(self.version)):
                raise ProviderError("The judge or its tasks were deleted during the run.")
            calls.add(entry.call for entry in entries if entry.call)
            self.project.ratings.add(rating for entry in entries for rating in entry.ratings if rating.task in tasks)
            if self.plan.since is not None:
                replaced = {rating.row for entry in entries for rating in entry.ratings if rating.value is not None}
                calls.supersede(self.plan.lineage, replaced, self.plan.since)

    def report_unsaved(self) -> None:
        if self.unsaved:
            self.report.results[self.judge.id] += unsaved_results(self.version.tasks, self.unsaved)
            self.unsaved = []

    def count(self, work: RowWork, ratings: list[Rating], failure: str | None, cause: Cause | None) -> None:
        if not self.options.save_results:
            known = [*work.ratings, *ratings] if self.plan.since is None else ratings
            self.unsaved.append(Unsaved(work.row.id, work.row.original_id, known, work.tally.calls))
        if failure is None:
            self.progress.answered += 1
            return
        self.progress.failed += 1
        if cause:  # a new dict, since another thread may be reading the old
            self.progress.causes = self.progress.causes | {cause: self.progress.causes.get(cause, 0) + 1}
        if not any(rating.error for rating in ratings):
            failure += " The row's answer comes from its other repeats."
        if len(self.progress.failures) < FAILURES_LISTED:
            self.progress.failures = {**self.progress.failures, work.row.original_id: failure}
