"""One judge's part in a run through batches: it lists its calls, collects what is ready, and sends what it can."""

import json
import time
from asyncio import to_thread
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from calibrant.errors import ProviderError
from calibrant.jobs import own
from calibrant.judging.asking import Asked, UnusableReplies, failed, take_reply
from calibrant.judging.batches import sending
from calibrant.judging.batches.ledger import Ledger
from calibrant.judging.batches.sending import Parcel, budget_left, of_order, part_of
from calibrant.judging.judge_run import BATCH, JudgeRun
from calibrant.judging.plan import RunPlan
from calibrant.judging.versions import sources_of
from calibrant.judging.wording import dollars
from calibrant.llm.batches.client import BatchClient
from calibrant.llm.batches.desk import NOT_RUN, DeskError, Result, Standing
from calibrant.llm.client import CallFailed, Exchange
from calibrant.llm.control import TICK, Stopped
from calibrant.llm.library import litellm
from calibrant.models.batches import Batch, Order
from calibrant.models.runs import Call
from calibrant.names import counted, quote
from calibrant.store.database import batches

REST_AFTER_REFUSAL = 900.0
"""Seconds before the server, unasked, offers a provider again what it did not take."""


class BatchRun(JudgeRun):
    client_kind = BatchClient
    client: BatchClient
    begins = True
    """False for one that only attends to the batches that are out."""
    cancelled: Callable[[], bool] = staticmethod(lambda: False)
    """Whether it was stopped by Stop, and not by Ctrl-C or the end of the server."""
    handed_on: Callable[[], bool] = staticmethod(lambda: False)
    """Whether another server is to go on with it."""
    _doing: str | None = None

    def waiting(self) -> str | None:
        return self._doing

    async def _work(self, among: Sequence[int] | None) -> None:
        self.batches, self.own = self.project.batches, [self.version.id]
        out = await to_thread(self.batches.open, self.own)
        self.began = self.begins and not out
        if not (out or self.began):
            return
        try:
            if await (to_thread(self._begin, among) if self.began else to_thread(self._take_up, out[0].order)):
                await self._attend()
        finally:
            self._doing = None
            await to_thread(self._sum_up)

    def _begin(self, among: Sequence[int] | None) -> bool:
        self._prepare(among)
        if not self.plan.keys:
            return False
        options, spent = self.options, self.control.spent
        self.order = Order(
            run_id=self.report.run_id,
            started_at=self.report.started_at,
            budget=options.max_cost and max(0.0, options.max_cost - spent),
            repeats=self.plan.repeats,
            replacing=self.plan.since is not None,
            results_format=options.results_format,
        )
        self.ledger = Ledger(self, self.order.run_id)
        planned = Batch(version=self.version.id, order=self.order, account=self.client.account)
        self.ledger.plan(planned, self._stop_if_asked)
        return True

    def _take_up(self, order: Order) -> bool:
        self.order, self.ledger = order, Ledger(self, order.run_id)
        since = order.started_at if order.replacing else None
        self.plan = RunPlan(self.version, sources_of(self.project, self.version), (), 0, order.repeats, since)
        self.progress.total = len(self.batches.rows(self.own))
        self._connect()
        return True

    async def _attend(self) -> None:
        try:
            while await self._round():
                pass
        except (Stopped, ProviderError) as error:
            out = await to_thread(self.batches.open, self.own)
            if isinstance(error, Stopped) and await to_thread(self.cancelled):
                await to_thread(self._cancel, out)
            elif self._cut_off or self.handed_on():
                pass
            elif self.began and (isinstance(error, Stopped) or all(one.stage == "planned" for one in out)):
                await to_thread(self._drop_planned)  # nothing is to go later that the user saw fail, or stopped
            raise

    async def _round(self) -> bool:
        """Returns whether anything has changed that calls for another."""
        moved, desk = False, self.client.desk
        for batch in await to_thread(self.batches.open, self.own):
            self._stop_if_asked()
            if batch.stage == "sending":
                await to_thread(sending.find, self.project, desk, batch)
            if batch.stage == "sent":
                moved |= await self._look_at(batch)
        for batch in await to_thread(self.batches.open, self.own):
            if batch.stage == "planned" and batch.stop_asked:
                await to_thread(self.ledger.drop, batch)
            elif batch.stage == "planned" and await self._send_part(batch):
                return True
        return moved

    async def _look_at(self, batch: Batch) -> bool:
        desk = self.client.desk
        try:
            standing = await to_thread(sending.look, self.project, desk, batch)
            if not standing.ended:
                return False
            if standing.queue_full and batch.size > 1:
                batch.most = batch.size // 2
                await to_thread(sending.take_back, self.project, desk, batch)
                return True
            if not standing.refusal:
                await self._collect(batch, standing)
        except DeskError as error:
            if not error.missing:
                raise
            if batch.key_mark != desk.key_mark and not batch.stop_asked:
                batch.note = sending.OTHER_KEY
                await to_thread(self.batches.save, batch)
                return False
            standing = Standing(True, 0, batch.size, refusal="It no longer has the batch, or its results.")
        await to_thread(self._close, batch, standing)
        return True

    async def _collect(self, batch: Batch, standing: Standing) -> None:
        client, form = self.client, self.prompter.form
        await to_thread(litellm)
        client.take_form(batch.form, answered=standing.succeeded > 0)
        results, following, self._doing = client.desk.results(batch.remote or ""), dict[str, Batch](), None

        def follow(**changes: object) -> Batch:
            if (key := json.dumps(changes)) not in following:
                following[key] = part_of(batch, **changes)
            return following[key]

        while some := await to_thread(self._read, batch, results):
            self._stop_if_asked()
            items = await to_thread(self.batches.items, batch, some)
            works, asked, again = await to_thread(self.ledger.works, items), {}, {}
            for request, (item, *_) in items.items():
                try:
                    reply = await client.reply(some[request], form.schema(), not form.with_reason)
                except CallFailed as failure:
                    asked[request] = failed(failure)
                    continue
                except ProviderError:  # it is the client's halt, which waits until the paid replies are stored
                    continue
                if not isinstance(reply, Exchange):
                    again[request] = follow(form=reply)
                    continue
                call, question = Call(), works[item.row].question(self.prompter, item.swapped)
                cause, try_again = take_reply(client, call, reply, question)
                asked[request] = Asked(call, cause)
                if try_again and not batch.second_try:
                    again[request] = follow(second_try=True)
                if not batch.second_try:
                    self.probation.record(asked[request])
            await to_thread(self.ledger.record, batch, items, works, asked, again)

    def _read(self, batch: Batch, results: Iterator[Result]) -> dict[int, Result]:
        """The next few of those that were run."""
        with self.client.desk.speaking():
            ran = (one for one in results if one.status != NOT_RUN and one.name.startswith(f"{batch.id}-"))
            return {int(one.name.rpartition("-")[2]): one for one in islice(ran, BATCH)}

    def _close(self, batch: Batch, standing: Standing) -> None:
        """Where the fault will be the same for the rest of the rows, no more are sent."""
        left = self.ledger.drop(batch, billed=bool(standing.refusal and standing.succeeded))
        sending.tidy(self.client.desk, batch)
        halt = standing.refusal and f"The provider gave no answers to a batch. {quote(standing.refusal, 400)}"
        halt = halt or (str(self.client.halted) if self.client.halted else None)
        try:
            self.probation.passed = self.probation.passed or bool(self.project.calls.latest(self.own, 1))
            self.probation.check()
        except UnusableReplies as error:
            halt = halt or str(error)
        if halt:
            self.progress.halted = halt
            self._drop_planned()
        elif left and batch.stop_asked:
            self.progress.note("The batch was cancelled. What it had answered is kept, and the rest cost nothing.")
        elif left:
            self.progress.halted = (
                f"A batch expired, or was cancelled at the provider, with {counted(left, 'request')} to go. "
                "Those cost nothing. Run again to ask them."
            )

    async def _send_part(self, planned: Batch) -> bool:
        ordered = await to_thread(of_order, self.project, self.order)
        out = [one for one in ordered if one.stage in ("sending", "sent")]
        resting = not self.begins and planned.note and time.time() < planned.sent_at + REST_AFTER_REFUSAL
        if resting or (planned.most and any(one.version == planned.version for one in out)):
            return False
        while not (release := own(self.project, "judge-batches")):  # judges may share a budget
            await self.control.sleep(TICK)
        try:
            parcel = await self._pack(planned)
            if parcel.lines:
                self._doing = "a batch is being sent"
                await to_thread(sending.send, self.project, self.client.desk, planned, parcel)
        except ProviderError as error:
            await to_thread(sending.note_refusal, self.project, self.own, str(error))
            raise
        finally:
            release()
        if parcel.turned_away and (parcel.lines or out):
            self.progress.note(
                f"At worst a request costs {dollars(parcel.turned_away)}, so the budget lets only some go at a time. "
                "More follow as each batch is collected. A lower max_tokens lets more go at once."
            )
        elif not parcel.lines:
            if parcel.turned_away:
                self.progress.halted = (
                    f"What is left of the budget does not cover a request at its worst, {dollars(parcel.turned_away)}. "
                    "Run again with more, or give the judge a lower max_tokens."
                )
            await to_thread(self.ledger.drop, planned)
        return bool(parcel.lines)

    async def _pack(self, planned: Batch) -> Parcel:
        """As many of its requests as the provider's limits and the budget allow."""
        client, desk, form = self.client, self.client.desk, self.prompter.form
        await to_thread(litellm)
        client.take_form(planned.form)
        parcel, room = Parcel(part_of(planned)), await to_thread(budget_left, self.project, self.order)
        requests = (await to_thread(self.batches.requests, planned))[: planned.most or desk.most_requests]
        for some in batches(requests, BATCH):
            self._doing = f"requests are being written ({len(parcel.lines):,} of {len(requests):,})"
            items = await to_thread(self.batches.items, planned, some)
            works = await to_thread(self.ledger.works, items)
            for number, (item, *_) in items.items():
                self._stop_if_asked()
                question = works[item.row].question(self.prompter, item.swapped)
                messages = question.again if planned.second_try else question.messages
                try:
                    request = await client.prepare(messages, form.schema(), not form.with_reason)
                except CallFailed as failure:
                    alone = {number: items[number]}
                    own_works = {twin.row: works[twin.row] for twin in items[number]}
                    await to_thread(self.ledger.record, planned, alone, own_works, {number: failed(failure)}, {})
                    continue
                line = desk.line(f"{parcel.batch.id}-{number}", request.body)
                worst = 0.0 if self.order.budget is None else client.worst_cost(request, form.schema())
                if parcel.batch.cost + worst > room:
                    parcel.turned_away = worst
                if parcel.turned_away or (parcel.lines and parcel.size + len(line) > desk.most_bytes):
                    return parcel
                parcel.add(number, line, worst, request.betas, client.form)
        return parcel

    def _cancel(self, out: Sequence[Batch]) -> None:
        self.batches.ask_to_stop(self.own)
        self._drop_planned()
        for batch in (one for one in out if one.stage == "sent"):
            batch.stop_asked = True
            with suppress(DeskError):  # whoever looks next asks again
                sending.look(self.project, self.client.desk, batch)

    def _drop_planned(self) -> None:
        for batch in self.batches.open(self.own):
            if batch.stage == "planned":
                self.ledger.drop(batch)

    def _stop_if_asked(self) -> None:
        if self.control.stopping:
            raise Stopped

    def _sum_up(self) -> None:
        progress, out = self.progress, self.batches.open(self.own)
        progress.batched += (waiting := len(self.batches.rows(self.own)))
        progress.total = max(progress.total - waiting, progress.answered + progress.failed)
        for batch in (one for one in out if one.note and one.note != progress.halted):
            progress.note(f"A batch waits. {batch.note}")
        if self.client:
            self.client.desk.close()
            if self.began and not any(one.order.run_id == self.report.run_id for one in self.batches.all()):
                self.control.spent += progress.cost or 0  # the run's next judge would not see it otherwise
