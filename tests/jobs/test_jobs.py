"""What every kind of job shares, and what a kill leaves of each."""

import subprocess
import threading
import time
from contextlib import nullcontext
from threading import Event

import pytest

from calibrant import jobs
from calibrant.errors import UnfinishedError
from calibrant.export.whole import archive_job, export_project
from calibrant.files import Upload, read_table
from calibrant.importing import Request
from calibrant.importing.job import import_job
from calibrant.jobs import BusyError, Job, jobs_of
from calibrant.judging.engine import Run
from calibrant.judging.run_list import recent_runs, what_is_left
from calibrant.models.runs import RunOptions
from tests.support import warm
from tests.support.folders import files_in
from tests.support.judging import add_judge, fill, number_of, wait_until
from tests.support.scripted_llm import Fail

KILLED_IMPORT = """
import os, sys
from calibrant.files import Upload, read_table
from calibrant.importing import import_rows, job
from calibrant.store import Project, place_of
real = job.run_import
def die(*arguments, **options):
    if sys.argv[2] == "after":
        real(*arguments, **options)
    os._exit(9)
job.run_import = die
import_rows(Project.open(place_of(sys.argv[1])), read_table(Upload("more.csv", b"question,answer\\nq,a\\n")))
"""


def until_stopped(job):
    while True:
        job.advance("Waiting", 1, 2)
        job.stop.wait(0.01)


def test_a_job_is_watched_and_stopped_through_the_store_alone(project):
    job = Job(project, "build", "b", until_stopped, name="only").start()
    wait_until(lambda: str(jobs_of(project, "build")[0].step) == "Waiting: 1 of 2")
    project.jobs.ask_to_stop("only")
    assert job.join(60)
    [record] = jobs_of(project, "build")
    assert (record.state, jobs.ending(record)[:22]) == ("stopped", "The build was stopped.")
    jobs.dismiss(project, record)
    assert jobs_of(project, "build") == []


def test_a_name_has_one_owner_and_a_job_that_ends_well_leaves_no_record(project):
    first, second = (Job(project, "import", "a.csv", lambda job: 7) for _ in range(2))
    with pytest.raises(BusyError):
        Job(project, "import", "a.csv", lambda job: 7, name=first.record.name)
    jobs.dismiss(project, first.record)
    assert [record.name for record in jobs_of(project, "import")] == ["import-2", "import-1"]
    assert (first.run(), second.run(), jobs_of(project, "import")) == (7, 7, [])


def test_a_fault_in_the_background_is_logged_and_kept(project, caplog):
    Job(project, "export", "e", lambda job: 1 / 0).start().join()
    assert "met a fault" in jobs.ending(jobs_of(project, "export")[0])
    wait_until(lambda: "ZeroDivisionError" in caplog.text)


def test_the_exit_waits_for_a_call_in_flight_and_stores_it(project, llm):
    fill(project, 5)
    add_judge(project, llm.judge())
    told = Event()
    llm.script = lambda request: told.wait(60) and None
    Run(project, RunOptions(concurrency=1)).start(then=lambda report: None)
    wait_until(lambda: llm.requests)
    jobs.stop_all(told.set)
    report = recent_runs(project)[0].report
    left = "stopped" if project.folder else "interrupted"  # for another server
    assert (report.state, report.done, len(llm.requests)) == (left, 1, 1)


def test_a_run_without_an_owner_is_counted_from_what_it_stored(project, llm):
    fill(project, 6)
    add_judge(project, llm.judge(model="gpt-4o-mini"))
    llm.script = lambda request: Fail(400) if len(llm.requests) == 3 else None
    run = Run(project, RunOptions(consistency=2, concurrency=1, limit=4))
    at_the_start = run.job.record
    lived = run.execute().judges["j"]
    project.jobs.add(at_the_start)  # as a kill before the first update leaves it
    [record] = recent_runs(project)
    counted = record.report.judges["j"]
    assert record.report.state == "interrupted"
    assert (counted.total, counted.answered, counted.failed, counted.calls) == (4, 3, 1, len(llm.requests))
    assert counted.cost == pytest.approx(lived.cost)
    failed, llm.requests = number_of(llm.requests[2]), []
    Run(project, what_is_left(record), resumes=record).execute()
    assert set(map(number_of, llm.requests)) == {failed} and len(recent_runs(project)) == 1


def test_a_stopped_import_or_export_has_changed_nothing(project):
    fill(project, 2)
    table = read_table(Upload("more.csv", b"question,answer\nq,a\n"))
    for job in (import_job(project, table, Request(None, adds_rows=True)), archive_job(project, "json")):
        job.stop.set()
        with pytest.raises(UnfinishedError, match=r"Nothing was imported|The project is as it was"):
            job.run()
    assert project.rows.count() == 2 and not (project.folder and list(project.folder.glob(".exporting*")))


@pytest.mark.parametrize(
    ("when", "rows", "said"), [("before", 2, ["The import was interrupted. Nothing was imported."]), ("after", 3, [])]
)
def test_a_killed_import_says_that_nothing_was_stored_only_if_so(project, when, rows, said):
    fill(project, 2)
    assert subprocess.run([*warm.PYTHON, "-c", KILLED_IMPORT, str(project.place), when]).returncode == 9
    assert (project.rows.count(), list(map(jobs.ending, jobs_of(project, "import")))) == (rows, said)


def test_no_order_travels_with_an_export(project, tmp_path):
    fill(project, 2)
    job = Job(project, "build", "b", until_stopped, order={"api_key_env": "TEAM_KEY"}).start()
    export_project(project, tmp_path / "out")
    job.stop.set()
    assert job.join(60) and not any(b"TEAM_KEY" in content for content in files_in(tmp_path / "out").values())


@pytest.mark.parametrize("inside_a_write", [False, True])
def test_a_job_that_has_run_holds_no_connection_so_its_store_can_be_closed_and_moved(
    project, monkeypatch, inside_a_write
):
    monkeypatch.setattr("calibrant.jobs.job.UPDATE_SECONDS", 0.01)
    looking, before = Event(), set(threading.enumerate())

    def look_slowly(_jobs, _name):
        with project.db.read():
            looking.set()
            time.sleep(0.3)

    monkeypatch.setattr(type(project.jobs), "stop_asked", look_slowly)
    with project.db.write() if inside_a_write else nullcontext():
        Job(project, "import", "Import", lambda job: looking.wait(0.2)).run()
    assert "calibrant-record" not in {thread.name for thread in set(threading.enumerate()) - before}
