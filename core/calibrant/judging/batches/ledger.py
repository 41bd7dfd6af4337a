"""Stores what batches bring. A call is stored in the same write that ends the wait for it, so none counts twice."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from calibrant.errors import ConnectionLost
from calibrant.jobs.ownership import CUT_OFF
from calibrant.judging.asking import Asked
from calibrant.judging.judge_run import BATCH, Entry, JudgeRun
from calibrant.judging.row_work import RowWork, load_to_ask
from calibrant.judging.sharing import copy_of
from calibrant.models.batches import Batch, Batched
from calibrant.models.runs import Call, Cause
from calibrant.store.database import batches

Items = Mapping[int, Sequence[Batched]]
CHANGED = "The row or the prompt was redacted while this waited in a batch, so the reply was not kept. Run again."


def _check_alone(as_it_was_read: bool) -> None:
    """A lock can go with its connection, and then two attend to one batch. The second to write gives way."""
    if not as_it_was_read:
        raise ConnectionLost(CUT_OFF)


class Ledger:
    def __init__(self, run: JudgeRun, run_id: str) -> None:
        self.run, self.run_id, self.project, self.store = run, run_id, run.project, run.project.batches
        self._causes: dict[int, Cause] = {}

    def works(self, items: Items) -> dict[int, RowWork]:
        keys = list({item.row: None for twins in items.values() for item in twins})
        return {work.row.id: work for work in load_to_ask(self.project, self.run.plan, keys, twins=False)}

    def plan(self, batch: Batch, stop_if_asked: Callable[[], None]) -> None:
        """Lists the calls that the run lacks. Those whose twin is stored are answered at once."""
        plan, items = self.run.plan, list[Batched]()
        numbers: dict[object, int] = {}
        for keys in batches(plan.keys, BATCH):
            stop_if_asked()
            whole, calls = [], []
            for work in load_to_ask(self.project, plan, keys):
                before = len(items)
                for slot in [slot for slot in plan.slots if work.tally.lacks(slot)]:
                    (repeat, swapped), digest = slot, work.digests[slot[1]]
                    if twin := work.twins.get(slot):
                        calls.append((work, replace(copy_of(twin), swapped=swapped)))
                    else:
                        key = (digest, repeat) if plan.since is None else len(items)
                        items.append(Batched(numbers.setdefault(key, len(numbers)), work.row.id, *slot, digest))
                whole += [work] * (len(items) == before)
            if calls or whole:
                self._write(calls, whole, lambda: None)
        if items:
            with self.project.db.write():
                _check_alone(not self.store.open([batch.version]))
                self.store.add(batch, items)

    def record(
        self,
        batch: Batch,
        items: Items,
        works: Mapping[int, RowWork],
        asked: Mapping[int, Asked],
        again: Mapping[int, Batch],
        billed: bool = False,
    ) -> None:
        """Ends this batch's wait for `items`. Those in `again` go on to another. `billed`: those not `asked` may be."""
        if not items:
            return
        calls = []
        for request, twins in items.items():
            call, cause = asked.get(request, (None, None))
            unknown = billed or (call and call.raw is not None and call.cost is None)
            if batch.stage != "planned" and not unknown:  # its worst case gives way to what it really cost
                batch.cost += ((call and call.cost) or 0) - twins[0].worst
            if not call:
                continue
            for place, item in enumerate(twins):
                own = replace(copy_of(call) if place else call, repeat=item.repeat, swapped=item.swapped)
                calls.append((works[item.row], self._unless_redacted(own, item, works[item.row])))
                if cause:
                    self._causes[item.row] = cause

        def move_on() -> None:
            _check_alone(self.store.items(batch, items).keys() == items.keys())
            stored = {one.id: one for one in self.store.all()}
            for following in {one.id: one for one in again.values()}.values():
                if following.id not in stored:
                    following.version, following.stop_asked = stored[batch.id].version, stored[batch.id].stop_asked
                    self.store.add(following)
                self.store.move(batch, following, {number: 0.0 for number in again if again[number] is following})
            self.store.settle(batch, items)
            self.store.save(batch)

        self._write(calls, list(works.values()), move_on)

    def drop(self, batch: Batch, billed: bool = False) -> int:
        """Ends it, and returns how many requests got no reply. A row's earlier calls may now make up its rating."""
        requests = self.store.requests(batch)
        has_calls = batch.second_try or len(self.run.plan.slots) > 1
        for some in batches(requests, 8 * BATCH):
            items = self.store.items(batch, some)
            self.record(batch, items, self.works(items) if has_calls else {}, {}, {}, billed)
        self.store.end(batch)
        return len(requests)

    def _unless_redacted(self, call: Call, item: Batched, work: RowWork) -> Call:
        """The reply may quote what has been redacted since the request was sent. Its choices can be kept."""
        call.digest = item.digest
        if item.digest != work.digests[item.swapped]:
            call.raw = call.reason = None
            if call.error or any(task.kind.free_form for task in self.run.version.tasks):
                call.status, call.error, call.answers, call.probabilities = "other_error", CHANGED, {}, {}
        return call

    def _write(self, calls: Iterable[tuple[RowWork, Call]], works: Sequence[RowWork], also: Callable[[], None]) -> None:
        run, entries, ended = self.run, [], []
        for work, call in calls:
            run.enter(work, call)
            call.run = self.run_id
            entries.append(Entry(call))
        with self.project.db.write():
            also()
            waiting = self.store.rows([run.version.id], [work.row.id for work in works])
            for work in (work for work in works if work.row.id not in waiting):
                failure = self._failure(work)
                if failure or not any(map(work.tally.lacks, run.plan.slots)):
                    ratings = run.ratings(work, failure)
                    entries.append(Entry(None, ratings))
                    ended.append((work, ratings, failure))
            if entries:
                run.store(entries)
        for work, ratings, failure in ended:
            run.count(work, ratings, failure, self._causes.pop(work.row.id, None))

    def _failure(self, work: RowWork) -> str | None:
        """The last of this run's that no second try has mended."""
        own = (call for call in reversed(work.tally.calls) if call.run == self.run_id)
        return next((call.error for call in own if call.error and work.tally.lacks((call.repeat, call.swapped))), None)
