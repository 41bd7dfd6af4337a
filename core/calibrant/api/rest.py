"""The REST routes. They sit outside the dashboard's sign-in, so each checks its own token."""

from functools import partial
from typing import NamedTuple

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from calibrant.api.batching import Batcher
from calibrant.api.openapi import LOG, LOGS, describe
from calibrant.errors import CalibrantError, InputError, NotFoundError, StoreError
from calibrant.exchange.workspace import Workspace
from calibrant.monitoring.logs import LARGEST_LOG, TOO_LARGE, Intake, Prepared, parse_log
from calibrant.monitoring.results import log_result
from calibrant.store import Project


class Posted(NamedTuple):
    body: bytes
    key: str | None


def routes(workspace: Workspace) -> list[BaseRoute]:
    api = _Api(workspace)
    return [
        Route(LOGS, api.post_log, methods=["POST"]),
        Route(LOG, api.get_log),
        Route("/api/openapi.json", lambda _request: JSONResponse(describe())),
        # Or Streamlit would answer a mistyped address with its page, and 200.
        Route("/api/{rest:path}", _no_route, methods=["GET", "POST", "PUT", "PATCH", "DELETE"]),
    ]


class _Api:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.batchers: dict[Project, Batcher[Posted, Response]] = {}

    async def post_log(self, request: Request) -> Response:
        project = await run_in_threadpool(self._authorised, request)
        if project is None:
            return _unauthorised()
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > LARGEST_LOG:
                    return _refusal(413, TOO_LARGE)
        except ClientDisconnect:
            return _refusal(400, "The request was cut off.")
        if project not in self.batchers:
            self.batchers[project] = Batcher(partial(_accept, project))
        try:
            return await self.batchers[project].submit(Posted(bytes(body), request.headers.get("idempotency-key")))
        except StoreError as error:
            return _refusal(503, str(error))

    def get_log(self, request: Request) -> Response:
        if (project := self._authorised(request)) is None:
            return _unauthorised()
        try:
            return JSONResponse(log_result(project, request.path_params["id"]).model_dump())
        except NotFoundError as error:
            return _refusal(404, str(error))

    def _authorised(self, request: Request) -> Project | None:
        """None alike for a wrong token and for no such project, so that strangers cannot learn projects' names."""
        name = request.path_params["name"]
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        # A folder without a store has no tokens, and opening it would import it.
        if scheme.lower() != "bearer" or not (
            self.workspace.has(name) and Project.exists(self.workspace.folder / name)
        ):
            return None
        try:
            project = self.workspace.open(name)
            return project if project.tokens.check("rest", secret.strip()) else None
        except CalibrantError:
            return None


def _accept(project: Project, posts: list[Posted]) -> list[Response]:
    """One response for each post. Every 202 among them is on disk."""
    with project.db.write():  # no judge can be deleted between the check and the insert
        intake = Intake(project)
        checked = [_check(intake, post) for post in posts]
        stored = iter(intake.store([log for log in checked if isinstance(log, Prepared)]))
    reused = "This Idempotency-Key was already used for a different log. Give each log a key of its own."
    return [
        log
        if isinstance(log, Response)
        else JSONResponse({"id": log.id}, 202)
        if next(stored)
        else _refusal(422, reused)
        for log in checked
    ]


def _check(intake: Intake, post: Posted) -> Prepared | Response:
    try:
        log = parse_log(post.body)
        if unknown := intake.unknown_evals(log):
            return JSONResponse({"error": " ".join(unknown.values()), "unknown_evals": list(unknown)}, 422)
        return intake.prepare(log, post.key)
    except InputError as error:
        return _refusal(422, str(error))


def _refusal(status: int, cause: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": cause}, status, headers)


def _unauthorised() -> Response:
    cause = "The token is missing, revoked, or not for a project of this name. Make one with `calibrant token`."
    return _refusal(401, cause, {"WWW-Authenticate": "Bearer"})


def _no_route(_request: Request) -> Response:
    return _refusal(404, "There is no such route. /api/openapi.json describes them.")
