"""The folder or database that holds a server's projects."""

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
from calibrant.server.records import DatabaseRecords, FolderRecords
from calibrant.store import Place, Project, Url, schemas

TRASH = ".trash"
NEW_NAME = re.compile(r"\w([\w .()&+,'-]{0,78}[\w)])?")
"""Names that are one folder on every file system."""
DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class Workspace:
    def __init__(self, place: Place) -> None:
        """Given one project's place, the workspace holds that project alone."""
        self.home = place.resolve() if isinstance(place, Path) else place
        self.only = self.home.name if is_project(self.home) else None
        if isinstance(place, Url) and place.project and not self.only:
            raise NotFoundError(f"There is no project in {place}. To serve all that there are, name {place.parent}")
        self.root = self.home.parent if self.only else self.home
        self.trash = self.root / TRASH if isinstance(self.root, Path) else None
        self.records = FolderRecords(self.home) if isinstance(self.home, Path) else DatabaseRecords(self.home)
        self._open: dict[str, Project] = {}
        self._locks: dict[str, threading.Lock] = {}

    def names(self) -> list[str]:
        if isinstance(self.root, Url):
            return sorted(filter(self._may_hold, schemas.names(self.root)), key=fold)
        folders = self.root.iterdir() if self.root.is_dir() else []
        return sorted((folder.name for folder in folders if self.has(folder.name)), key=fold)

    def has(self, name: str) -> bool:
        return self._may_hold(name) and is_project(self.place(name))

    def _may_hold(self, name: str) -> bool:
        """False for any name that is not a plain folder name, so that none leads out of the workspace."""
        plain = name.isprintable() and 0 < len(name) < 200 and not re.search(r"^\.|[/\\:]", name)
        return plain and self.only in (None, name)

    def place(self, name: str) -> Place:
        return unwrapped(self.root / name)

    def open(self, name: str) -> Project:
        """The same object each time, until the project is replaced."""
        self._require(name)
        with self._lock(name):
            project = self._open.get(name)
            if project is None or project.db.replaced():
                if project is not None:
                    project.close()
                project = open_project(self.root / name)
                project.name = name
                self._open[name] = project
            return project

    def create(self, name: str) -> Project:
        if self.only:
            raise InputError(f"This server shows one project. To add others, run: calibrant serve {self.root}")
        name = name.strip()
        if not NEW_NAME.fullmatch(name) or DEVICES.fullmatch(name):
            raise InputError(
                "A project's name must also do as a folder's name. Use up to 80 letters, digits, spaces, dots and "
                "dashes, and start and end with a letter or digit."
            )
        if any(fold(name) == fold(other) for other in self.names()):
            raise InputError(f"There is already a project {quote(name)}. Choose another name.")
        with staged_store(self.root / name) as aside:
            Project.create(aside).close()
        return self.open(name)

    def delete(self, name: str, keep: Path | None = None) -> None:
        """Moves the project's files to the trash folder, since users keep files of their own among them. In a
        database, its schema gets another name.

        `keep` stays in place: in a checkout, the demo's source files lie in the demo's folder.
        """
        self._require(name)  # not opened, so that a damaged one can go too
        with self._lock(name):
            if name in self._open:
                self._open.pop(name).close()
            if isinstance(place := self.root / name, Url):
                schemas.trash(place)
                return
            (trash := place.parent / TRASH).mkdir(exist_ok=True)
            moved = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=trash)) / name
            place.rename(moved)
            if keep is not None and keep.parent == place:
                shutil.copytree(moved / keep.name, keep)

    def _require(self, name: str) -> None:
        if not self.has(name):
            raise NotFoundError(f"There is no project {quote(name)} here.")

    def _lock(self, name: str) -> threading.Lock:
        """One for each project, since opening a large export takes a while."""
        return self._locks.setdefault(name, threading.Lock())
