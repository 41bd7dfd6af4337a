"""The folder that holds a server's projects."""

import re
import shutil
import tempfile
import threading
import time
from pathlib import Path

from calibrant.errors import InputError, NotFoundError
from calibrant.importing.opening import open_project
from calibrant.names import fold, quote
from calibrant.projects.folders import is_project, unwrapped
from calibrant.projects.staging import staged_store
from calibrant.store import Project

NEW_NAME = re.compile(r"\w([\w .()&+,'-]{0,78}[\w)])?")
"""Names that are one folder on every file system."""
DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class Workspace:
    def __init__(self, folder: Path) -> None:
        """Given one project's folder, the workspace holds that project alone."""
        folder = folder.resolve()
        self.only = folder.name if is_project(folder) else None
        self.folder = folder.parent if self.only else folder
        self.home = folder
        """Where the server may keep files of its own."""
        self.trash = self.folder / ".trash"
        self._open: dict[str, tuple[int | None, Project]] = {}
        self._locks: dict[str, threading.Lock] = {}

    def names(self) -> list[str]:
        folders = self.folder.iterdir() if self.folder.is_dir() else []
        return sorted((folder.name for folder in folders if self.has(folder.name)), key=fold)

    def has(self, name: str) -> bool:
        """False for any name that is not a plain folder name, so that none leads out of the workspace."""
        plain = name.isprintable() and 0 < len(name) < 200 and not re.search(r"^\.|[/\\:]", name)
        return plain and self.only in (None, name) and is_project(self.place(name))

    def place(self, name: str) -> Path:
        return unwrapped(self.folder / name)

    def open(self, name: str) -> Project:
        """The same object each time, until the project is replaced on disk."""
        self._require(name)
        with self._lock(name):
            identity, project = self._open.get(name, (None, None))
            if project is None or identity != _identity(project):
                if project is not None:
                    project.close()
                project = open_project(self.folder / name)
                project.name = name
                self._open[name] = _identity(project), project
            return project

    def create(self, name: str) -> Project:
        if self.only:
            raise InputError(f"This server shows one project. To add others, run: calibrant serve {self.folder}")
        name = name.strip()
        if not NEW_NAME.fullmatch(name) or DEVICES.fullmatch(name):
            raise InputError(
                "A project's name is also its folder's name. Use up to 80 letters, digits, spaces, dots and dashes, "
                "and start and end with a letter or digit."
            )
        if any(fold(name) == fold(other) for other in self.names()):
            raise InputError(f"There is already a project {quote(name)}. Choose another name.")
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        with staged_store(self.folder / name) as aside:
            Project.create(aside).close()
        return self.open(name)

    def delete(self, name: str, keep: Path | None = None) -> None:
        """Moves the project's files to the trash folder, since users keep files of their own among them.

        `keep` stays in place: in a checkout, the demo's source files lie in the demo's folder.
        """
        self._require(name)  # not opened, so that a damaged one can go too
        with self._lock(name):
            if name in self._open:
                self._open.pop(name)[1].close()
            self.trash.mkdir(exist_ok=True)
            moved = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=self.trash)) / name
            (self.folder / name).rename(moved)
            if keep is not None and keep.parent == self.folder / name:
                shutil.copytree(moved / keep.name, keep)

    def _require(self, name: str) -> None:
        if not self.has(name):
            raise NotFoundError(f"There is no project {quote(name)} here.")

    def _lock(self, name: str) -> threading.Lock:
        """One for each project, since opening a large export takes a while."""
        return self._locks.setdefault(name, threading.Lock())


def _identity(project: Project) -> int | None:
    return project.db.file.stat().st_ino if project.db.file.exists() else None
