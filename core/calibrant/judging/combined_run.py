"""A combined judge's part in a run: its members are asked what is missing, within the run's budget, and then it is."""

import asyncio
from collections.abc import Sequence

from calibrant.errors import InputError
from calibrant.judging.judge_run import JudgeRun
from calibrant.judging.members import cannot_run, hear, members_of
from calibrant.judging.row_work import RowWork
from calibrant.llm.catalog import check_priced
from calibrant.models import JudgeVersion
from calibrant.models.runs import Call, RunOptions, RunReport, total
from calibrant.names import counted, listed, quote
from calibrant.store.database import batches

ROWS_ON_A_BUDGET = 50
"""Members keep within this many rows of each other, so that a budget buys whole rows, not one member's answers."""


def member_options(options: RunOptions) -> RunOptions:
    """What a member has said stands, also where the combined judge is told to answer again."""
    return options.replace(skip_duplicates=True, consistency=1, limit=None, sample=None)


class CombinedRun(JudgeRun):
    """The members' calls count as its own in the report."""

    asking: Sequence[JudgeRun] = ()

    def waiting(self) -> str | None:
        for run in self.asking:
            if (done := run.progress.answered + run.progress.failed) < run.progress.total and not run.progress.halted:
                return run.waiting() or f"{run.judge.id} is being asked first ({done:,} of {run.progress.total:,})"
        return None

    async def run(self, among: Sequence[int] | None) -> None:
        try:
            members, keys = await asyncio.to_thread(self._needs, among)
        except InputError as error:
            self.progress.halted = str(error)
            return
        planned = self.progress.total
        if self.options.batch:
            self.progress.halted = await asyncio.to_thread(self._unasked, members, keys)
        elif members and self.options.save_results:  # it reads their answers from the store
            for batch in batches(keys, ROWS_ON_A_BUDGET if self.options.max_cost is not None else len(keys)):
                if not (self.progress.halted or self.control.stopping):
                    await self._ask(members, batch)
        if self.progress.halted:  # the rows that were paid for in full are still answered
            awaited = await asyncio.to_thread(lambda: {key for each in members for key in self._awaited(each, keys)})
            await super().run([key for key in keys if key not in awaited])
            self.progress.total = planned
        elif keys and not members:
            await super().run(await asyncio.to_thread(self._in_the_files, keys))
        else:
            await super().run(among)

    def _unasked(self, members: Sequence[JudgeVersion], keys: Sequence[int]) -> str | None:
        """It asks nobody in a run through batches, since that would be at the full price."""
        names = listed((quote(member.judge) for member in members if self._awaited(member, keys)), 10)
        return f"It lacks answers from {names}. Run it again once they have been run." if names else None

    def _in_the_files(self, keys: Sequence[int]) -> list[int]:
        """Where all members were imported, a row that no file has is not a failure: there is nobody to ask."""
        task, population = self.version.tasks[0].id, self.options.population
        heard = [hear(self.project, member, task, keys, population) for member in members_of(self.project, self.spec)]
        known = [key for key in keys if any(key in own.values for own in heard)]
        if lacking := len(keys) - len(known):
            self.progress.note(f"It leaves out {counted(lacking, 'row')}, until its members' answers are imported.")
        return known

    def enter(self, work: RowWork, call: Call) -> None:
        super().enter(work, call)
        self.progress.calls -= 1  # its own is sent nowhere, and must use none of the daily cap

    def _needs(self, among: Sequence[int] | None) -> tuple[list[JudgeVersion], Sequence[int]]:
        """The members that can be asked, and the rows to answer."""
        if not (keys := self._make_plan(among).keys):
            return [], keys
        if cause := cannot_run(self.project, self.spec, self.options.population):
            raise InputError(cause)
        members = [member for member in members_of(self.project, self.spec) if member.spec.runnable]
        # On logs the budget is the daily cap's, which holds models of unknown price to a number of calls.
        if self.options.max_cost is not None and self.options.population == "dataset":
            for member in (member for member in members if self._awaited(member, keys)):
                check_priced(member.spec, self.project.judges.at(member).connection)
        return members, keys

    def _awaited(self, member: JudgeVersion, keys: Sequence[int]) -> list[int]:
        return list(hear(self.project, member, self.version.tasks[0].id, keys, self.options.population).awaited)

    async def _ask(self, members: Sequence[JudgeVersion], keys: Sequence[int]) -> None:
        report = RunReport(run_id=self.report.run_id, started_at=self.report.started_at)
        wanted = await asyncio.to_thread(lambda: [(self.project.judges.at(m), self._awaited(m, keys)) for m in members])
        options = member_options(self.options)
        runs = {JudgeRun(self.project, judge, options, report, self.control): rows for judge, rows in wanted if rows}
        self.asking = list(runs)

        async def attend(run: JudgeRun) -> None:
            try:
                await run.run(runs[run])
            except Exception:
                self.control.stopping = True
                raise

        outcomes = await asyncio.gather(*map(attend, runs), return_exceptions=True)
        self.asking, own = (), self.progress
        self.report.next_cost = report.next_cost or self.report.next_cost
        for name, progress in report.judges.items():
            own.calls, own.cost = own.calls + progress.calls, total([own.cost, progress.cost])
            own.cached_tokens, own.saved = (
                own.cached_tokens + progress.cached_tokens,
                total([own.saved, progress.saved]),
            )
            own.note(f"It asked {quote(name)} for the answers that were missing.")
            if progress.halted and not own.halted:
                own.halted, own.needs_key = f"Its member {quote(name)} stopped. {progress.halted}", progress.needs_key
        for outcome in filter(None, outcomes):
            raise outcome
