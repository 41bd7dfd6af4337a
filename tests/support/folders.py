"""What a folder and a store hold, in forms that can be compared."""

import sqlite3
from contextlib import closing


def files_in(folder, but=("calibrant.db",)):
    """Each file's bytes by its path, the store's and the empty lock files aside."""
    found = (path for path in sorted(folder.rglob("*")) if path.is_file() and not path.name.startswith(but))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found if path.parent.name != ".locks"}


def records_in(project):
    """Every record of every table, read without any of Calibrant's code."""
    with closing(sqlite3.connect(project.db.file)) as db:
        names = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: sorted(db.execute(f'SELECT * FROM "{name}"'), key=repr) for name in names}
