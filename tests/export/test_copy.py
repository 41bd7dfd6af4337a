import threading
import zipfile
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

from calibrant import copy_project
from calibrant.errors import InputError, StoreError
from calibrant.export import copying
from calibrant.importing.opening import open_project
from calibrant.jobs import Job, jobs_of
from calibrant.models import Connection
from calibrant.models.batches import Account, Batch, Order
from calibrant.server.workspace import Workspace
from calibrant.store import Project
from tests.support.builders import FLAWS, VERDICT, add_labels, add_rows
from tests.support.command import calibrant
from tests.support.folders import records_in


def contents(project):
    tables = records_in(project)
    tables["settings"] = [setting for setting in tables["settings"] if setting[0] != "marks"]
    return {name: records for name, records in tables.items() if name not in ("view_files", "sqlite_sequence")}


def test_a_released_project_comes_back_with_every_record(place, tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "store" / "formats" / "0001.zip") as archive:
        archive.extractall(tmp_path)
    with closing(open_project(tmp_path / "project")) as source:
        secret, gone = (
            source.tokens.create("invite", "a\0b"),
            source.tasks.save(FLAWS.model_copy(update={"name": "gone"})),
        )
        source.tasks.delete(gone)
        source.vectors.shelf()._keep({"digest": bytes(range(256))})
        copied = copy_project(source.place, place / "project")
        copy_project(place / "project", tmp_path / "back" / "project")
        with closing(Project.open(tmp_path / "back" / "project")) as back:
            assert contents(back) == contents(source)
        assert copied.records["ratings"] == len(contents(source)["ratings"]) > 100
    with closing(Project.open(place / "project")) as copy:
        assert copy.tokens.check("invite", secret).name == "a\0b"
        assert copy.tasks.save(FLAWS.model_copy(update={"name": "new"})).id == gone.id + 1
        copy.tokens.create("rest", "next")  # its key is a new one


def test_it_shows_one_moment_and_goes_on_with_no_job(project, place, monkeypatch):
    add_rows(project, 2)
    task, restore = project.tasks.save(VERDICT), copying.restore

    def meanwhile(*arguments, **options):
        (labeller := threading.Thread(target=add_labels, args=(project, task, "ann", ["good"]))).start()
        labeller.join()
        restore(*arguments, **options)

    monkeypatch.setattr(copying, "restore", meanwhile)
    copied = Job(project, "build", "A judge", lambda _: copying.copy_to(project, place / "copy")).run()
    assert "under way on: A judge." in str(copied)
    with closing(Project.open(place / "copy")) as copy:
        assert (copy.rows.count(), copy.annotators.all(), len(project.annotators.all())) == (2, [], 1)
        assert [(job.state, job.stop_asked) for job in jobs_of(copy, "build", "copy")] == [("interrupted", True)]
        assert copy.about.uid != project.about.uid


def test_a_copy_that_differs_never_appears(project, place, monkeypatch):
    add_rows(project, 2)
    restore = copying.restore

    def garbling(db, store_format, counters, read, **options):
        def garbled(tables):
            for name, frame in read(tables):
                yield name, frame.with_columns(pl.col("arrived_at") + 1e-6) if name == "rows" else frame

        restore(db, store_format, counters, garbled, **options)

    monkeypatch.setattr(copying, "restore", garbling)
    with pytest.raises(StoreError, match='its table "rows"'):
        copying.copy_to(project, place / "copy")
    assert Workspace(place).names() == ["sample"]


def test_it_overwrites_nothing_and_waits_for_open_batches(project, place):
    refusal = calibrant("copy", project.place, project.place)
    assert (refusal.status, "a copy overwrites nothing" in refusal.err) == (1, True)
    account = Account(llm_client="openai", api_base=None, connection=Connection())
    project.batches.add(Batch(version=None, order=Order(run_id="r", started_at=0), account=account))
    with pytest.raises(InputError, match="batch is still open"):
        copying.copy_to(project, place / "copy")
    assert not Project.exists(place / "copy")
