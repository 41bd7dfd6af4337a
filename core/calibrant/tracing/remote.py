"""Logs for a server, in batches over REST."""

import json
import os
from urllib.parse import quote

import httpx

from calibrant.tracing.sender import Sender
from calibrant.tracing.warn import warn_of_eval, warn_of_misfit


class Server(Sender):
    def __init__(self, url: str, project: str, token: str, queue_dir: str | os.PathLike[str] | None) -> None:
        self.url = f"{url.rstrip('/')}/api/projects/{quote(project, safe='')}/logs"
        self._token = token.strip()
        self._tls = httpx.create_ssl_context()
        super().__init__(url.rpartition("@")[2], self.url, queue_dir)  # a password in the address stays out of warnings

    def send_waiting(self) -> None:
        if not (self._token.isascii() and self._token.isprintable() and self._token):
            raise PermissionError("it needs a token: pass api_key, or set CALIBRANT_TOKEN")
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/x-ndjson"}
        with httpx.Client(headers=headers, verify=self._tls, timeout=30) as client:
            for batch in self.queue.batches():
                self._send(client, batch)

    def _send(self, client: httpx.Client, batch: dict[str, bytes]) -> None:
        reply = client.post(f"{self.url}/batch", content=b"\n".join(map(_line, batch, batch.values())))
        said = reply.json() if reply.headers.get("content-type") == "application/json" else {}
        cause = said.get("error", f"HTTP {reply.status_code}")
        if reply.status_code == 413 and len(batch) > 1:  # a proxy may take less than the server
            logs = list(batch.items())
            self._send(client, dict(logs[: len(logs) // 2]))
            self._send(client, dict(logs[len(logs) // 2 :]))
        elif reply.status_code == 413:
            self._refuse(next(iter(batch)), cause)
        elif reply.status_code != 200 or "results" not in said:
            raise ConnectionError(cause)
        elif again := self._settle(batch, said["results"]):
            self._send(client, again)

    def _settle(self, batch: dict[str, bytes], results: list[dict]) -> dict[str, bytes]:
        """Returns the logs that are to go again, without their misspelt evals."""
        again = {}
        for (key, body), result in zip(batch.items(), results, strict=True):
            if result["status"] == 202:
                self.queue.remove(key)
            elif unknown := result.get("unknown_evals"):
                warn_of_eval(result["error"])
                log = json.loads(body)
                log["evaluation_metric_names"] = [one for one in log["evaluation_metric_names"] if one not in unknown]
                again[key] = json.dumps(log, ensure_ascii=False, separators=(",", ":")).encode()
            else:
                self._refuse(key, result["error"])
        return again

    def _refuse(self, key: str, cause: str) -> None:
        warn_of_misfit(cause, self.queue.folder)
        self.queue.refuse(key, cause)


def _line(key: str, body: bytes) -> bytes:
    """The log is not parsed here, so that a damaged one is refused alone."""
    return b'{"idempotency_key":%b,%b' % (json.dumps(key).encode(), body.replace(b"\n", b" ").lstrip()[1:])
