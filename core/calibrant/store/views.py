"""Writes views into the project's folder, and remembers which files there are Calibrant's own."""

import hashlib
import itertools
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from sqlalchemy import delete, insert, select

from calibrant.store.database import Part
from calibrant.store.tables.exchange import view_files

Writer = Callable[[BinaryIO], object]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class ViewFiles(Part):
    def write(self, name: str, writer: Writer) -> Path:
        """Writes a file whole or not at all, and returns its path.

        A file that Calibrant did not write, or that someone has changed since, stays as it is: `x.json` then goes
        beside it, as `x.calibrant.json`.
        """
        folder = self.db.file.parent
        draft = (folder / name).with_name(f".{secrets.token_hex(8)}.part")
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                writer(file)
            digest = file_digest(draft)
            place = next(place for place in _places(name) if self._may_replace(place))
            # The new file is on record before it appears, so that a crash in between disowns neither.
            self._record(place, digest, only=False)
            draft.replace(folder / place)
            self._record(place, digest, only=True)
        finally:
            draft.unlink(missing_ok=True)
        return folder / place

    def _may_replace(self, place: str) -> bool:
        path = self.db.file.parent / place
        if path.is_symlink() or not path.is_file():
            return not (path.is_symlink() or path.exists())
        with self.db.read() as connection:
            own = connection.scalars(select(view_files.c.digest).where(view_files.c.path == place)).all()
        return bool(own) and file_digest(path) in own

    def _record(self, place: str, digest: str, only: bool) -> None:
        stale = delete(view_files).where(view_files.c.path == place)
        with self.db.write() as connection:
            connection.execute(stale if only else stale.where(view_files.c.digest == digest))
            connection.execute(insert(view_files).values(path=place, digest=digest))


def _places(name: str) -> Iterator[str]:
    path = PurePosixPath(name)
    yield name
    for number in itertools.count(1):
        yield str(path.with_suffix(f".calibrant{number if number > 1 else ''}{path.suffix}"))
