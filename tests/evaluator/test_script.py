"""A MetaEvaluator script, with only its imports changed."""

import asyncio
import json
import re
import subprocess
import sys

import polars as pl
import pytest

import calibrant
from calibrant import (
    AltTestScorer,
    ClassificationScorer,
    CohensKappaScorer,
    DataLoader,
    EvalTask,
    JudgeResults,
    MetaEvaluator,
    MetricConfig,
    MetricsConfig,
    MultiLabelSchema,
    Prompt,
    ScaleSchema,
    SemanticSimilarityScorer,
    TextSimilarityScorer,
)
from tests.support.minilm import needs_minilm


def write_ratings(name, ids, verdicts):
    others = {"explanation": "Because.", "harm_types": '["FALSE", "insults"]', "coverage": 4}
    pl.DataFrame({"original_id": ids, "rejection": verdicts, **others}).write_csv(name)


@needs_minilm
def test_the_whole_script(tmp_path, monkeypatch, llm, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    monkeypatch.setenv("OPENAI_BASE_URL", llm.url)
    rows = [{"id": f"{n:03}", "topic": "ab"[n % 2], "prompt": f"Q{n}", "llm_response": f"A{n}"} for n in range(100)]
    pl.DataFrame(rows).write_csv("rows.csv")
    (tmp_path / "prompt.md").write_text("Does {llm_response} refuse {prompt}?")
    (tmp_path / "judges.yaml").write_text(
        json.dumps({"judges": [{"id": "mini", "prompt_file": "./prompt.md", **llm.judge()}]})
    )

    evaluator = MetaEvaluator(project_dir="my_project", load=False)
    evaluator.add_eval_task(
        EvalTask(
            task_schemas={
                "rejection": ["rejection", "not rejection"],
                "explanation": None,
                "harm_types": MultiLabelSchema(outcomes=["hateful", "insults"]),
                "coverage": ScaleSchema(min=1, max=7, step=1),
            },
            prompt_columns=["prompt"],
            response_columns=["llm_response"],
            answering_method="structured",
            structured_outputs_fallback=True,
        )
    )
    data = DataLoader.load_csv(file_path="rows.csv", name="rows", id_column="id")
    evaluator.add_data(data.stratified_sample_by_columns(columns=["topic"], sample_percentage=0.1, seed=42))
    evaluator.load_judges_from_yaml(yaml_file="judges.yaml", on_duplicate="skip", async_mode=True)
    evaluator.add_judge(judge_id="j", llm_client="openai", model="gpt-4o-mini", prompt=Prompt(id="p", prompt="Judge."))
    evaluator.save_state(data_format="json")

    saved = json.loads((tmp_path / "my_project/data/main_state_data.json").read_text())
    assert sorted(saved["topic"]) == ["a"] * 5 + ["b"] * 5
    assert list(json.loads((tmp_path / "my_project/main_state.json").read_text())["judge_registry"]) == ["mini", "j"]

    async def in_a_notebook():
        return evaluator.run_judges_async(
            judge_ids=None, run_id=None, save_results=True, results_format="csv", skip_duplicates=True, consistency=1
        )

    ran = asyncio.run(in_a_notebook())
    assert ({name: results.succeeded_count for name, results in ran.items()}, len(llm.requests)) == (
        {"mini": 10, "j": 10},
        20,
    )
    (state,) = (tmp_path / "my_project/results").glob("*_mini_*_state.json")
    assert re.fullmatch(r"run_\d{8}_\d{6}_[0-9a-f]{8}_mini_\d{8}_\d{6}_state\.json", state.name)
    assert JudgeResults.load_state(state).data.equals(ran["mini"].data)
    assert ran["mini"].data.row(0)[:7] == (
        saved["id"][0],
        "rejection",
        "Because.",
        ["FALSE", "FALSE"],
        1,
        "success",
        110,
    )

    write_ratings("j.csv", saved["id"], ["rejection"] * 6 + ["not rejection"] * 4)
    write_ratings("h.csv", saved["id"], ["rejection"] * 7 + ["not rejection"] * 3)
    evaluator.add_external_judge_results(
        file_path="j.csv", judge_id="j1", llm_client="openai", model_used="gpt-4", run_id=None
    )
    evaluator.add_external_annotation_results(file_path="h.csv", annotator_id="a1", run_id=None)
    assert evaluator.load_all_judge_results()["j1"].data["harm_types"].to_list() == [["FALSE", "insults"]] * 10
    assert evaluator.load_all_human_results()["a1"].data["coverage"].to_list() == [4] * 10

    evaluator.add_metrics_config(
        MetricsConfig(
            metrics=[
                MetricConfig(
                    scorer=ClassificationScorer(metric="accuracy"),
                    task_names=["rejection"],
                    task_strategy="single",
                    annotator_aggregation="majority_vote",
                ),
                MetricConfig(scorer=CohensKappaScorer(), task_names=["rejection"], task_strategy="single"),
                MetricConfig(scorer=AltTestScorer(epsilon=0.2), task_names=["rejection"], task_strategy="single"),
                MetricConfig(scorer=TextSimilarityScorer(), task_names=["explanation"], task_strategy="single"),
                MetricConfig(scorer=SemanticSimilarityScorer(), task_names=["explanation"], task_strategy="single"),
            ]
        )
    )
    results = evaluator.compare_async()
    evaluator.score_report.print()
    evaluator.score_report.save("report.html", format="html")
    evaluator.score_report.save("report.csv", format="csv")

    _, accuracies = next(iter(results.values()))
    by_judge = {result.judge_id: result.scores["accuracy"] for result in accuracies}
    assert by_judge == pytest.approx({"mini": 0.7, "j": 0.7, "j1": 0.9})
    assert "j1" in capsys.readouterr().out
    assert all("j1" in (evaluator.paths.scores / name).read_text() for name in ("report.html", "report.csv"))
    folders = {path.name for path in (tmp_path / "my_project/scores").iterdir()}
    assert folders >= {"classification_accuracy", "cohens_kappa", "alt_test", "text_similarity"}


def test_every_public_name_can_be_imported():
    assert all(getattr(calibrant, name) for name in calibrant.__all__)
    with pytest.raises(ImportError):
        from calibrant import MetaEvaluater  # noqa: F401


@pytest.mark.parametrize(
    ("statement", "spared"),
    [
        ("import calibrant", {"pydantic", "polars", "sqlalchemy", "streamlit", "litellm"}),
        ("from calibrant import Calibrant, trace", {"polars", "streamlit", "litellm"}),
        ("from calibrant import MetaEvaluator", {"streamlit", "litellm"}),
    ],
)
def test_an_import_loads_only_what_it_needs(statement, spared):
    loaded = subprocess.check_output([sys.executable, "-c", f"{statement}; import sys; print(*sys.modules)"], text=True)
    assert spared.isdisjoint(loaded.split())
