"""A PostgreSQL database that is empty, and at a new address, for each test.

To make a database or to migrate a schema takes longer than most tests, so both are emptied and used again.
"""

import os
import secrets
from contextlib import contextmanager
from dataclasses import replace

from calibrant.store import Project, place_of
from calibrant.store.migrations import FORMATS
from calibrant.store.tables import metadata

VARIABLE = "CALIBRANT_TEST_POSTGRES"
_SCHEMAS = "SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^(pg_|public$|information_schema$|spare$)'"
_SHAPE = """
    SELECT array(SELECT (oid, relname, relnatts)::text FROM pg_class WHERE relnamespace = %(oid)s ORDER BY oid),
           array(SELECT oid FROM pg_proc WHERE pronamespace = %(oid)s ORDER BY oid)
"""


def connect(url):
    """To the database that a URL names or lies in, without any of Calibrant's code."""
    import psycopg

    return psycopg.connect(str(url.parent), autocommit=True)


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class ScratchDatabase:
    """Made beside the one that the variable names, which is left untouched."""

    def __init__(self):
        self.named = place_of(os.environ[VARIABLE]).parent
        self.admin = connect(self.named)
        self.url = self._new_url()
        self.admin.execute(f"CREATE DATABASE {self.url.database}")
        self.oid = self.shape = None  # of the schema that is used again

    def _new_url(self):
        return replace(self.named, database=f"calibrant_test_{secrets.token_hex(6)}")

    @contextmanager
    def lent(self):
        """Under a new name, so that no thread or cache that outlives a test can reach the next."""
        old, self.url = self.url.database, self._new_url()
        name = self.url.database
        self.admin.execute(f"ALTER DATABASE {old} RENAME TO {name}; ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        with connect(self.url) as self.connection:
            try:
                yield self.url
            finally:
                self.admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
                self.connection.execute(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                    "WHERE datname = current_database() AND usename = user AND pid != pg_backend_pid()"
                )
                self._empty()

    def blank_project(self, name):
        """Tables in the current format, with no record in them."""
        url = self.url / name
        if self.oid is None:
            Project(url).close()
            [(self.oid, _)] = self.connection.execute(_SCHEMAS).fetchall()
            self.shape = self._shape()
        else:
            from calibrant.store.postgres.backend import schema_of

            schema = quoted(schema_of(name))
            self.connection.execute(f"ALTER SCHEMA spare RENAME TO {schema}; COMMENT ON SCHEMA {schema} IS '{name}'")
        return url

    def _shape(self):
        return self.connection.execute(_SHAPE, {"oid": self.oid}).fetchall()

    def _empty(self):
        run = self.connection.execute
        for oid, name in run(_SCHEMAS).fetchall():
            if oid == self.oid and self._shape() == self.shape:
                run(f"ALTER SCHEMA {quoted(name)} RENAME TO spare; SET search_path = spare")
                run("; ".join(f'DELETE FROM "{table.name}"' for table in reversed(metadata.sorted_tables)))
                run(f"SELECT setval(oid, 1, false) FROM pg_class WHERE relkind = 'S' AND relnamespace = {oid}")
                run("UPDATE alembic_version SET version_num = %s", [FORMATS[-1]])
            else:
                run(f"DROP SCHEMA {quoted(name)} CASCADE")
        if not run("SELECT 1 FROM pg_namespace WHERE nspname = 'spare'").fetchone():
            self.oid = None

    def drop(self):
        with self.admin:
            self.admin.execute(f"DROP DATABASE {self.url.database} WITH (FORCE)")
