"""Runs judges for a script, and tells it how that went."""

import logging
from collections.abc import Sequence

from calibrant.evaluator.results import JudgeResults
from calibrant.evaluator.storing import stored_data
from calibrant.evaluator.task import EvalTask
from calibrant.export.result_tables import JudgeTable
from calibrant.export.views import write_run_results
from calibrant.judging import engine, wording
from calibrant.judging.batches import upkeep
from calibrant.judging.plan import rows_in_scope
from calibrant.models.runs import JudgeProgress, RunOptions, RunReport
from calibrant.names import quote
from calibrant.store import Project

log = logging.getLogger(__name__)


def without_skipped_rows(project: Project, options: RunOptions, eval_task: EvalTask | None) -> RunOptions:
    if not (eval_task and (skip := eval_task.skip_function) and (data := stored_data(project))):
        return options
    keys = project.rows.keys()
    kept = {keys[row[data.id_column]]: None for row in data.data.iter_rows(named=True) if not skip(row)}
    among = rows_in_scope(project, options)
    return options.replace(sample=None, rows=tuple(kept if among is None else (key for key in among if key in kept)))


def run(project: Project, options: RunOptions) -> RunReport:
    """Progress shows in a terminal or a notebook; anything that the user should act on is logged as a warning."""
    for other in upkeep.attend_to_others(project, options):
        _follow_up(project, other.options, other.report)
    _follow_up(project, options, report := engine.run(project, options))
    return report


def cancel_batches(project: Project, judge_ids: str | Sequence[str] | None) -> None:
    upkeep.cancel(project, [judge_ids] if isinstance(judge_ids, str) else judge_ids)
    for one in upkeep.attend(project):
        _follow_up(project, one.options, one.report)


def _follow_up(project: Project, options: RunOptions, report: RunReport) -> None:
    for judge_id, progress in report.judges.items():
        _tell(judge_id, progress)
    write_run_results(project, options, report)


def results_of(project: Project, report: RunReport, stored: bool) -> dict[str, JudgeResults]:
    def results(name: str) -> JudgeResults:
        unsaved = None if stored else report.results.get(name, [])
        return JudgeResults.of(JudgeTable(project, project.judges.get(name), report.run_id, unsaved), stored)

    return {name: results(name) for name in report.judges}


def _tell(judge_id: str, progress: JudgeProgress) -> None:
    level = logging.WARNING if progress.failed or progress.halted or progress.batched else logging.INFO
    log.log(level, "%s: %s", judge_id, wording.outcome(progress))
    failures = [f"Row {quote(row)} failed: {cause}" for row, cause in progress.failures.items()]
    for remark in filter(None, [*progress.notes, *wording.failure_causes(progress), *failures[:3], progress.halted]):
        log.warning("%s: %s", judge_id, remark)
