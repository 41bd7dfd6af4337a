"""`Calibrant(...)`: where traced calls go."""

import json
import os
import time
from pathlib import Path
from typing import ClassVar, Protocol

TOKEN_VARIABLE = "CALIBRANT_TOKEN"


class Destination(Protocol):
    def put(self, body: bytes, shape: tuple) -> None: ...
    def flush(self, timeout: float) -> bool: ...


class Calibrant:
    """Sends the calls of `@trace` functions to a project.

    `project` is a project's folder or PostgreSQL URL, or with `url` its name on that server. A server needs a token:
    `api_key`, or the variable CALIBRANT_TOKEN. Logs for a server or a database wait under `queue_dir` until stored.
    """

    latest: ClassVar["Calibrant | None"] = None

    def __init__(
        self,
        project: str | os.PathLike[str],
        *,
        url: str | None = None,
        api_key: str | None = None,
        sample_rate: float = 1.0,
        queue_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        check_sample_rate(sample_rate)
        self.sample_rate = sample_rate
        self._destination: Destination
        # Each is imported here, at the program's start: later, the import would take its time from a traced call.
        if url is None:
            from calibrant.store.places import place_of
            from calibrant.tracing.database import Database
            from calibrant.tracing.local import LocalProject

            if isinstance(place := place_of(project), Path):
                self._destination = LocalProject(place.expanduser().resolve())
            else:
                self._destination = Database(place, queue_dir)
        else:
            from calibrant.tracing.remote import Server

            self._destination = Server(url, str(project), api_key or os.environ.get(TOKEN_VARIABLE, ""), queue_dir)
        Calibrant.latest = self

    def queue_log(self, inputs: dict[str, object], output: object, evals: list[str]) -> None:
        log = {"inputs": inputs, "output": output, "evaluation_metric_names": evals, "logged_at": time.time()}
        body = json.dumps(log, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        self._destination.put(body, (tuple(inputs), tuple(evals)))

    def flush(self, timeout: float = 10.0) -> bool:
        """Waits until the project has every log so far, and says whether it does. The others stay on disk."""
        return self._destination.flush(timeout)


def check_sample_rate(rate: float | None) -> None:
    if rate is not None and not 0 <= rate <= 1:
        raise ValueError(f"sample_rate is the share of calls to log, from 0 to 1, and cannot be {rate}.")
