"""Every call of `MetaEvaluator`. Each is timed in a new process, after its imports and the opening of the project."""

import contextlib
import io
import multiprocessing
import os
import resource
import time
from pathlib import Path

from benchmarks.usual.commands import Step, chosen
from benchmarks.usual.figures import Figure, Sheet
from benchmarks.usual.processes import megabytes, saving
from calibrant import DataLoader, EvalTask, MetaEvaluator

READING = [
    Step("status", "status()"),
    Step("load_all_judge_results", "load_all_judge_results()"),
    Step("load_all_human_results", "load_all_human_results()"),
    Step("compare", "compare(embeddings=False)"),
]
"""These are timed on the wide projects too. Each line is run on an evaluator."""
OTHERS = [
    Step("load_state", "load_state(place)"),
    Step("eval_task", "eval_task"),
    Step("data", "data"),
    Step("imports", "imports()"),
    Step("notes", "notes()"),
    Step("failure_modes", "failure_modes()"),
    Step("judge_registry", "judge_registry"),
    Step("get_judge", "get_judge('strong')"),
    Step("get_judge_list", "get_judge_list()"),
    Step("source", "source('strong')"),
    Step("score", "score('verdict')"),
    Step("estimate", "estimate('verdict', 'strong')"),
    Step("triage", "triage('verdict', 'strong', dry_run=True)"),
    Step("experiment", "experiment('quality', 'strong', 'variant', 'v1').records"),
    Step("diff", "diff('quality', 'strong', 'weak')"),
    Step("cap", "cap()"),
    Step("create_token", "create_token()"),
    Step("trust_endpoint", "trust_endpoint('strong')"),
    Step("judge_logs", "judge_logs()"),
    Step("cancel_batches", "cancel_batches()"),
    Step("save_state", "save_state()"),
    Step("set_columns", "set_columns('question', 'answer')"),
    Step("add_judge", "add_judge('mine', 'openai', 'scripted', 'Judge it.', api_base=llm)"),
    Step("load_judges_from_yaml", "load_judges_from_yaml(inputs / 'judges.yaml')"),
    Step("run_judges_async (100 rows)", "run_judges_async('mine', limit=100)", after="add_judge"),
    Step("add_external_judge_results", "add_external_judge_results(inputs / 'labels.csv', 'outside')"),
    Step("sort_notes", "sort_notes('Too long', note)"),
    Step("add_eval_task", "add_eval_task(EvalTask(task_schemas={'tone': ['warm', 'cold']}, **roles))"),
    Step("add_data (100 rows)", "add_data(DataLoader.load_csv(inputs / 'more_rows.csv', id_column='original_id'))"),
]
AS_COMMANDS = {
    *("export", "align", "add_external_annotation_results", "add_tasks", "add_variant", "delete_rows", "redact"),
    *("import_notes", "propose_modes", "make_task", "launch_annotator", "trust"),
}
"""Each is one call of what its command calls, and is timed as that."""
ALIASES = {"compare_async", "score_report", "run_judges", "add_metrics_config", "close", "paths"}
"""Other ways to a call above, and those that read no rows or ratings."""


def untimed() -> list[str]:
    known = {step.name.split()[0] for step in READING + OTHERS} | AS_COMMANDS | ALIASES
    return [f"python {name}" for name in vars(MetaEvaluator) if not name.startswith("_") and name not in known]


def _time(step: Step, scratch: Path, words: dict) -> Figure:
    os.chdir(scratch)
    names = words | {kind.__name__: kind for kind in (DataLoader, EvalTask)}
    names["roles"] = {"prompt_columns": ["question"], "response_columns": ["answer"]}
    names["evaluator"] = MetaEvaluator(words["place"], load=True)
    figure, start, cpu = Figure(f"python {step.name}"), time.perf_counter(), time.process_time()
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            eval(f"evaluator.{step.line}", names)
    except Exception as error:
        figure.fault = repr(error)[:200]
    figure.seconds, figure.cpu = time.perf_counter() - start, time.process_time() - cpu
    figure.megabytes = megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return figure


def measure(sheet: Sheet, setting) -> None:
    if not (steps := chosen(READING + OTHERS * sheet.size.isdigit(), sheet, "python")):
        return
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload([__name__])
    with setting.copy() as (place, scratch):
        words = {"place": setting.address(place), "inputs": setting.inputs, "llm": setting.llm, "note": setting.note}
        for step in steps:
            with forks.Pool(1) as pool, saving(place) as waits:
                figure = pool.apply(_time, (step, scratch, words))
            figure.slowest_save = max(waits, default=None)
            sheet.add(figure)
