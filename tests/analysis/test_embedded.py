"""Embeddings are made when they are asked for, once, and go with the texts."""

import numpy as np
import pytest
from sqlalchemy import func, select

from calibrant import embeddings
from calibrant.erasing.erase import redact
from calibrant.errors import StoreError
from calibrant.report.comparing import score, score_project
from calibrant.store.tables import core
from tests.support.builders import NOTE, add_answers, add_labels
from tests.support.minilm import needs_minilm

pytestmark = needs_minilm
SEMANTIC = "semantic_similarity"


@pytest.fixture(autouse=True)
def note(project, task):
    note = project.tasks.save(NOTE)
    add_labels(project, note, "ann", ["The cat sleeps.", "Ask Wilhelmina."])
    add_answers(project, note, "gpt", ["A kitten naps.", "Ask someone."])


def semantic(report):
    return next(each for each in report.records if (each.rater, each.metric) == ("gpt", SEMANTIC))


def stored(project):
    with project.db.read() as connection:
        return connection.scalar(select(func.count()).select_from(core.embeddings))


def without_model(monkeypatch):
    for name in ("_vector", "is_downloaded"):
        monkeypatch.setattr(embeddings, name, lambda *_: pytest.fail("it needs the model"))


def test_nothing_waits_that_did_not_ask(project, monkeypatch):
    without_model(monkeypatch)

    report = score_project(project, ["note"])

    assert semantic(report).value is None and "not asked for" in semantic(report).note
    assert [each.name for each in report.studies[0].assessments[0].passed_over] == [SEMANTIC]


def test_a_second_score_needs_no_model_and_nor_does_a_page(project, monkeypatch):
    first = semantic(score(project, ["note"]))
    without_model(monkeypatch)

    assert first.value > 0.4 and stored(project) == 4
    assert semantic(score(project, ["note"])) == semantic(score_project(project, ["note"])) == first


def test_a_project_that_cannot_be_written_still_scores(project, monkeypatch):
    def refuse(**_):
        raise StoreError("It is read-only.")

    monkeypatch.setattr(project.db, "write", refuse)

    assert semantic(score(project, ["note"])).value > 0.4 and stored(project) == 0


def test_vectors_go_with_a_redaction_and_work_that_began_before_brings_none_back(project):
    score(project, ["note"])
    begun = project.vectors.shelf()

    redact(project, "Wilhelmina")
    with embeddings.kept_on(begun):
        embeddings.embed(["Ask Wilhelmina."])

    assert stored(project) == 0


def test_a_vector_is_the_same_among_others_as_alone():
    texts = [f"Row {n} is {'very ' * n}long." for n in range(embeddings.TOLD_EVERY)]
    together = embeddings.embed(texts)

    alone = [embeddings._vector.__wrapped__(text) for text in texts[::8]]

    np.testing.assert_array_equal(together[::8], np.array(alone, np.float32))
