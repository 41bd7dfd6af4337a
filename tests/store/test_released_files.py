"""A project and an export, as commit 0deb0dd wrote them, beside the counts and scores that it reported.

They hold an LLM judge in two versions, an imported one, both kinds of aligned judge, chats with tool calls, judged logs
and a finished audit. The labels and answers are made up. The archive never changes.
"""

import json
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from calibrant import MetaEvaluator
from calibrant.analysis.evidence import Evidence
from calibrant.analysis.study import Study
from calibrant.report.document import report_html
from tests.support.folders import records_in
from tests.support.minilm import needs_minilm


@pytest.fixture(params=["project", "export"])
def released(request, tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "formats" / "0001.zip") as archive:
        archive.extractall(tmp_path)
    with closing(MetaEvaluator(tmp_path / request.param, load=True)) as evaluator:
        yield evaluator, json.loads((tmp_path / "expected.json").read_text())


@needs_minilm
def test_the_counts_and_scores_are_the_same(released):
    evaluator, then = released
    assert {key: evaluator.status()[key] for key in then["status"]} == then["status"]
    for task, scores in then["scores"].items():
        now = {(score["rater"], score["metric"]): (score["value"], score["rows"]) for score in evaluator.score(task)}
        for rater, metric, value, rows in scores:
            assert now[rater, metric] == (pytest.approx(value), rows), (task, rater, metric)
    counts = ("outcome", "raw", "labelled", "judged")
    rates = evaluator.estimate("verdict", "verdict (LLM)", logs=True)
    assert [[rate[key] for key in counts] for rate in rates] == [[r[key] for key in counts] for r in then["log_rates"]]
    assert [rate["value"] for rate in rates] == pytest.approx([rate["value"] for rate in then["log_rates"]])


@needs_minilm
def test_no_model_is_asked_again(released):
    evaluator, then = released
    before = records_in(evaluator.project)
    evaluator.run_judges_async()
    assert {name: judge.skipped for name, judge in evaluator.last_run.judges.items()} == {
        "asked": 48,
        "verdict (LLM)": 48,
        "quality (local)": 48,
    }
    evaluator.judge_logs()
    report = evaluator.align("verdict", "openai/scripted", api_base=then["api_base"])
    assert report.to_json()["sealed_ids"] == then["sealed_ids"]
    after = records_in(evaluator.project)
    assert [len(after[table]) for table in ("calls", "ratings", "judge_versions")] == [
        len(before[table]) for table in ("calls", "ratings", "judge_versions")
    ]


@needs_minilm
def test_the_report_describes_each_kind_of_judge(released):
    project = released[0].project
    html = report_html(project, [Study(Evidence(project, task)) for task in project.tasks.all()], {})
    for words in ("Model: openai/scripted.", "Aligned (embeddings) on", "Its answers were imported."):
        assert words in html
