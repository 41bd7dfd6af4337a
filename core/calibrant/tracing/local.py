"""Logs for a project on this machine. They wait in its folder for `calibrant serve` or `calibrant run`."""

import threading
from contextlib import closing
from pathlib import Path

from calibrant.errors import user_message
from calibrant.monitoring.logs import Intake, NewLog, parse_log
from calibrant.monitoring.queue import LogQueue
from calibrant.store import Project
from calibrant.tracing.warn import warn_of_eval, warn_of_misfit


class LocalProject:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.queue = LogQueue.of_project(folder)
        self._checks: dict[tuple, threading.Thread] = {}

    def put(self, body: bytes, shape: tuple) -> None:
        """The first log of each shape (its inputs' and evals' names) is checked against the project."""
        if not self.folder.is_dir():
            raise FileNotFoundError(f"there is no project in {self.folder}")
        self.queue.put(body)
        if shape not in self._checks:
            # Not a daemon, so that even a script that ends at once gets its warning.
            check = threading.Thread(target=self._check, args=(body,), name="calibrant-check", daemon=False)
            check.start()
            self._checks[shape] = check

    def flush(self, timeout: float) -> bool:
        for check in list(self._checks.values()):
            check.join(timeout)
        return True

    def _check(self, body: bytes) -> None:
        try:
            with closing(Project.open(self.folder)) as project:
                intake = Intake(project)
                log = parse_log(body, NewLog)
                for complaint in intake.unknown_evals(log).values():
                    warn_of_eval(complaint)
                intake.prepare(intake.without_unknown_evals(log))
        except Exception as error:
            warn_of_misfit(user_message(error) or str(error), self.queue.folder)
