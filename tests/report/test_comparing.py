import csv
import json
from functools import partial

import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef

from calibrant import (
    AltTestScorer,
    ClassificationScorer,
    CohensKappaScorer,
    MetricConfig,
    MetricsConfig,
    MetricScorer,
    SemanticSimilarityScorer,
    TextSimilarityScorer,
    embeddings,
    metric,
)
from calibrant.errors import CalibrantError, InputError
from calibrant.metrics import registry
from calibrant.report.comparing import compare, score_project
from calibrant.tasks import Choice, Scale
from tests.support.builders import FLAWS, NOTE, QUALITY, VERDICT, add_answers, add_labels, add_rows
from tests.support.frames import RIGHT, wrong_on
from tests.support.minilm import needs_minilm

JUDGED = wrong_on([1, 2, 5, 6, 3])


@pytest.fixture(autouse=True)
def filled(project, monkeypatch):
    monkeypatch.setattr(registry, "_METRICS", list(registry._METRICS))
    add_rows(project, 100)
    given = {
        VERDICT: (RIGHT, JUDGED),
        VERDICT.model_copy(update={"name": "tone"}): (RIGHT, wrong_on(range(1, 16))),
        QUALITY: ([1, 2, 3, 4], [1, 3, 5, 4]),
        FLAWS: ([("rude",), ()], [("rude", "long"), ()]),
        NOTE: (["The cat sleeps."], ["A kitten naps."]),
    }
    tasks = [project.tasks.save(task) for task in given]
    for task, (labels, answers) in zip(tasks, given.values(), strict=True):
        add_labels(project, task, "ann", labels)
        add_labels(project, task, "bo", labels)
        add_answers(project, task, "gpt", answers)


def result(project, scorer, *tasks, **options):
    report = compare(project, MetricsConfig([MetricConfig(scorer, list(tasks), **options)]))
    ((_, (only,)),) = report.results.values()
    return only


@pytest.mark.parametrize(
    ("scorer", "task", "key", "value"),
    [
        (ClassificationScorer("accuracy"), "verdict", "accuracy", 0.95),
        (ClassificationScorer("recall", pos_label="GOOD"), "verdict", "recall", 46 / 50),
        (ClassificationScorer("precision", pos_label="good"), "verdict", "precision", 46 / 47),
        (ClassificationScorer("f1"), "verdict", "f1", (92 / 97 + 98 / 103) / 2),
        (ClassificationScorer("f1", average="samples"), "flaws", "f1", (2 / 3 + 1) / 2),
        (ClassificationScorer("recall", pos_label=4), "quality", "recall", 1),
        (CohensKappaScorer(), "verdict", "kappa", 0.9),
        (CohensKappaScorer(), "flaws", "kappa", 1),
        (AltTestScorer(), "verdict", "alt_test_advantage", 0.95),
        (TextSimilarityScorer(), "note", "similarity", 14 / 29),
        (SemanticSimilarityScorer(lambda texts: [[len(text), 0] for text in texts]), "note", "semantic_similarity", 1),
        (MetricScorer("mae"), "quality", "mae", 0.75),
    ],
)
def test_each_scorer(project, scorer, task, key, value):
    assert result(project, scorer, task).scores[key] == pytest.approx(value)


def test_multitask_averages_the_tasks_and_multilabel_needs_them_all_right(project):
    both = partial(result, project, ClassificationScorer(), "verdict", "tone")

    assert both(task_strategy="multitask").scores["accuracy"] == pytest.approx(0.9)
    assert both(task_strategy="multilabel").scores["accuracy"] == pytest.approx(0.85)


@needs_minilm
def test_semantic_similarity_sees_meaning_where_characters_differ(project):
    first, second = embeddings.embed(["The cat sleeps.", "A kitten naps."])

    score = result(project, SemanticSimilarityScorer(), "note").records[0]

    assert score.value == pytest.approx(first @ second, abs=1e-5) and score.value > 0.5


def test_scoring_downloads_no_model_unasked(project, monkeypatch):
    monkeypatch.setattr(embeddings, "is_downloaded", lambda: False)
    monkeypatch.setattr(embeddings, "embed", lambda texts: pytest.fail("it would download"))

    (study,) = score_project(project, ["note"]).studies

    score = study.assessments[0].figure("semantic_similarity")
    assert score.value is None and "not on this computer" in score.note


def test_a_metric_of_ones_own_gets_an_interval_and_people_beside_it(project):
    @metric(Scale, percent=True)
    def within_one(pairs):
        """How often the judge is within a point."""
        return pairs.mean(np.abs(pairs.answer - pairs.truth) <= 1)

    @metric(Choice)
    def matthews(pairs):
        return pairs.apply(matthews_corrcoef)

    near, correlation = (
        result(project, MetricScorer("within_one"), "quality"),
        result(project, MetricScorer("matthews"), "verdict"),
    )

    assert (near.records[0].value, near.people[0].value) == (0.75, 1)
    assert correlation.records[0].low < correlation.records[0].value < correlation.records[0].high
    assert correlation.records[0].value == pytest.approx(matthews_corrcoef(RIGHT, JUDGED))
    with pytest.raises(CalibrantError, match="already a metric"):
        metric(Choice, name="accuracy")(matthews)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (lambda: MetricConfig(CohensKappaScorer(), ["note"]), 'cannot score "note", a text task'),
        (lambda: MetricConfig(CohensKappaScorer(), ["verdik"]), 'Did you mean "verdict"'),
        (lambda: MetricConfig(CohensKappaScorer(), ["verdict", "tone"]), "multitask"),
        (lambda: MetricConfig(CohensKappaScorer, ["verdict"]), "brackets"),
        (lambda: MetricConfig(ClassificationScorer("f1", "goood"), ["verdict"]), 'Did you mean "good"'),
        (lambda: MetricConfig(ClassificationScorer(), ["verdict"], annotator_aggregation="majority"), "majority_vote"),
        (lambda: MetricConfig(SemanticSimilarityScorer("text-embedding-3-large"), ["note"]), "Leave `model` out"),
    ],
)
def test_a_config_that_cannot_work_is_refused_at_once(project, config, message):
    with pytest.raises(CalibrantError, match=message):
        MetricsConfig([config()]).check(project)


@pytest.mark.folder
def test_the_folders_and_every_format_hold_the_same_records(project, tmp_path):
    report = score_project(project, ["verdict", "note"])
    report.write_folders()
    records = [score.record() for score in report.records]

    assert json.loads(report.save(tmp_path / "new" / "r.json").read_text()) == records
    with pytest.raises(InputError, match='cannot be saved as "pdf"'):
        report.save(tmp_path / "r.pdf")
    lines = list(csv.DictReader(report.save("r.csv", format="csv").read_text("utf-8-sig").splitlines()))
    assert [(line["rater"], line["metric"]) for line in lines] == [(r["rater"], r["metric"]) for r in records]
    assert (project.folder / "scores" / "r.csv").is_file()
    for folder in ("classification_accuracy", "cohens_kappa", "alt_test", "text_similarity"):
        written = [r for file in (project.folder / "scores" / folder).iterdir() for r in json.loads(file.read_text())]
        assert all(record in records for record in written) and "coverage" in {r["metric"] for r in written}
