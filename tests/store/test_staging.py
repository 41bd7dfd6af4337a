import os
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest
from sqlalchemy import event

from calibrant.errors import FileError, InputError
from calibrant.importing import ExternalJudge, LabelColumn, Person, Request, run_import
from calibrant.projects.status import project_status
from calibrant.projects.task_edits import save_task
from calibrant.store import Depends, Project, deleting, place_of, staging
from calibrant.store.queue import standing
from calibrant.store.tables.core import ratings
from calibrant.tasks import Choice, Task
from tests.support.builders import VERDICT, add_labels, add_rows
from tests.support.tables import table

FILE = "original_id,question,answer,verdict,tone\nr1,Question 1?,Answer 1.,bad,warm\n" + "".join(
    f"n{n},Q{n},A{n},good,cold\n" for n in range(5)
)


@pytest.fixture(autouse=True)
def task(project, monkeypatch):
    monkeypatch.setattr(staging, "BATCH", 2)
    add_rows(project, 3)
    task = project.tasks.save(VERDICT)
    add_labels(project, task, "ann", ["good"])
    return task


def bring_in(project, progress=lambda *_: None):
    """New rows, a new task, person and judge, and a change to one of Ann's labels."""
    verdict, tone = project.tasks.get("verdict"), Task(name="tone", kind=Choice.of(["warm", "cold"]))
    raters = (verdict, Person("ann")), (tone, Person("bob")), (verdict, ExternalJudge("old"))
    labels = tuple(LabelColumn(task.name, task, who) for task, who in raters)
    return run_import(project, table(FILE), Request("original_id", True, labels=labels, replace=True), False, progress)


def seen(project):
    with project.db.read():
        tables = {
            name: [row for batch in batches for row in batch.rows()] for name, _, batches in project.dump.tables()
        }
    return tables, project_status(project), project.settings.revision()


def stored(project, name):
    with project.db.read() as connection:
        assert not (project.folder and connection.exec_driver_sql("PRAGMA foreign_key_check").all())
        return connection.exec_driver_sql(f"SELECT count(*) FROM {name}").scalar()


def labels(project, task, name):
    own = project.frames.labels(task).filter(rater=project.annotators.find(name).rater)
    return {row: task.show(value) for row, value in own["row", "value"].rows()}


def elsewhere(work, *arguments):
    """On another thread, which would wait if the lock were held."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(work, *arguments).result()


def test_nothing_of_an_import_is_seen_until_all_of_it_is(project, task):
    before, steps = seen(project), []

    def look(done, total):
        steps.append((done, total))
        assert elsewhere(seen, project) == before

    bring_in(project, look)
    assert steps[:2] == [(0, 23), (2, 23)] and steps[-1] == (23, 23)
    assert (project.rows.count(), stored(project, "ratings")) == (8, 19)
    assert labels(project, task, "ann") == {1: "bad"} | dict.fromkeys(range(4, 9), "good")
    assert project.tallies.rows_of_judge(project.judges.get("old").version).answered == 6


def test_people_and_logs_that_arrive_during_an_import_keep_their_own_records(project, task):
    starts = []

    def work(done, _):
        starts.extend([done] * (done == 0))
        elsewhere(add_labels, project, task, f"visitor {done}", {2: "bad"})
        elsewhere(project.rows.add, [(f"log {done}", {})], "logs")
        assert labels(project, task, f"visitor {done}") == {2: "bad"} and project.rows.find(f"log {done}", "logs")

    bring_in(project, work)
    assert len(starts) == 1
    assert len(labels(project, project.tasks.get("tone"), "bob")) == 6
    assert stored(project, "ratings") == 19 + project.rows.count("logs")


def test_someone_who_signs_in_under_an_imported_name_stays_one_person(project):
    bring_in(project, lambda done, _: done == 2 and project.annotators.ensure("Bob"))
    assert [person.name for person in project.annotators.all()] == ["ann", "Bob"]
    assert (len(labels(project, project.tasks.get("tone"), "Bob")), stored(project, "ratings")) == (6, 19)


def test_a_label_given_while_its_import_is_written_is_not_overwritten(project, task):
    request = Request("id", False, labels=(LabelColumn("verdict", task, Person("ann")),))
    with pytest.raises(FileError, match="takes --replace"):
        late = lambda done, _: done and add_labels(project, task, "ann", {2: "bad"})  # noqa: E731
        run_import(project, table("id,verdict\nr2,good\n"), request, progress=late)
    assert (labels(project, task, "ann"), stored(project, "ratings")) == ({1: "good", 2: "bad"}, 2)


def test_an_import_ends_though_the_project_is_edited_all_the_while(project, task):
    bring_in(project, lambda done, _: done == 2 and project.tasks.save(task))
    assert (project.rows.count(), stored(project, "rows"), stored(project, "ratings")) == (8, 8, 19)


def test_a_large_import_that_is_outdated_again_and_again_gives_up_and_never_holds_the_lock(project, task, monkeypatch):
    monkeypatch.setattr(staging, "MOST_UNDER_LOCK", 2)
    monkeypatch.setattr(staging, "TRIES", 2)
    with pytest.raises(InputError, match="Nothing was stored: during each of 2 tries"):
        bring_in(project, lambda done, _: done == 2 and elsewhere(project.tasks.save, task))
    assert (stored(project, "rows"), stored(project, "ratings")) == (3, 1)


@pytest.mark.folder
def test_a_writer_of_another_process_is_heard_while_it_waits(project):
    with closing(Project.open(project.place)) as other, ThreadPoolExecutor() as pool, project.staging.alone():
        before = project.db.knocks()
        project.annotators.ensure("alone")
        assert project.db.knocks() == before
        with project.db.write():
            waiting = pool.submit(other.annotators.ensure, "patient")
            while project.db.knocks() == before:
                assert not wait([waiting], 0.01).done
        assert waiting.result().name == "patient"


@pytest.mark.folder
def test_a_writer_of_this_process_is_heard_until_it_has_its_turn(project):
    with ThreadPoolExecutor() as pool:
        with project.db.write():
            waiting = pool.submit(project.annotators.ensure, "patient")
            while project.db.knocks() == project.db.knocks():
                assert not wait([waiting], 0.01).done
            assert project.db.knocks() != project.db.knocks()
        assert waiting.result().name == "patient"
    assert project.db.knocks() == project.db.knocks()


def test_a_stopped_import_leaves_nothing(project):
    def stop(done, _):
        if done > 10:
            raise InputError("Stopped.")

    before = seen(project)
    with pytest.raises(InputError, match="Stopped"):
        bring_in(project, stop)
    assert (seen(project), stored(project, "rows"), stored(project, "ratings")) == (before, 3, 1)


@pytest.mark.skipif(os.name == "nt", reason="there is no SIGKILL")
def test_a_killed_import_is_unseen_and_the_next_sweeps_it_away(project, task):
    before = seen(project)
    assert (
        subprocess.run([sys.executable, "-m", "tests.store.test_staging", str(project.place)]).returncode
        == -signal.SIGKILL
    )
    assert seen(project) == before
    add_labels(project, task, "cy", {3: "bad"})
    assert bring_in(project).new_rows == 5
    assert (labels(project, task, "cy"), stored(project, "rows"), stored(project, "ratings")) == ({3: "bad"}, 8, 20)


@pytest.mark.parametrize("late", ["ann", "bob"])
def test_a_label_that_arrives_while_an_outcome_is_moved_is_moved_too(project, task, monkeypatch, late):
    add_ratings = staging.Stage.add_ratings

    def interrupted(stage, new):
        monkeypatch.undo()
        add_ratings(stage, new)
        elsewhere(add_labels, project, task, late, ["good", "good"])

    monkeypatch.setattr(staging.Stage, "add_ratings", interrupted)
    before = project.settings.revision(Depends())
    edited = task.model_copy(update={"kind": task.kind.revised([(2, "bad"), (None, "fine")])})
    saved = save_task(project, edited, {"good": "fine"})
    assert (labels(project, saved, "ann")[1], labels(project, saved, late)) == ("fine", {1: "fine", 2: "fine"})
    assert project.settings.revision(Depends()) != before


def test_replaced_labels_are_retired_for_every_reader_before_that_is_written_down(project, task, monkeypatch):
    project.ratings.expose(project.annotators.find("ann").rater, [1], task.id, to_judge=False)
    add_labels(project, task, "ann", ["good"])  # the first stays the blind one, until the import
    with monkeypatch.context() as patch:
        patch.setattr(staging.Stage, "sweep", lambda _: None)  # as if killed right after it was revealed
        bring_in(project)
    assert stored(project, "retiring") == 2
    assert [(r.current, r.current_blind) for r in project.ratings.history() if r.id < 3] == [(False, False)] * 2
    add_labels(project, task, "ann", ["good"])
    assert project.tallies.rows_done([[task.id]])[project.annotators.find("ann").rater, "dataset"] == 6
    before = seen(project)
    with project.staging.alone():
        assert (seen(project), stored(project, "retiring"), labels(project, task, "ann")[1]) == (before, 0, "bad")


@pytest.mark.folder
def test_the_queue_still_reads_only_its_own_index(project, task):
    asked = []
    event.listen(project.db.engine, "before_cursor_execute", lambda *seen: asked.append(seen[2:4]))
    with project.db.read() as connection:
        connection.execute(standing([task.id], *ratings.c["row", "rater"])).all()
        statement, values = asked[-1]
        plan = connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", values).all()
    assert "INDEX ix_standing_labels" in str(plan)


@pytest.mark.folder
@pytest.mark.parametrize("part", ["tasks", "annotators", "judges"])
def test_a_deletion_is_whole_at_once_and_anyone_finishes_it(project, task, monkeypatch, tmp_path, part):
    bring_in(project)
    version, ann = project.judges.get("old").version, project.annotators.find("ann")
    project.ratings.expose(ann.rater, [1, 2], task.id, to_judge=True)
    project.handouts.give(ann.rater, {1: "random"})
    project.judges.mark_learned(version, [1, 2])
    project.audits.add(version.rater, 0, [1], 0)
    gone = {"tasks": task, "annotators": ann, "judges": project.judges.get("old")}[part]
    (tmp_path / "twin").mkdir()
    with closing(sqlite3.connect(project.db.file)) as db:
        db.execute("VACUUM INTO ?", [str(tmp_path / "twin" / "calibrant.db")])
    with closing(Project.open(tmp_path / "twin")) as twin:
        with twin.db.write():  # here SQLite follows the references itself
            getattr(twin, part).delete(gone)
        expected = seen(twin)[:2]

    monkeypatch.setattr(deleting, "remove_orphans", lambda _: None)  # as if killed right after the first transaction
    getattr(project, part).delete(gone)
    with closing(sqlite3.connect(project.db.file)) as db:
        assert db.execute("SELECT count(*) FROM ratings").fetchone() == (19,)
    assert seen(project)[:2] == expected
    with project.staging.alone():
        assert (seen(project)[:2], stored(project, "ratings")) == (expected, len(expected[0]["ratings"]))


if __name__ == "__main__":
    staging.BATCH = 2
    bring_in(Project.open(place_of(sys.argv[1])), lambda done, _: done > 10 and os.kill(os.getpid(), signal.SIGKILL))
