"""Logs that wait on disk, one file each. `trace` imports this, so it uses the standard library only.

A file appears whole or not at all, and its name is its idempotency key. So any number of processes may fill and empty
one queue without a lock.
"""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

LEAVE_FREE = 100_000_000
"""Bytes of the disk that logs never take, so that the traced program can still write its own files."""
BATCH = 500
BATCH_BYTES = 1_000_000
"""With their keys, they stay under the 1 MiB that nginx takes by default."""


class LogQueue:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.refused_folder = folder / "refused"

    @classmethod
    def of_project(cls, project_folder: Path) -> "LogQueue":
        return cls(project_folder / "log_queue")

    def put(self, body: bytes) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if shutil.disk_usage(self.folder).free < LEAVE_FREE:
            raise OSError(f"the disk that holds {self.folder} is nearly full")
        partial = self.folder / f"{time.time_ns()}-{secrets.token_hex(8)}.part"
        with partial.open("wb") as file:
            file.write(body)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the name with nothing behind it
        partial.rename(partial.with_suffix(".json"))

    def keys(self) -> list[str]:
        """Oldest first."""
        return _keys(self.folder)

    def batches(self) -> Iterator[dict[str, bytes]]:
        """The logs by their keys, oldest first. One that is too large for a batch comes alone."""
        batch, size = dict[str, bytes](), 0
        for key in self.keys():
            try:
                body = self._file(key).read_bytes()
            except FileNotFoundError:  # another process has delivered it
                continue
            if batch and (len(batch) == BATCH or size + len(body) > BATCH_BYTES):
                yield batch
                batch, size = {}, 0
            batch[key], size = body, size + len(body)
        if batch:
            yield batch

    def remove(self, key: str) -> None:
        self._file(key).unlink(missing_ok=True)

    def refuse(self, key: str, cause: str) -> None:
        """Sets aside a log that cannot be stored as it is, with the cause beside it."""
        self.refused_folder.mkdir(exist_ok=True)
        (self.refused_folder / f"{key}.txt").write_text(cause, encoding="utf-8")
        with suppress(FileNotFoundError):
            self._file(key).rename(self.refused_folder / f"{key}.json")

    def refused(self) -> tuple[int, str]:
        """How many logs were set aside, and why the last one was."""
        keys = _keys(self.refused_folder)
        return len(keys), (self.refused_folder / f"{keys[-1]}.txt").read_text(encoding="utf-8") if keys else ""

    def _file(self, key: str) -> Path:
        return self.folder / f"{key}.json"


def _keys(folder: Path) -> list[str]:
    if not folder.is_dir():
        return []
    with os.scandir(folder) as entries:
        return sorted(entry.name.removesuffix(".json") for entry in entries if entry.name.endswith(".json"))
