"""What a folder and a store hold, in forms that can be compared."""

import sqlite3
from contextlib import closing

from tests.support.postgres import connect, quoted


def files_in(folder, but=("calibrant.db",)):
    """Each file's bytes by its path, the store's and the empty lock files aside."""
    found = (path for path in sorted(folder.rglob("*")) if path.is_file() and not path.name.startswith(but))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found if path.parent.name != ".locks"}


def records_in(project):
    """Every record of every table, read without any of Calibrant's code."""
    if project.folder:
        db, tables = sqlite3.connect(project.db.file), "SELECT name FROM sqlite_master WHERE type = 'table'"
    else:
        db, tables = connect(project.place), "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        db.execute(f"SET search_path = {quoted(project.db.backend.schema)}")
    with closing(db):
        names = [name for (name,) in db.execute(tables)]
        return {name: sorted(db.execute(f'SELECT * FROM "{name}"'), key=repr) for name in names}


def bytes_kept(project):
    """All that a search for some text should look through: the folder's files, or the schema's records."""
    if project.folder:
        return b"".join(file.read_bytes() for file in project.folder.rglob("*") if file.is_file())
    values = (value for records in records_in(project).values() for record in records for value in record)
    return b"\n".join(value if isinstance(value, bytes) else str(value).encode() for value in values)
