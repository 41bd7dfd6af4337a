"""What `calibrant run` says and asks. Loaded only when the command is called."""

import shlex
import sys
from collections.abc import Callable, Sequence

import typer

from calibrant.cli.common import print_json, say
from calibrant.errors import InputError, StoreError, user_message
from calibrant.export.views import write_run_results
from calibrant.judging.batches import upkeep
from calibrant.judging.consent import consent_needed
from calibrant.judging.engine import Run, run
from calibrant.judging.estimates import estimate_run
from calibrant.judging.judge_run import messages_for
from calibrant.judging.members import version_of
from calibrant.judging.plan import chosen_judges
from calibrant.judging.sampling import sample_columns
from calibrant.judging.stability import stability
from calibrant.judging.wording import failure_causes, outcome
from calibrant.judging.yaml_file import AnyConfig, draft_judges, save_judges
from calibrant.llm.messages import text_of
from calibrant.models import JudgeVersion
from calibrant.models.runs import RunOptions, RunReport
from calibrant.monitoring.pending import judge_pending
from calibrant.names import quote
from calibrant.store import Project

TO_COLLECT = (
    "A batch takes up to 24 hours. Run with --batch again to collect what is ready, or leave that to a running "
    "`calibrant serve`. --cancel-batches cancels it."
)


def prepare(project: Project, configs: Sequence[AnyConfig], options: RunOptions) -> None:
    """Stores the file's judges, unless the run is refused."""
    with project.db.write():
        before = {judge.id: judge.version.number for judge in project.judges.all()}
        saved = save_judges(project, configs)
        chosen_judges(project, options)
        if options.sample:
            sample_columns(project, options.sample)
    for judge in saved:  # as after a draft was adopted on the page. With nothing to ask, the run would not say so
        if (now := judge.version.number) < (was := before.get(judge.id, 0)):
            say(f"{judge.id}: The file puts version {now} back to use. Version {was} is kept, with its answers.")


def preview(project: Project, configs: Sequence[AnyConfig], options: RunOptions) -> None:
    drafts = draft_judges(project, configs)
    estimates = estimate_run(project, options, drafts)
    for judge in chosen_judges(project, options, drafts=drafts):
        for row in project.rows.page(limit=1) if judge.version.spec.calls_model else ():
            print(f"=== {judge.id}, on row {row.original_id} ===")
            for message in messages_for(judge.version, row):
                print(f"[{message['role']}]\n{text_of(message)}\n")
        print(f"{judge.id}: {estimates[judge.id]}")
        for choice in estimates[judge.id].choices if estimates[judge.id].calls else ():
            print(f"{judge.id}: {choice}")


def seek_consent(project: Project, options: RunOptions, given: bool) -> None:
    judges = chosen_judges(project, options)
    members = [version_of(project, member) for judge in judges for member in judge.version.spec.members]
    for judge in (*judges, *map(project.judges.at, filter(None, members))):
        if warning := consent_needed(judge):
            if not (given or (sys.stdin.isatty() and typer.confirm(f"{warning} Allow that?", err=True))):
                raise InputError(f"{warning} Nothing was sent. To allow it, run once with --trust-endpoints.")
            project.judges.confirm(judge.version)


def run_to_the_end(project: Project, options: RunOptions) -> bool:
    """Returns whether all that was asked for was done."""
    try:
        _tell_of_batches(project, upkeep.attend_to_others(project, options))
        report = run(project, options, on_progress=_remarks())
        _summarise(project, options, report)
        if not options.save_results:
            print_json(_records(project, report))
            return not report.short
        write_run_results(project, options, report)
        if project.folder is None and options.results_format != "json":
            say(f"The answers are stored. For files: calibrant export PROJECT DIR --format {options.results_format}")
        if any(judge.batched for judge in report.judges.values()):
            say(TO_COLLECT)
        return (options.batch or _judge_logs(project, options, report)) and not report.short
    except KeyboardInterrupt:
        say("Stopped by Ctrl-C.")
    except (StoreError, OSError) as error:
        say(user_message(error) or str(error))
    if options.save_results:
        say("The answers so far are stored, and the next run asks only for the rest.")
    return False


def cancel_batches(project: Project, options: RunOptions) -> None:
    upkeep.cancel(project, options.judge_ids)
    _tell_of_batches(project, runs := upkeep.attend(project))
    if any(batch.stop_asked for batch in project.batches.open()):
        say("The provider may take some minutes. Then run this again, to collect what was answered by now.")
    elif not runs:
        say("No batch is out.")


def _tell_of_batches(project: Project, runs: Sequence[Run]) -> None:
    for one in runs:
        write_run_results(project, one.options, one.report)
        for name, judge in one.report.judges.items():
            for line in filter(None, [outcome(judge), *judge.notes, judge.halted]):
                say(f"{name}, version {judge.version}: {line}")


def _judge_logs(project: Project, options: RunOptions, report: RunReport) -> bool:
    if report.state != "done":
        return False
    budget = options.max_cost and max(0.0, options.max_cost - (report.cost or 0))
    logs = judge_pending(project, judge_ids=options.judge_ids, limit=options.limit, max_cost=budget)
    if summary := logs.summary():
        say(summary)
    return not (logs.failed or logs.waiting)


def _records(project: Project, report: RunReport) -> list[dict[str, object]]:
    tasks = {task.id: task for task in project.tasks.all()}
    return [
        {
            "judge": name,
            "original_id": result.original_id,
            "answers": {tasks[key].name: tasks[key].to_cell(answer) for key, answer in result.answers.items()},
            "reason": result.reason,
            "error": result.error,
        }
        for name, results in report.results.items()
        for result in results
    ]


def _summarise(project: Project, options: RunOptions, report: RunReport) -> None:
    for name, judge in report.judges.items():
        say(f"{name}: {outcome(judge)}")
        for line in failure_causes(judge):
            say(f"  {line}")
        for row, cause in judge.failures.items():
            say(f"  Row {quote(row)}: {cause}")
        if judge.failed > len(judge.failures):
            say(f"  … and {judge.failed - len(judge.failures):,} more. The Judges page lists them all.")
        version = project.judges.get(name).version
        if options.save_results and judge.answered and version.number > 1:
            _say_what_changed(project, version)
        if options.save_results and (options.consistency > 1 or len(version.spec.orders) > 1):
            for check in stability(project, version):
                shown = [row.original_id for row in project.rows.get(check.unsteady[:10])]
                more = ", …" if len(check.unsteady) > len(shown) else "."
                say(f"  {check.sentence}" + (f" It differs on {', '.join(shown)}{more}" if shown else ""))


def _say_what_changed(project: Project, version: JudgeVersion) -> None:
    from calibrant.analysis.changes import news_of  # the statistics are slow to load

    for task, change in news_of(project, version):
        names = (f"{version.judge}@{each.number}" for each in (change.first, change.second))
        say(f"  {task.name}: {change}")
        say(f"  To list the rows: calibrant diff PROJECT {shlex.join([task.name, *names])}")


def _remarks() -> Callable[[RunReport], None]:
    """Says each remark once, as it comes up."""
    said = set()

    def show(report: RunReport) -> None:
        remarks = []
        for name, judge in report.judges.items():
            remarks += [f"{name}: {note}" for note in judge.notes]
            remarks += [f"{name}: Stopped. {judge.halted}"] if judge.halted else []
        if report.stopping and report.state == "running":
            remarks.append(
                "Stopping once the calls in flight, which are paid for, are stored. Ctrl-C now gives them up."
            )
        for remark in remarks:
            if remark not in said:
                said.add(remark)
                say(remark)

    return show
