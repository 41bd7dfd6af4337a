"""One project to measure on: built once, and copied for each series of steps that would change it."""

import os
import secrets
import shutil
import sqlite3
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.usual.build import build, shape_of, write_inputs
from benchmarks.usual.processes import time_command
from calibrant.store import Project, Url, place_of, schemas


class Setting:
    def __init__(self, kept: Path, size: str, llm: str, postgres: str | None) -> None:
        self.shape, self.llm, self.postgres = shape_of(size), llm, postgres
        self.built, self.inputs = kept / size, kept / f"inputs-{size}"
        if not self.built.exists():
            print("  building…", flush=True)
            with tempfile.TemporaryDirectory(dir=kept) as aside:
                build(Path(aside, size), self.shape)
                Path(aside, size).rename(self.built)
        if size.isdigit() and not (self.inputs / "judges.yaml").exists():
            write_inputs(self.inputs, self.shape)
        with closing(Project.open(self.built)) as project:
            self.note = project.notes.all(comments=False)[0].key

    def baseline(self) -> float:
        start = time.perf_counter()
        with closing(sqlite3.connect(self.built / "calibrant.db")) as db:
            for query in ('SELECT id, cells FROM "rows"', 'SELECT "row", task, rater, value FROM ratings'):
                for _ in db.execute(query):
                    pass
        return time.perf_counter() - start

    def address(self, place) -> str:
        """With the password, which a place does not print."""
        return f"{self.postgres.rstrip('/')}/{place.name}" if isinstance(place, Url) else os.fspath(place)

    @contextmanager
    def copy(self):
        """Yields its place, and a folder for what commands write."""
        with tempfile.TemporaryDirectory() as scratch:
            if not self.postgres:
                copied = shutil.copytree(self.built, Path(scratch, "usual"))
                with (copied / "calibrant.db").open("r+b") as file:
                    os.fsync(file.fileno())  # or the first step to write would wait for the whole copy
                yield copied, Path(scratch)
                return
            place = place_of(self.postgres) / f"usual-{secrets.token_hex(4)}"
            assert not (fault := time_command("", ["copy", str(self.built), self.address(place)], scratch).fault), fault
            try:
                yield place, Path(scratch)
            finally:
                schemas.drop(place)
