"""The scripted server with OpenAI's and Anthropic's batch APIs and Gemini's caches, in the shapes of their SDKs."""

import json
import re
import time
from dataclasses import dataclass, field
from email import message_from_bytes
from itertools import count
from urllib.parse import parse_qs, urlsplit

from tests.support.scripted_llm import DROP, Fail, Raw, Request, ScriptedLLM, _Handler

WHEN = "2027-01-01T00:00:00Z"


@dataclass
class Held:
    id: str
    requests: dict
    file: str | None = None
    headers: dict = field(default_factory=dict)
    state: str = "in_progress"
    replies: dict = field(default_factory=dict)
    """A status and a body, by custom_id."""
    error: dict | None = None
    deleted: bool = False


@dataclass
class Cache:
    text: str
    tokens: int
    made_at: float
    ends_at: float = 0.0
    deleted: bool = False


class ScriptedBatches(ScriptedLLM):
    """`requests` holds those that were run, plain or in a batch.

    `trouble(step)` may return a `Fail` or `DROP` for a step such as "POST /batches", or "after POST /batches".
    """

    def __init__(self, script=lambda request: None, at_once=False):
        super().__init__(script)
        self.RequestHandlerClass = _BatchHandler
        self.at_once, self.trouble = at_once, lambda step: None
        self.batches, self.files, self.ids = [], {}, count(1)
        self.caches, self.tokens = {}, lambda text: len(text) // 4

    def add(self, requests, **details):
        self.batches.append(batch := Held(f"batch_{next(self.ids)}", requests, **details))
        if self.at_once:
            self.finish()
        return batch

    def finish(self, most=None, state="completed"):
        """Runs that many requests of each batch that is out, and ends it."""
        for batch in (one for one in self.batches if one.state in ("in_progress", "cancelling")):
            for name, request in list(batch.requests.items())[:most]:
                request.batched = True
                batch.replies[name] = self.reply_to(request, self.answer(request))[:2]
            batch.state = "cancelled" if batch.state == "cancelling" else state
            if batch.file:
                lines = [_openai_line(batch, name) for name in reversed(batch.requests)]
                for kind, good in (("out", True), ("errors", False)):
                    if own := [one for one in lines if ((one["response"] or {}).get("status_code") == 200) == good]:
                        self.files[f"{batch.id}-{kind}"] = _jsonl(own)

    def shown(self, batch):
        good = sum(status == 200 for status, _ in batch.replies.values())
        bad, size = len(batch.replies) - good, len(batch.requests)
        if batch.file:
            out, errors = (name if (name := f"{batch.id}-{kind}") in self.files else None for kind in ("out", "errors"))
            return {
                "id": batch.id,
                "object": "batch",
                "status": batch.state,
                "input_file_id": batch.file,
                "output_file_id": out,
                "error_file_id": errors,
                "errors": batch.error and {"object": "list", "data": [batch.error]},
                "request_counts": {"total": size, "completed": good, "failed": bad},
            }
        status = {"in_progress": "in_progress", "cancelling": "canceling"}.get(batch.state, "ended")
        rest = {"cancelled": "canceled", "expired": "expired"}.get(batch.state, "processing")
        counts = {"processing": 0, "canceled": 0, "expired": 0, "succeeded": good, "errored": bad}
        return {
            "id": batch.id,
            "type": "message_batch",
            "created_at": WHEN,
            "expires_at": WHEN,
            "processing_status": status,
            "request_counts": counts | {rest: size - good - bad},
            "results_url": f"{self.url}/messages/batches/{batch.id}/results" if status == "ended" else None,
        }


def _jsonl(lines):
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()


def _openai_line(batch, name):
    if name not in batch.replies:
        return {"custom_id": name, "response": None, "error": {"code": f"batch_{batch.state}", "message": "Not run."}}
    status, body = batch.replies[name]
    return {"custom_id": name, "response": {"status_code": status, "body": body}, "error": None}


def _anthropic_line(batch, name):
    status, body = batch.replies.get(name, (None, None))
    if status == 200:
        result = {"type": "succeeded", "message": body | {"usage": body["usage"] | {"service_tier": "batch"}}}
    elif status:
        result = {"type": "errored", "error": body}
    else:
        result = {"type": "expired" if batch.state == "expired" else "canceled"}
    return {"custom_id": name, "result": result}


class _BatchHandler(_Handler):
    def do_POST(self):
        (self.attend if re.search("/batches|/files|/cachedContents", self.path) else super().do_POST)()

    def attend(self):
        sent, address = self.rfile.read(int(self.headers["Content-Length"] or 0)), urlsplit(self.path)
        path = address.path.removeprefix("/v1").removeprefix("/messages")
        step = f"{self.command} {re.sub(r'/(batch_|file_)[^/]*', '/ID', path)}"
        answer = self.server.trouble(step)
        if answer is None:
            answer = self.act(step, [*path.split("/"), ""][2], sent, parse_qs(address.query))
            answer = self.server.trouble(f"after {step}") or answer
        if answer is DROP:
            self.close_connection = True
        else:
            self._send(*self.server.reply_to(None, answer))

    do_GET = do_DELETE = do_PATCH = attend

    def keep(self, name, body):
        caches = self.server.caches
        if self.command == "POST":
            text = body["systemInstruction"]["parts"][0]["text"]
            if (tokens := self.server.tokens(text)) < 1024:
                return Fail(400, f"Cached content is too small. total_token_count={tokens}, min_total_token_count=1024")
            caches[name] = Cache(text, tokens, time.time())
        kept = caches[name]
        kept.ends_at, kept.deleted = time.time() + float(body.get("ttl", "0s")[:-1]), self.command == "DELETE"
        return Raw(200, {} if kept.deleted else {"name": name, "usageMetadata": {"totalTokenCount": kept.tokens}})

    def act(self, step, key, sent, query):
        server, headers = self.server, {name.lower(): value for name, value in self.headers.items()}
        if "/cachedContents" in step:
            return self.keep(f"cachedContents/{key or next(server.ids)}", json.loads(sent or "{}"))
        if step == "POST /files":
            form = message_from_bytes(f"Content-Type: {headers['content-type']}\r\n\r\n".encode() + sent)
            parts = {p.get_param("name", header="content-disposition"): p.get_payload(decode=True) for p in form.walk()}
            assert parts["purpose"] == b"batch"
            server.files[key := f"file_{next(server.ids)}"] = parts["file"]
            return Raw(200, {"id": key, "object": "file"})
        if step == "POST /batches":
            body = json.loads(sent)
            file = body.get("input_file_id")
            lines = list(map(json.loads, server.files[file].splitlines())) if file else body["requests"]
            path, part = (body["endpoint"], "body") if file else ("/v1/messages", "params")
            requests = {line["custom_id"]: Request(path, headers, line[part]) for line in lines}
            assert len(requests) == len(lines) and all(re.fullmatch(r"[\w-]{1,64}", name) for name in requests)
            return Raw(200, server.shown(server.add(requests, file=file, headers=headers)))
        listed = {one.id: one for one in reversed(server.batches) if not one.deleted}
        if step == "GET /batches":
            after = (query.get("after") or query.get("after_id") or [None])[0]
            left = list(listed)[list(listed).index(after) + 1 if after else 0 :]
            page = left[: int(query["limit"][0])]
            shown = [server.shown(listed[one]) for one in page]
            return Raw(200, {"data": shown, "has_more": page != left, "last_id": page[-1] if page else None})
        if key not in (server.files if "/files" in step else listed):
            return Fail(404, "Not found.", code="not_found_error")
        if "/files" in step:
            return Raw(200, server.files[key] if "GET" in step else {"deleted": bool(server.files.pop(key))})
        batch = listed[key]
        if step.endswith("/results"):
            return Raw(200, _jsonl(_anthropic_line(batch, name) for name in reversed(batch.requests)))
        if step.endswith("/cancel"):
            batch.state = "cancelling"
        batch.deleted = "DELETE" in step
        return Raw(200, server.shown(batch))
