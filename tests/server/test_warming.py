"""Reading ahead must leave no trace, and spare the pages their reading."""

import threading

import pytest

from calibrant.analysis.evidence import Evidence
from calibrant.experiments.pairing import pair, variant_columns
from calibrant.server import warming
from calibrant.store.frames import Frames
from calibrant.store.rows import Rows
from tests.support.builders import NOTE, VERDICT, add_answers, add_labels, add_rows


def test_warming_stores_nothing_and_spares_the_reading(project, monkeypatch, caplog):
    add_rows(project, 40, question=lambda n: f"Question {n // 2}?", variant=lambda n: f"v{n % 2}")
    task, _ = project.tasks.save(VERDICT), project.tasks.save(NOTE)
    for name in ("ann", "bo"):
        add_labels(project, task, name, ["good", "bad"] * 10)
    version = add_answers(project, task, "judge", ["good"] * 40)
    marks = project.settings.marks()
    monkeypatch.setattr(warming, "FEWEST_ROWS", 0)
    said = []
    monkeypatch.setattr(warming, "count_modes", lambda _: said.append(warming.reading_ahead(project.place)))

    warming.warm(project, threading.Event())

    assert "reading this project's 40 rows" in said[0] and not warming.reading_ahead(project.place)
    assert project.settings.marks() == marks and not caplog.records
    for part, reading in ((Frames, "_frame"), (Rows, "scan")):
        monkeypatch.setattr(part, reading, lambda *_: pytest.fail("It was read again."))
    assert pair(project, "variant", variant_columns(project)["variant"][0]).others == ["v0"]
    evidence = Evidence(project, task)
    assert (evidence.blind.row_count, len(evidence.answers(version))) == (20, 40)
