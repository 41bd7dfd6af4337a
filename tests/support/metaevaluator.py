"""Writes a small project as MetaEvaluator would."""

import json
from datetime import datetime

import polars as pl

SCHEMAS = {"verdict": ["good", "bad"], "flaws": {"outcomes": ["rude", "wrong"]}}
PROMPT = "Is {answer} a good answer to {question}?"


def write_project(folder, data_file="main_state_data.json", **judge):
    """Rows r1 to r3, and the judge "gpt"."""
    task = {
        "task_schemas": SCHEMAS,
        "prompt_columns": ["question"],
        "response_columns": ["answer"],
        "answering_method": "structured",
        "structured_outputs_fallback": False,
    }
    judge = {"id": "gpt", "llm_client": "openai", "model": "scripted", "prompt": {"id": "p", "prompt": PROMPT}} | judge
    data = {"name": "rows", "id_column": "id", "data_file": data_file, "data_format": "json", "type": "EvalData"}
    for name in ("data", "results", "annotations"):
        (folder / name).mkdir(parents=True)
    state = {"version": "1.0", "data": data, "eval_task": task, "judge_registry": {"gpt": judge | {"eval_task": task}}}
    (folder / "main_state.json").write_text(json.dumps(state))
    rows = {"id": ["r1", "r2", "r3"], "question": ["Q1", "Q2", "Q3"], "answer": ["A1", "A2", "'=A3"]}
    (folder / "data" / "main_state_data.json").write_text(json.dumps(rows))
    return folder


def line(original_id, verdict, **others):
    flaws = None if verdict is None else ["FALSE", "wrong" if verdict == "bad" else "FALSE"]
    return {"original_id": original_id, "status": "success", "verdict": verdict, "flaws": flaws} | others


def write_results(folder, lines, day=1, **state):
    own = {"judge_id": "gpt", "llm_client": "openai", "model_used": "scripted"}
    _write(folder / "results", f"run_{day}_results.json", f"run_{day}_state.json", lines, day, own | state)


def write_annotations(folder, name, lines, day=1, autosave=False):
    lines = [{"annotator_id": name, "annotation_timestamp": datetime(2026, 1, day)} | line for line in lines]
    stem = f"annotation_run_{day}_{name}_{name}"
    if autosave:
        pl.DataFrame(lines).write_parquet(folder / "annotations" / f"autosave_{stem}_data.parquet")
    else:
        _write(
            folder / "annotations", f"{stem}_data.parquet", f"{stem}_metadata.json", lines, day, {"annotator_id": name}
        )


def _write(folder, data_file, state_file, lines, day, state):
    table, data_format = pl.DataFrame(lines), data_file.rpartition(".")[2]
    getattr(table, f"write_{data_format}")(folder / data_file)
    shared = {
        "run_id": f"run_{day}",
        "task_schemas": SCHEMAS,
        "timestamp_local": datetime(2026, 1, day).isoformat(),
        "total_count": len(lines),
        "succeeded_count": len(lines),
        "data_file": data_file,
        "data_format": data_format,
    }
    (folder / state_file).write_text(json.dumps(shared | state))
