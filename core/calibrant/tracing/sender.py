"""Logs for a project elsewhere. They wait on disk, and a thread sends them."""

import atexit
import hashlib
import os
import threading
import time
from abc import ABC, abstractmethod
from pathlib import Path

from calibrant.monitoring.queue import LogQueue
from calibrant.tracing.warn import warn

PAUSE = 0.5
"""Seconds between two looks at the queue, which other processes of the same program may fill too."""
LONGEST_PAUSE = 15.0
AT_EXIT = 3.0
"""Seconds that a program's exit waits for a slow server. What is left is sent by its next start."""


class Sender(ABC):
    def __init__(self, name: str, address: str, queue_dir: str | os.PathLike[str] | None) -> None:
        """`name` is for warnings. Each `address` has a queue of its own."""
        self.name = name
        root = Path(queue_dir or os.environ.get("CALIBRANT_QUEUE_DIR") or "~/.calibrant/log_queue")
        root = Path(os.path.expanduser(root)).resolve()  # noqa: PTH111 (Path.expanduser raises without a home folder)
        self.queue = LogQueue(root / hashlib.sha256(address.encode()).hexdigest()[:16])
        try:
            root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            warn(f"logs cannot wait in {root}: {error.strerror}. Give Calibrant(...) another queue_dir.")
        self._start()
        atexit.register(self.flush, AT_EXIT)

    @abstractmethod
    def send_waiting(self) -> None:
        """A log leaves the queue only once the project has stored it, or has refused it for a fault of its own."""

    def put(self, body: bytes, shape: tuple) -> None:
        self.queue.put(body)
        if self._process != os.getpid():  # a fork takes no threads along
            self._start()

    def flush(self, timeout: float) -> bool:
        if self._process != os.getpid():
            return False
        deadline = time.monotonic() + timeout
        self._failed = False
        self._wake.set()
        while self.queue.keys():
            if self._failed or time.monotonic() > deadline:
                return False
            time.sleep(0.05)
        return True

    def _start(self) -> None:
        self._process, self._wake, self._failed = os.getpid(), threading.Event(), False
        threading.Thread(target=self._keep_sending, name="calibrant-sender", daemon=True).start()

    def _keep_sending(self) -> None:
        pause = PAUSE
        while True:
            self._wake.wait(pause)
            self._wake.clear()
            try:
                if self.queue.keys():
                    self.send_waiting()
                pause = PAUSE
            except Exception as error:
                cause = str(error).rstrip(".") or type(error).__name__
                warn(f"{self.name} is not taking logs ({cause}). They wait in {self.queue.folder} until it does.")
                self._failed, pause = True, min(2 * pause, LONGEST_PAUSE)
