"""What PostgreSQL needs beside the tables that the migrations make. It follows from the schema, and may run again."""

from collections.abc import Iterator

from sqlalchemy import JSON, Connection, String, Table, UniqueConstraint

from calibrant.store.tables import metadata
from calibrant.store.tables.core import ratings, rows
from calibrant.store.visibility import has_parents, lazy_references

_CHECK = """
    CREATE OR REPLACE FUNCTION "{table}_parents"() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF EXISTS (SELECT 1 FROM added WHERE NOT ({condition})) THEN
            RAISE foreign_key_violation USING MESSAGE = 'a record of {table} refers to a task or rater that is gone';
        END IF;
        RETURN NULL;
    END $$;
    CREATE OR REPLACE TRIGGER parents AFTER INSERT ON "{table}" REFERENCING NEW TABLE AS added FOR EACH STATEMENT
    WHEN (current_setting('calibrant.unchecked', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION "{table}_parents"()
"""
_PLANNED_ON = {"population", "role", "draw", "status", "kind", "run", "digest", "key", "original_id", "batch"}
_COLUMNS = """
    SELECT relname, attname FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
    WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema()) AND relkind = 'r'
"""


def finishing(connection: Connection) -> str:
    """For the tables and columns that exist, which in an older format are not all."""
    present = set(map(tuple, connection.exec_driver_sql(_COLUMNS)))
    steps = (
        _steps(table, columns)
        for table in metadata.sorted_tables
        if (columns := {column for name, column in present if name == table.name})
    )
    return "; ".join(step for some in steps for step in some)


def _steps(table: Table, columns: set[str]) -> Iterator[str]:
    if lazy_references(table):
        yield _CHECK.format(table=table.name, condition=has_parents(table))
    # For each row that is deleted, PostgreSQL looks into every table that refers to rows.
    unique = (each for each in table.constraints if isinstance(each, UniqueConstraint))
    indexed = [table.primary_key.columns, *(each.columns for each in table.indexes), *(each.columns for each in unique)]
    leading = {columns[0].name for columns in indexed}
    for name in (key.parent.name for key in table.foreign_keys if key.column.table is rows):
        if name not in leading:
            yield f'CREATE INDEX IF NOT EXISTS "ix_{table.name}_{name}" ON "{table.name}" ("{name}")'
    if table is ratings:  # a person's latest labels: SQLite's indexes all end in the id, and so give them in order
        yield "CREATE INDEX IF NOT EXISTS ix_ratings_given ON ratings (rater, task, role, id) WHERE version IS NULL"
    # The planner's statistics quote values, which erasing could not reach.
    texts = (column.name for column in table.c if isinstance(column.type, String | JSON) and not column.primary_key)
    if quiet := sorted(columns.intersection(texts) - _PLANNED_ON):
        yield f'ALTER TABLE "{table.name}" ' + ", ".join(f'ALTER "{name}" SET STATISTICS 0' for name in quiet)
