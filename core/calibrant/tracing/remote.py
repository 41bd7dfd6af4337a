"""Logs for a server. They wait on disk, and a thread sends them."""

import atexit
import hashlib
import json
import os
import threading
import time
from pathlib import Path
from urllib.parse import quote

import httpx

from calibrant.monitoring.queue import LogQueue
from calibrant.tracing.warn import warn

PAUSE = 0.5
"""Seconds between two looks at the queue, which other processes of the same program may fill too."""
LONGEST_PAUSE = 15.0
AT_EXIT = 3.0
"""Seconds that a program's exit waits for a slow server. What is left is sent by its next start."""


class Server:
    def __init__(self, url: str, project: str, token: str, queue_dir: str | os.PathLike[str] | None) -> None:
        self.url = f"{url.rstrip('/')}/api/projects/{quote(project, safe='')}/logs"
        self.name = url.rpartition("@")[2]  # a password in the address stays out of warnings
        self._token = token.strip()
        self._tls = httpx.create_ssl_context()
        root = Path(queue_dir or os.environ.get("CALIBRANT_QUEUE_DIR") or "~/.calibrant/log_queue")
        root = Path(os.path.expanduser(root)).resolve()  # noqa: PTH111 (Path.expanduser raises without a home folder)
        self.queue = LogQueue(root / hashlib.sha256(self.url.encode()).hexdigest()[:16])
        try:
            root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            warn(f"logs cannot wait in {root}: {error.strerror}. Give Calibrant(...) another queue_dir.")
        self._start()
        atexit.register(self.flush, AT_EXIT)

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
                self._send_waiting()
                pause = PAUSE
            except Exception as error:
                cause = str(error).rstrip(".") or type(error).__name__
                warn(f"{self.name} is not taking logs ({cause}). They wait in {self.queue.folder} until it does.")
                self._failed, pause = True, min(2 * pause, LONGEST_PAUSE)

    def _send_waiting(self) -> None:
        if not self.queue.keys():
            return
        if not (self._token.isascii() and self._token.isprintable() and self._token):
            raise PermissionError("it needs a token: pass api_key, or set CALIBRANT_TOKEN")
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        with httpx.Client(headers=headers, verify=self._tls, timeout=30) as client:
            for key, body in self.queue.waiting():
                self._send(client, key, body)

    def _send(self, client: httpx.Client, key: str, body: bytes) -> None:
        reply = client.post(self.url, content=body, headers={"Idempotency-Key": key})
        said = reply.json() if reply.headers.get("content-type") == "application/json" else {}
        cause = said.get("error", f"HTTP {reply.status_code}")
        if reply.status_code == 202:
            self.queue.remove(key)
        elif unknown := said.get("unknown_evals"):
            warn(f"{cause} Calls are logged without that eval.")
            log = json.loads(body)
            log["evaluation_metric_names"] = [name for name in log["evaluation_metric_names"] if name not in unknown]
            self._send(client, key, json.dumps(log, ensure_ascii=False, separators=(",", ":")).encode())
        elif reply.status_code in (413, 422):
            warn(f"{cause} Such calls are kept under {self.queue.folder}, and not judged.")
            self.queue.refuse(key, cause)
        else:
            raise ConnectionError(cause)
