"""Logs for a project on PostgreSQL, which the program stores itself."""

import os

from calibrant.monitoring.logs import store_waiting
from calibrant.store import Project
from calibrant.store.places import Url
from calibrant.tracing.sender import Sender
from calibrant.tracing.warn import warn_of_eval, warn_of_misfit


class Database(Sender):
    def __init__(self, place: Url, queue_dir: str | os.PathLike[str] | None) -> None:
        self.place = place
        self._opened: dict[int, Project] = {}
        """By process, since a fork must neither use nor close its parent's connections."""
        super().__init__(str(place), str(place), queue_dir)

    def send_waiting(self) -> None:
        if (process := os.getpid()) not in self._opened or self._opened[process].db.replaced():
            self._opened[process] = Project.open(self.place)
        store_waiting(
            self._opened[process], self.queue, warn_of_eval, lambda cause: warn_of_misfit(cause, self.queue.folder)
        )
