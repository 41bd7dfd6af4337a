"""The public `reports` data, from the commands to the verdict, against scikit-learn and SciPy."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics

from tests.support.command import calibrant

JUDGES = ("gpt4o", "o3-mini")
GOALS = """
goals:
  verdict: {failure: faulty, min: {"recall:faulty": 0.7, "recall:sound": 0.5}}
  faults: {better: lower}
"""


def on_verdict(truth, answer):
    figures = {
        "accuracy": metrics.accuracy_score(truth, answer),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, answer),
        "f1_macro": metrics.f1_score(truth, answer, average="macro"),
        "cohens_kappa": metrics.cohen_kappa_score(truth, answer),
    }
    for outcome in ("sound", "faulty"):
        figures[f"recall:{outcome}"] = metrics.recall_score(truth, answer, pos_label=outcome)
        figures[f"precision:{outcome}"] = metrics.precision_score(truth, answer, pos_label=outcome)
    margin = min(figures["recall:faulty"] - 0.7, figures["recall:sound"] - 0.5)
    return figures | {"false_alarms:faulty": 1 - figures["recall:sound"], "goal_margin": margin}


def on_faults(truth, answer):
    return {
        "accuracy": metrics.accuracy_score(truth, answer),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, answer),
        "mae": metrics.mean_absolute_error(truth, answer),
        "mean_bias": np.mean(answer - truth),
        "pearson": stats.pearsonr(truth, answer).statistic,
        "spearman": stats.spearmanr(truth, answer).statistic,
        "weighted_kappa": metrics.cohen_kappa_score(truth, answer, weights="quadratic", labels=range(11)),
    }


def expected(data):
    people = pl.read_csv(data / "humans.csv")
    sides = {name: people.join(pl.read_csv(data / "judges" / f"{name}.csv"), on="original_id") for name in JUDGES}
    sides["humans"] = people.join(people, on="original_id").filter(pl.col("annotator") != pl.col("annotator_right"))
    return {
        (task, rater, metric): value
        for rater, pairs in sides.items()
        for task, figures in (("verdict", on_verdict), ("faults", on_faults))
        for metric, value in figures(pairs[task].to_numpy(), pairs[f"{task}_right"].to_numpy()).items()
        if rater != "humans" or ":" not in metric
    }


def scored(data, folder, task_file):
    calibrant("init", folder, "--task", task_file, "--data", data / "rows.jsonl")
    calibrant("import", folder, data / "humans.csv", "--annotator-column", "annotator")
    for name in JUDGES:
        calibrant("import", folder, data / "judges" / f"{name}.csv", "--judge", name)
    return " ".join(calibrant("score", folder, "--task", "verdict").out.split())


def test_without_goals_balanced_accuracy_leads(tmp_path, shared_data):
    data = shared_data / "reports"

    out = scored(data, tmp_path / "plain", data / "task.yaml")

    assert "With care: o3-mini keeps up with people" in out
    assert "Agrees with people on 70% of rows, with every outcome weighing the same" in out
    assert 'Recall of "sound" 8%' in out


def test_with_goals_every_number_is_the_libraries_and_survives_an_export(tmp_path, shared_data):
    data, folder = shared_data / "reports", tmp_path / "goals"
    (tmp_path / "task.yaml").write_text((data / "task.yaml").read_text() + GOALS)

    out = scored(data, folder, tmp_path / "task.yaml")

    assert "Yes: o3-mini catches enough failures, with few enough false alarms" in out
    assert "No: gpt4o raises too many false alarms" in out
    assert calibrant("export", folder, tmp_path / "copy").status == 0
    records = calibrant("score", tmp_path / "copy", "--json").json
    values = {(record["task"], record["rater"], record["metric"]): record["value"] for record in records}
    wanted = expected(data)
    assert {key: values[key] for key in wanted} == pytest.approx(wanted, abs=1e-9)
    assert calibrant("score", folder, "--task", "verdict", "--judge", "o3-mini", "--min", "goal_margin=0").status == 0
