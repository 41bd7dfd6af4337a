"""The REST routes. They sit outside the dashboard's sign-in, so each checks its own token."""

import re
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from calibrant.errors import CalibrantError, ConnectionLost, InputError, NotFoundError, StoreError
from calibrant.monitoring.logs import LARGEST_LOG, Intake, KeyedLog, NewLog, Prepared, parse_log
from calibrant.monitoring.results import log_result
from calibrant.server import openapi, otlp
from calibrant.server.batching import Batcher
from calibrant.server.openapi import BATCH_TOO_LARGE, LARGEST_BATCH, MOST_LOGS, Outcome
from calibrant.server.workspace import Workspace
from calibrant.store import Project

UNAUTHORISED = "The token is missing, revoked, or not for a project of this name. Make one with `calibrant token`."
CHALLENGE = {"WWW-Authenticate": "Bearer"}
RETRY = {"Retry-After": "5"}
AWAY = "The database cannot be reached at present. Send the request again."
"""It names no address, since the token may not have been checked."""
KEY_IN_USE = "This Idempotency-Key was already used for a different log. Give each log a key of its own."
LINE = re.compile(rb"\S.*")

Handler = Callable[[Request], Awaitable[Response]]


class Posted(NamedTuple):
    authorization: str
    body: bytes
    key: str | None


def routes(workspace: Workspace) -> list[BaseRoute]:
    api = _Api(workspace)
    return [
        Route(openapi.LOGS, _answering(api.post_log), methods=["POST"]),
        Route(openapi.BATCH, _answering(api.post_batch), methods=["POST"]),
        Route(openapi.TRACES, api.post_traces, methods=["POST"]),
        Route(openapi.LOG, _answering(lambda request: run_in_threadpool(api.get_log, request))),
        Route("/api/openapi.json", lambda _request: JSONResponse(openapi.describe())),
        # Or Streamlit would answer a mistyped address with its page, and 200.
        Route("/api/{rest:path}", _no_route, methods=["GET", "POST", "PUT", "PATCH", "DELETE"]),
    ]


def _answering(handle: Handler) -> Handler:
    async def answer(request: Request) -> Response:
        try:
            return await handle(request)
        except ClientDisconnect:
            return _refusal(400, "The request was cut off.")
        except StoreError as error:
            return _unavailable(error)

    return answer


class _Api:
    """A wrong token and a project that does not exist get the same reply, so that strangers learn no names."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.batchers: dict[str, Batcher[Posted, Response]] = {}

    async def post_log(self, request: Request) -> Response:
        name, body = request.path_params["name"], await _body(request, LARGEST_LOG)
        if name not in self.batchers and not await run_in_threadpool(self.workspace.has, name):
            return _unauthorised()
        batcher = self.batchers.setdefault(name, Batcher(partial(self._accept, name)))
        headers = request.headers
        return await batcher.submit(Posted(headers.get("authorization", ""), body, headers.get("idempotency-key")))

    async def post_batch(self, request: Request) -> Response:
        if (project := await run_in_threadpool(self._project_of, request)) is None:
            return _unauthorised()
        return await run_in_threadpool(accept_lines, project, await _body(request, LARGEST_BATCH))

    async def post_traces(self, request: Request) -> Response:
        try:
            if project := await run_in_threadpool(self._project_of, request):
                return await otlp.export_traces(project, request)
        except StoreError as error:
            return otlp.refusal(request, 503, _cause(error), RETRY)
        return otlp.refusal(request, 401, UNAUTHORISED, CHALLENGE)

    def get_log(self, request: Request) -> Response:
        if (project := self._project_of(request)) is None:
            return _unauthorised()
        try:
            return JSONResponse(log_result(project, request.path_params["id"]).model_dump())
        except NotFoundError as error:
            return _refusal(404, str(error))

    def _accept(self, name: str, posts: list[Posted]) -> list[Response]:
        projects = {header: self._authorised(name, header) for header in {post.authorization for post in posts}}
        allowed = [post for post in posts if projects[post.authorization]]
        project = next(filter(None, projects.values()), None)
        replies: Iterator[Response]
        try:
            outcomes = _store(project, [_read(post.body, NewLog, post.key) for post in allowed]) if project else []
            replies = iter([JSONResponse(_said(one, "status"), one.status) for one in outcomes])
        except StoreError as error:
            replies = iter([_unavailable(error) for _ in allowed])
        return [next(replies) if projects[post.authorization] else _unauthorised() for post in posts]

    def _project_of(self, request: Request) -> Project | None:
        return self._authorised(request.path_params["name"], request.headers.get("authorization", ""))

    def _authorised(self, name: str, authorization: str) -> Project | None:
        scheme, _, secret = authorization.partition(" ")
        # A folder without a store has no tokens, and opening it would import it.
        if scheme.lower() != "bearer" or not (self.workspace.has(name) and Project.exists(self.workspace.place(name))):
            return None
        try:
            project = self.workspace.open(name)
            return project if project.tokens.check("rest", secret.strip()) else None
        except ConnectionLost:
            raise
        except CalibrantError:
            return None


async def _body(request: Request, most: int) -> bytes:
    """It is read only a little past `most`."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            break
    return bytes(body)


def accept_lines(project: Project, body: bytes) -> Response:
    lines = [line[0] for line in islice(LINE.finditer(body), MOST_LOGS + 1)]
    if len(body) > LARGEST_BATCH or len(lines) > MOST_LOGS:
        return _refusal(413, BATCH_TOO_LARGE)
    return JSONResponse({"results": list(map(_said, _store(project, [_read(line, KeyedLog) for line in lines])))})


def _read(body: bytes, form: type[NewLog], key: str | None = None) -> KeyedLog | Outcome:
    try:
        fields: dict[str, Any] = {"idempotency_key": key, **dict(parse_log(body, form))}
        return KeyedLog.model_construct(**fields)
    except InputError as error:
        return Outcome(status=413 if len(body) > LARGEST_LOG else 422, error=str(error))


def _store(project: Project, logs: list[KeyedLog | Outcome]) -> list[Outcome]:
    """In one transaction. Every 202 among them is on disk."""
    intake = Intake(project)
    checked = [log if isinstance(log, Outcome) else _check(intake, log) for log in logs]
    stored = iter(intake.store([log for log in checked if isinstance(log, Prepared)]))
    return [log if isinstance(log, Outcome) else _stored(log, next(stored)) for log in checked]


def _check(intake: Intake, log: KeyedLog) -> Prepared | Outcome:
    if unknown := intake.unknown_evals(log):
        return Outcome(status=422, error=" ".join(unknown.values()), unknown_evals=list(unknown))
    try:
        return intake.prepare(log, log.idempotency_key)
    except InputError as error:
        return Outcome(status=422, error=str(error))


def _stored(log: Prepared, as_sent: bool) -> Outcome:
    return Outcome(status=202, id=log.id) if as_sent else Outcome(status=422, error=KEY_IN_USE)


def _said(outcome: Outcome, *without: str) -> dict[str, object]:
    return outcome.model_dump(exclude_none=True, exclude=set(without))


def _refusal(status: int, cause: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": cause}, status, headers)


def _cause(error: StoreError) -> str:
    return AWAY if isinstance(error, ConnectionLost) else str(error)


def _unavailable(error: StoreError) -> Response:
    return _refusal(503, _cause(error), RETRY)


def _unauthorised() -> Response:
    return _refusal(401, UNAUTHORISED, CHALLENGE)


def _no_route(_request: Request) -> Response:
    return _refusal(404, "There is no such route. /api/openapi.json describes them.")
