import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from calibrant.errors import StoreError
from calibrant.store import Project
from calibrant.store.tables import metadata


def test_the_migrations_build_the_declared_schema(project):
    with project.db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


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
