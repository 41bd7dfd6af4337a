"""What all servers of one workspace must agree on: the hashes of owner links, and whether people sign in."""

from pathlib import Path

from calibrant.lazy import cached_property
from calibrant.store import Url, schemas


class FolderRecords:
    """Empty files in `.access`."""

    def __init__(self, home: Path) -> None:
        self.folder = home / ".access"
        self.identity = str(home)

    def add(self, key: str) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder / key).touch()

    def added(self, key: str) -> float | None:
        file = self.folder / key
        return file.stat().st_mtime if file.exists() else None

    def owner_key(self, digest: str) -> str:
        return digest


class DatabaseRecords:
    """One set for the whole database, also where a server shows only one of its projects."""

    def __init__(self, home: Url) -> None:
        self.database, self.only = home.parent, home.project or ""

    @cached_property
    def identity(self) -> str:
        """Not the URL, which each machine may spell in its own way, and which changes with a restore."""
        self.add("founded")
        return f"{self.added('founded')} {self.only}"

    def add(self, key: str) -> None:
        schemas.touch(self.database, key)

    def added(self, key: str) -> float | None:
        return schemas.touched(self.database, key)

    def owner_key(self, digest: str) -> str:
        """A link to one project's server opens no other project."""
        return f"owner {digest} {self.only}"
