"""A model server on loopback that speaks OpenAI's and Anthropic's wire formats, and answers as a test tells it to."""

import contextlib
import json
import math
import re
import threading
import time
from dataclasses import dataclass, field
from enum import Enum
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROMPT_TOKENS, COMPLETION_TOKENS = 100, 10
DROP = Enum("Connection", "DROP").DROP
"""Closes the connection without a reply."""


@dataclass
class Reply:
    text: str | None
    finish: str = "stop"  # or "length", "refusal"
    prompt_tokens: int = PROMPT_TOKENS
    fingerprint: str | None = None  # Ollama's is "fp_ollama"
    tokens: list | None = None  # see `unsure`


def unsure(*tokens):
    """A reply with logprobs. A token is text, or {text: probability} with the one that is written first."""
    tokens = [{token: 1.0} if isinstance(token, str) else token for token in tokens]
    return Reply("".join(next(iter(token)) for token in tokens), tokens=tokens)


@dataclass
class Fail:
    status: int
    message: str = "Something went wrong."
    headers: dict = field(default_factory=dict)
    code: str | None = None


@dataclass
class Raw:
    """A body in any provider's own format."""

    status: int
    body: dict
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)
    batched: bool = False

    @property
    def anthropic(self):
        return "/messages" in self.path

    @property
    def messages(self):
        """In one form for both wire formats: the system message first, and each content a string."""
        system = [{"role": "system", "content": self.body["system"]}] if self.body.get("system") else []
        return [{"role": m["role"], "content": _text(m["content"])} for m in system + self.body["messages"]]

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.messages)

    @property
    def row(self):
        """The last message that holds a row."""
        asked = [message["content"] for message in self.messages if message["role"] == "user"]
        return next((text for text in reversed(asked) if "<data" in text), asked[-1])

    @property
    def tool(self):
        tools = self.body.get("tools")
        return tools[0].get("function", tools[0]) if tools else None

    @property
    def schema(self):
        if self.tool:
            return self.tool.get("parameters") or self.tool["input_schema"]
        native = self.body.get("output_format") or self.body.get("output_config", {}).get("format")
        return (native or self.body.get("response_format", {}).get("json_schema", {})).get("schema")

    def valid(self, **answers):
        """An answer that fits the request, with the first possible value for each key that is not given."""
        if self.schema:
            return _first_value(self.schema) | answers
        asked = re.findall(r"^<([\w.-]+)>(.*)</\1>$", self.messages[0]["content"], re.MULTILINE)
        first = {tag: re.search(r'(?<=one of ")[^"]*|(?<=from )\S+|$', hint)[0] or "Because." for tag, hint in asked}
        return "\n".join(f"<{tag}>{value}</{tag}>" for tag, value in (first | answers).items()) or "OK"


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or [])


def _first_value(schema):
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: _first_value(part) for name, part in schema["properties"].items()}
    return {"string": "Because.", "boolean": False, "array": []}.get(schema["type"], schema.get("minimum", 1))


class ScriptedLLM(ThreadingHTTPServer):
    """`script(request)` returns a dict, text, `Reply`, `Fail`, `Raw` or `DROP`; None stands for `request.valid()`."""

    request_queue_size = 256

    def __init__(self, script=lambda request: None, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script = script
        self.requests = []
        self.in_flight = self.most_in_flight = 0
        self.counting = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def judge(self, llm_client="openai", model="scripted"):
        """The fields that point a judge here."""
        api_base = self.url.removesuffix("/v1") if llm_client == "anthropic" else self.url
        return {"llm_client": llm_client, "model": model, "api_base": api_base}

    def answer(self, request):
        with self.counting:
            self.requests.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            answer = self.script(request)
            return request.valid() if answer is None else answer
        finally:
            with self.counting:
                self.in_flight -= 1

    def reply_to(self, request, answer):
        """Its status, body and headers."""
        if isinstance(answer, Raw):
            return answer.status, answer.body, answer.headers
        if isinstance(answer, Fail):
            error = {"type": answer.code or "error", "code": answer.code, "message": answer.message}
            return answer.status, {"type": "error", "error": error}, answer.headers
        as_tool = request.tool if isinstance(answer, dict) else None
        if not isinstance(answer, Reply):
            answer = Reply(json.dumps(answer) if isinstance(answer, dict) else answer)
        body = (_anthropic if request.anthropic else _openai)(answer, as_tool)
        if answer.tokens and request.body.get("logprobs"):
            body["choices"][0]["logprobs"] = {"content": list(map(_logprobs, answer.tokens))}
        return 200, {"id": "scripted", "model": request.body["model"], **body}, {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # a client that timed out, or was killed
            super().handle()

    def do_POST(self):
        sent = self.rfile.read(length := int(self.headers["Content-Length"]))
        if len(sent) < length:
            raise ConnectionError
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, json.loads(sent))
        # litellm asks Ollama about a model beside the call itself.
        answer = Raw(200, {}) if self.path.endswith("/api/show") else self.server.answer(request)
        if answer is DROP:
            self.close_connection = True
        else:
            self._send(*self.server.reply_to(request, answer))

    def _send(self, status, body, headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _logprobs(rivals):
    top = [{"token": text, "logprob": math.log(p), "bytes": list(text.encode())} for text, p in rivals.items()]
    return {**top[0], "top_logprobs": top}


def _openai(reply, tool):
    message, finish = {"content": reply.text}, reply.finish
    if tool:
        call = {"id": "call", "type": "function", "function": {"name": tool["name"], "arguments": reply.text}}
        message, finish = {"content": None, "tool_calls": [call]}, "tool_calls"
    elif finish == "refusal":
        message, finish = {"content": None, "refusal": reply.text}, "stop"
    tokens = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": COMPLETION_TOKENS}
    return {
        "object": "chat.completion",
        "created": 0,
        "system_fingerprint": reply.fingerprint,
        "choices": [{"index": 0, "finish_reason": finish, "message": {"role": "assistant", **message}}],
        "usage": {**tokens, "total_tokens": sum(tokens.values())},
    }


def _anthropic(reply, tool):
    content = [{"type": "text", "text": reply.text}] if reply.text else []
    finish = {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"}[reply.finish]
    if tool:
        content = [{"type": "tool_use", "id": "call", "name": tool["name"], "input": json.loads(reply.text)}]
        finish = "tool_use"
    usage = {"input_tokens": reply.prompt_tokens, "output_tokens": COMPLETION_TOKENS}
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": finish, "usage": usage}
