"""Kept frames must equal a fresh read, whatever has happened since they were read."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import polars as pl
import pytest

from calibrant.erasing import delete_rows, redact
from calibrant.files.reading import table_from_frame
from calibrant.importing import Person, import_ratings
from calibrant.importing.undo import undo_import
from calibrant.models import Rating
from calibrant.projects.status import project_status
from calibrant.store import Depends, Project
from calibrant.store.frames import Frames
from calibrant.store.kept import keep
from tests.support.builders import NOTE, VERDICT, add_answers, add_labels, add_rows


@pytest.fixture
def task(project):
    add_rows(project, 12)
    return project.tasks.save(VERDICT)


def everything(project):
    found = [project_status(project), project.notes.all()]
    for task in project.tasks.all():
        frames = [project.frames.labels(task), project.frames.labels(task, blind=False)]
        frames += [project.frames.answers(task, judge.version) for judge in project.judges.all()]
        found += [frame.rows() for frame in (*frames, project.audits.first_labels(task).sort("row"))]
    return found


def afresh(project):
    with closing(Project.open(project.place)) as other:
        return everything(other)


def test_kept_frames_follow_every_kind_of_change(project, task):
    dice, text, asked = random.Random(0), project.tasks.save(NOTE), project.label_requests

    def some(answers=("good", "bad")):
        return {key: dice.choice(answers) for key in dice.sample(sorted(project.rows.keys().values()), 4)}

    def imported():
        file = table_from_frame(pl.DataFrame({"original_id": ["r2", "r3"], "verdict": ["bad", "bad"]}), "labels")
        import_ratings(project, file, Person("ann"), replace=True)

    def ann():
        return project.annotators.ensure("ann").rater

    changes = [
        lambda: add_labels(project, task, "ann", ["good"] * 6, reason="Hm."),
        lambda: add_labels(project, task, "bo", some()),
        lambda: add_labels(project, task, "ann", some(), blind=False),
        lambda: add_labels(project, text, "ann", some(("Ask Zoe.", "Fine."))),
        lambda: add_answers(project, task, "judge", some(("good", None))),
        lambda: add_answers(project, task, "judge", some()),
        lambda: project.ratings.add([Rating(1, task.id, ann(), None, draw="random")]),
        lambda: add_labels(project, task, "di", {7: "bad", 8: "bad"}, draw="targeted"),
        lambda: (asked.add([7], "targeted", 1), asked.absorb(before=2**62)),
        lambda: (asked.add([8], "targeted", 1), asked.absorb(before=2**62), asked.withdraw([8])),
        imported,
        lambda: undo_import(project, project.imports.all()[-1].number),
        lambda: project.notes.reword(project.notes.all()[0], "Reworded."),
        lambda: redact(project, "Zoe"),
        lambda: project.annotators.delete(project.annotators.find("bo")),
        lambda: add_labels(project, task, "cy", some()),
        lambda: delete_rows(project, ["r4"]),
    ]
    for change in changes:
        change()
        assert everything(project) == afresh(project)


def test_a_new_label_reads_only_its_row(project, task, monkeypatch):
    add_labels(project, task, "ann", ["good"] * 12)
    project.frames.labels(task)
    read, lengths = Frames._frame, []
    monkeypatch.setattr(Frames, "_frame", lambda *given: (lengths.append(len(found := read(*given))), found)[1])
    add_labels(project, task, "bo", {5: "bad"}, draw="targeted")
    assert [len(project.frames.labels(task)) for _ in range(2)] == [13, 13]
    assert lengths == [2]
    project.label_requests.add([5], "targeted", 1)
    project.label_requests.absorb(before=2**62)
    assert set(project.frames.labels(task)["draw"]) == {"random"} and lengths == [2, 2]


def test_a_judges_answers_make_nobody_read_the_labels_again(project, task, monkeypatch):
    def of_labels():
        frames = project.tallies.labellers([task.id]), project.alignments.label_times(task)
        return [*frames, project.audits.first_labels(task), project.alignments.labels_since(task, 0)]

    add_labels(project, task, "ann", ["good"] * 12)
    of_labels()
    add_answers(project, task, "judge", ["good"] * 12)
    add_labels(project, task, "bo", {5: "bad"})
    read, lengths = project.db.frame, []
    monkeypatch.setattr(project.db, "frame", lambda *given: (lengths.append(len(found := read(*given))), found)[1])
    assert list(map(len, of_labels())) == [13, 12, 12, 12]
    assert lengths == [2, 1, 2, 2]


@pytest.mark.parametrize("revealed", [True, False])
def test_an_import_is_seen_although_later_labels_came_first(project, task, revealed):
    ann = project.annotators.ensure("ann").rater

    def attempt(stage):
        stage.begin(lambda: None, 0, 1)
        stage.add_ratings([Rating(1, task.id, ann, task.encode("good"), draw="imported")])
        add_labels(project, task, "ann", {2: "bad"})
        assert project.frames.labels(task)["row"].to_list() == [2]
        if revealed:
            with stage.revealing(lambda: False):
                pass

    project.staging.run(attempt)
    add_labels(project, task, "ann", {3: "bad"})
    assert project.frames.labels(task)["row"].to_list() == [1] * revealed + [2, 3]


def test_a_snapshot_and_a_write_each_see_their_own_ratings(project, task):
    def label(row):
        add_labels(project, task, "ann", {row: "good"})
        return len(project.frames.labels(task))

    assert label(1) == 1
    with project.db.read(), ThreadPoolExecutor(1) as other:
        project.settings.marks()
        assert other.submit(label, 2).result() == 2
        assert len(project.frames.labels(task)) == 1
    with pytest.raises(KeyError), project.db.write():
        assert label(3) == 3
        raise KeyError
    assert label(4) == 3


def test_a_result_is_worked_out_once_until_its_stream_changes(project, task):
    project.annotators.ensure("ann")
    made = []

    def ask(_=None):
        return keep(project.db, "it", lambda: made.append(1) or len(made), Depends("labels"))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(ask, range(8))) == {1}
    add_labels(project, task, "ann", ["good"])
    assert (ask(), ask()) == (2, 2)


def test_no_label_outlives_the_restoring_of_a_backup(tmp_path):
    with closing(Project.create(tmp_path / "own")) as project, closing(sqlite3.connect(":memory:")) as backup:
        add_rows(project, 4)
        task = project.tasks.save(VERDICT)
        add_labels(project, task, "ann", {1: "good"})
        with closing(sqlite3.connect(project.db.file)) as live:
            live.backup(backup)
            add_labels(project, task, "ann", {2: "good"})
            assert project.frames.labels(task)["row"].to_list() == [1, 2]
            backup.backup(live)
        add_labels(project, task, "ann", {3: "bad", 4: "bad"})
        assert project.frames.labels(task)["row"].to_list() == [1, 3, 4]
