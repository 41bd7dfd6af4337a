import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from calibrant.errors import StoreError
from calibrant.store import Project, migrations
from calibrant.store.database import Database
from calibrant.store.tables import metadata


@pytest.mark.folder
def test_the_migrations_build_the_declared_schema(project):
    with project.db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_two_that_start_at_once_migrate_once(place):
    with closing(Database(made_at := prepared(place / "old"))) as db:
        migrations.upgrade(db, to="0001")
    with ThreadPoolExecutor() as pool:
        for project in pool.map(Project.open, [made_at] * 2):
            with closing(project), project.db.read() as connection:
                columns = inspect(connection).get_multi_columns()
    found = {name: {column["name"] for column in own} for (_, name), own in columns.items()}
    assert found == {"alembic_version": {"version_num"}} | {t.name: set(t.c.keys()) for t in metadata.sorted_tables}


def prepared(place):
    if isinstance(place, Path):
        place.mkdir(parents=True)
    return place


@pytest.mark.folder
def test_a_store_from_a_newer_release_is_refused_untouched(project):
    project.close()
    with closing(sqlite3.connect(project.db.file)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = project.db.file.read_bytes()
    with pytest.raises(StoreError, match="newer Calibrant"):
        Project.open(project.folder)
    assert project.db.file.read_bytes() == before


def test_a_file_that_is_no_store_is_refused_by_name(tmp_path):
    (tmp_path / "calibrant.db").write_text("not a database, though long enough to have a header")
    with pytest.raises(StoreError, match=r"calibrant\.db cannot be read"):
        Project.open(tmp_path)
