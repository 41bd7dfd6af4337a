"""What only PostgreSQL can get wrong. All other tests of the store run on it too."""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import replace

import pytest
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

from calibrant.errors import ConnectionLost, InputError, StoreError
from calibrant.models import Rating
from calibrant.store import Project, schemas
from calibrant.store.changes import Only
from calibrant.store.kept import keep
from tests.support.builders import VERDICT, add_labels, add_rows
from tests.support.postgres import connect


@pytest.fixture
def url(database):
    """Its connections can be told from all others by their name."""
    return replace(database, options=f"application_name={secrets.token_hex(4)}") / "sample"


@pytest.fixture
def project(url):
    with closing(Project.create(url)) as project:
        yield project


def ask(url, query):
    with connect(replace(url, options="")) as connection:
        return connection.execute(query, [url.options.partition("=")[2]]).fetchall()


def cut_off(url):
    ask(url, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = %s")


def test_a_lost_write_is_not_acknowledged_and_the_next_call_connects_again(project, url):
    project.annotators.ensure("kept")
    with pytest.raises(ConnectionLost, match="was lost"), project.db.write():
        project.annotators.ensure("lost")
        cut_off(url)
    project.annotators.ensure("after")
    cut_off(url)  # while nothing is under way, nobody need notice
    assert [person.name for person in project.annotators.all()] == ["kept", "after"]


def test_a_write_that_went_on_after_a_refusal_is_not_acknowledged(project):
    with pytest.raises(StoreError, match="none of it was stored"), project.db.write(unseen=True) as connection:
        project.annotators.ensure("ann")
        with suppress(IntegrityError):
            connection.execute(text("INSERT INTO tombstones VALUES (NULL)"))


def test_a_lock_has_one_owner_who_learns_when_it_has_gone(project, url):
    with closing(Project.open(replace(url, options=""))) as elsewhere:
        lock = project.db.lock("work")
        assert (lock.held(), project.db.lock("work"), elsewhere.db.lock("work", 0.1)) == (True, None, None)
        cut_off(url)
        taken, other = elsewhere.db.lock("work"), project.db.lock("other work")
        lock.release()
        assert (lock.held(), taken.held(), other.held(), project.db.lock("work")) == (False, True, True, None)
        taken.release()
        other.release()


def test_an_import_that_lost_its_lock_reveals_nothing(project, url):
    def attempt(stage):
        stage.begin(lambda: None, 1, 0)
        stage.add_rows([("a", {"q": "?"})])
        cut_off(url)
        with stage.revealing(lambda: False):
            pass

    with pytest.raises(ConnectionLost):
        project.staging.run(attempt)
    with project.staging.alone():
        assert project.rows.count() == 0


def test_any_number_of_threads_share_a_few_connections(project, url):
    def save(number):
        project.annotators.ensure(f"person {number}")
        return len(project.annotators.all())

    with ThreadPoolExecutor(40) as pool:
        assert max(pool.map(save, range(40))) == 40
    assert ask(url, "SELECT count(*) FROM pg_stat_activity WHERE application_name = %s")[0][0] <= 13


def test_reads_that_wait_for_a_kept_result_leave_connections_for_its_maker_and_for_saves(project):
    from calibrant.store.postgres.server import POOL, READS

    inside = threading.Semaphore(0)

    def wait_for_it():
        with project.db.read():
            inside.release()
            return keep(project.db, "tokens", list, Only("rows"))

    with ThreadPoolExecutor(2 * POOL) as threads:

        def make():
            waiting.extend(threads.submit(wait_for_it) for _ in range(POOL + 1))
            assert all(inside.acquire(timeout=60) for _ in range(READS))
            assert not inside.acquire(timeout=0.2)
            threads.submit(project.tokens.create, "rest", "app").result()
            return len(project.tokens.active("rest"))

        waiting = []
        assert keep(project.db, "tokens", make, Only("rows")) == 1
    assert [one.result() for one in waiting] == [1] * (POOL + 1)


def test_a_database_that_is_too_busy_counts_as_away(project, url):
    with connect(url) as other, other.transaction():
        other.execute("LOCK calibrant_sample.tokens")
        with pytest.raises(ConnectionLost, match="too busy"), project.db.read() as connection:
            connection.execute(text("SET LOCAL lock_timeout = 1"))
            project.tokens.check("rest", "secret")


def test_a_write_out_of_turn_does_not_wait_for_the_turn(project):
    done = threading.Event()

    def beside():
        with project.db.write(in_turn=False):
            project.tokens.create("rest", "app")
        done.set()

    with project.db.write():
        threading.Thread(target=beside).start()
        assert done.wait(60)


def test_a_rating_by_nobody_is_refused(project):
    add_rows(project, 1)
    task = project.tasks.save(VERDICT)
    with pytest.raises(IntegrityError):
        project.ratings.add([Rating(1, task.id, 99, "1")])


def test_erasing_writes_the_tables_anew_without_what_was_deleted(project):
    add_rows(project, 2, topic=lambda n: f"secret number {n}")
    add_labels(project, project.tasks.save(VERDICT), "ann", ["good"])

    def files():
        with project.db.read() as connection:
            return connection.scalar(text("SELECT pg_relation_filenode('rows')"))

    before = files()
    project.erasure.remove_rows([1])
    assert project.erasure.compact() == []
    with project.db.read() as connection:
        # The row that is left has moved to the first slot, so no dead one stands before it.
        assert connection.execute(text("SELECT id, ctid::text FROM rows")).all() == [(2, "(0,1)")]
        quoted = text("SELECT count(*) FROM pg_stats WHERE schemaname = current_schema() AND attname = 'cells'")
        assert connection.scalar(quoted) == 0
    assert files() != before


def test_erasing_gives_way_to_someone_who_waits_for_a_table(project):
    add_rows(project, 2)
    project.erasure.remove_rows([1])
    with project.db.write() as connection:  # an index that takes a minute to build anew
        connection.exec_driver_sql(
            "CREATE FUNCTION slowly(key bigint) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN "
            "IF starts_with(current_query(), 'VACUUM (FULL') THEN PERFORM pg_sleep(60); END IF; RETURN key; END $$; "
            "CREATE INDEX ON rows (slowly(id))"
        )
    with ThreadPoolExecutor(1) as pool:
        compacting = pool.submit(project.erasure.compact)
        while not compacting.done():
            assert len(project.rows.keys()) == 1
            wait([compacting], 0.05)
    assert compacting.result() == ["rows"]
    project.rows.add([("new", {"answer": "New."})])
    with project.db.read() as connection:  # the deleted record is gone, so the next one takes its slot
        assert connection.scalar(text("SELECT ctid::text FROM rows WHERE original_id = 'new'")) == "(0,1)"


def test_projects_are_listed_revealed_whole_and_moved_to_the_trash(project, url):
    database, long = url.parent, '評価 "100%" ' * 12 + "a"
    with pytest.raises(InputError, match="already a project"), schemas.built_aside(url):
        pass
    schemas.trash(url)
    assert (schemas.names(database), project.db.replaced()) == ([], True)
    with schemas.built_aside(database / long) as aside:
        Project.create(aside).close()
        assert schemas.names(database) == []
    assert (schemas.names(database), Project.exists(database / f"{long[:-1]}b")) == ([long], False)
    with pytest.raises(StoreError, match="deleted or replaced"):
        project.annotators.ensure("ann")


def test_a_server_that_refuses_says_why(url):
    with pytest.raises(ConnectionLost, match="createdb"):
        Project.open(replace(url, database="no such database"))
    with pytest.raises(StoreError, match="libpq"):
        Project.open(replace(url, options="colour=red"))
