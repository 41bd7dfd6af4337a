import random
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import delete

from calibrant.store import scrubbing
from calibrant.store.tables.core import rows

pytestmark = pytest.mark.folder


def pragma(project, statement):
    with closing(sqlite3.connect(project.db.file)) as db:
        return db.execute(f"PRAGMA {statement}").fetchone()[0]


def in_files(project):
    data = b"".join(file.read_bytes() for file in project.folder.glob("calibrant.db*"))
    return {int(number) for number in re.findall(rb"secret(\d+)x", data)}


def add_secrets(project, count):
    dice = random.Random(1)
    ids = [f"{dice.random()}secret{key}x" for key in range(1, count + 1)]
    project.rows.add((name, {"answer": name + "a" * dice.randrange(900)}) for name in ids)
    return dice.sample(range(1, count + 1), count // 2)


def test_old_copies_of_moved_records_go_without_writing_the_file_anew(project):
    gone = add_secrets(project, 4000)
    with project.db.write(foreign_keys=False) as connection:
        for key in gone:
            connection.execute(delete(rows).where(rows.c.id == key))
    before, schema = list(project.rows.scan()), pragma(project, "schema_version")
    with ThreadPoolExecutor() as pool:
        compacting, saved = pool.submit(project.erasure.compact), 0
        while not compacting.done():
            saved += len(project.rows.add([(f"log {saved}", {})], "logs"))
        compacting.result()
    assert (list(project.rows.scan()), project.rows.count("logs")) == (before, saved)
    assert (pragma(project, "integrity_check"), pragma(project, "schema_version")) == ("ok", schema)
    assert in_files(project) == {row.id for row in before}


def test_a_file_that_was_written_without_secure_delete_is_written_anew_once(project):
    add_secrets(project, 100)
    with closing(sqlite3.connect(project.db.file)) as db:
        db.executescript("PRAGMA user_version = 0; PRAGMA secure_delete = OFF; DELETE FROM rows WHERE id > 1")
    project.erasure.compact()
    assert (pragma(project, "user_version"), in_files(project)) == (1, {1})


def test_it_writes_as_durably_as_a_save_and_checkpoints_only_under_the_lock_or_after_a_write(project, monkeypatch):
    gone = add_secrets(project, 1000)
    with project.db.write(foreign_keys=False) as connection:
        connection.execute(delete(rows).where(rows.c.id.in_(gone)))
    project.close()
    opened, connect, is_written_back, checkpoints = [], sqlite3.connect, scrubbing._is_written_back, []

    def noting(*given, **named):
        opened.append(connect(*given, **named))
        opened[-1].execute("PRAGMA secure_delete = OFF")  # as most builds have it
        return opened[-1]

    def watched(journal, how="PASSIVE"):
        for db in opened:
            assert [db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("fullfsync", "secure_delete")] == [1, 1]
        index = project.db.file.with_name("calibrant.db-shm").read_bytes()  # https://www.sqlite.org/walformat.html
        checkpoints.append(opened[0].in_transaction or index[16:20] != index[96:100])
        return is_written_back(journal, how)

    monkeypatch.setattr(sqlite3, "connect", noting)
    monkeypatch.setattr(scrubbing, "_is_written_back", watched)
    scrubbing.scrub(str(project.db.file), 5)
    assert len(checkpoints) >= 2 and all(checkpoints)
