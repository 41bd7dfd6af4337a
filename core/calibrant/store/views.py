"""Writes views into the project's folder, and remembers which files there are Calibrant's own."""

import hashlib
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from sqlalchemy import delete, insert, select

from calibrant.disk import Writer, drafted, write_whole
from calibrant.store.database import Part
from calibrant.store.tables.core import view_files


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class ViewFiles(Part):
    def write(self, name: str, content: bytes | Writer) -> Path:
        """Writes a file whole or not at all, and returns its path.

        A file that Calibrant did not write, that someone has changed since, or that another program holds, stays as
        it is: `x.json` then goes beside it, as `x.calibrant.json`.
        """
        folder, places = self.db.file.parent, _places(name)
        with drafted(folder / name, content) as draft:
            digest = file_digest(draft)
            place = next(place for place in places if self._move(draft, digest, place))
        self.remove([next(places)])  # an older one, from a time when this place was taken
        return folder / place

    def write_report(self, path: Path, content: bytes) -> None:
        """Wherever the user wants it. One in the project's folder is remembered, so that erasing can reach it."""
        write_whole(path, content)
        folder, path = self.db.place, path.resolve()
        if isinstance(folder, Path) and path.is_file() and path.is_relative_to(folder):
            self._record(path.relative_to(folder).as_posix(), file_digest(path), only=True)

    def names(self) -> list[str]:
        with self.db.read() as connection:
            return list(connection.scalars(select(view_files.c.path).distinct()))

    def remove(self, places: Iterable[str]) -> bool:
        """Only those that are as Calibrant wrote them. False if another program holds one, which then stays."""
        held = False
        for place in places:
            try:
                if self.is_own(place):
                    (self.db.file.parent / place).unlink(missing_ok=True)
                    with self.db.write() as connection:
                        connection.execute(delete(view_files).where(view_files.c.path == place))
            except OSError:
                held = True
        return not held

    def _move(self, draft: Path, digest: str, place: str) -> bool:
        path = self.db.file.parent / place
        taken = path.is_symlink() or path.exists()
        try:
            if taken and not self.is_own(place):
                return False
            # The new file is on record before it appears, so that a crash in between disowns neither.
            self._record(place, digest, only=False)
            draft.replace(path)
        except PermissionError:
            if not taken:
                raise
            return False  # Windows lets nobody replace a file that Excel has open
        self._record(place, digest, only=True)
        return True

    def is_own(self, place: str) -> bool:
        path = self.db.file.parent / place
        if path.is_symlink() or not path.is_file():
            return False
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
