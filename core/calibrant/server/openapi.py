"""The OpenAPI description. Its schemas come from the types that the routes use."""

from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, Field
from pydantic.json_schema import models_json_schema

from calibrant.monitoring.logs import TOO_LARGE, KeyedLog, NewLog
from calibrant.monitoring.results import LogResult
from calibrant.server import otlp

LOGS = "/api/projects/{name}/logs"
BATCH = LOGS + "/batch"
LOG = LOGS + "/{id}"
TRACES = "/api/projects/{name}/otlp/v1/traces"

MOST_LOGS, LARGEST_BATCH = 1000, 10_000_000
BATCH_TOO_LARGE = f"A batch may hold {MOST_LOGS:,} logs and {LARGEST_BATCH // 1_000_000} MB. Send smaller ones."


class Accepted(BaseModel):
    id: str


class Refusal(BaseModel):
    error: str = Field(description="The cause and the remedy.")
    unknown_evals: list[str] = Field(default_factory=list, description="Names that are no judge's id.")


class Outcome(BaseModel):
    """What became of one log. Beside `status`, it holds what the reply to that log alone would."""

    status: int = Field(description="202, 413 or 422.")
    id: str | None = None
    error: str | None = None
    unknown_evals: list[str] | None = None


class Outcomes(BaseModel):
    results: list[Outcome] = Field(description="One for each line that is not blank, in order.")


def describe() -> dict[str, Any]:
    _, schemas = models_json_schema(
        [(model, "validation") for model in (NewLog, KeyedLog, Accepted, Outcomes, LogResult, Refusal)],
        ref_template="#/components/schemas/{model}",
    )
    project = _parameter("name", "path", "The project's name.")
    unauthorised = _json(Refusal, "There is no valid token for a project of this name.")
    away = _json(Refusal, "The project cannot be reached or written. Send the request again, after `Retry-After`.")
    post = {
        "operationId": "createLog",
        "summary": "Log a call, for the named judges to score in the background",
        "parameters": [project, _parameter("Idempotency-Key", "header", "Requests with one key make one log.")],
        "requestBody": _json(NewLog, "The call.") | {"required": True},
        "responses": {
            "202": _json(Accepted, "The log is on disk."),
            "401": unauthorised,
            "413": _json(Refusal, TOO_LARGE),
            "422": _json(Refusal, "An unknown judge, a missing input, or a key that was used for another log."),
            "503": away,
        },
    }
    batch = {
        "operationId": "createLogs",
        "summary": "Log many calls at once. One that is refused holds up no other",
        "parameters": [project],
        "requestBody": _json(KeyedLog, "JSON Lines: a call on each line.", "application/x-ndjson") | {"required": True},
        "responses": {
            "200": _json(Outcomes, "Each log whose `status` is 202 is on disk."),
            "401": unauthorised,
            "413": _json(Refusal, BATCH_TOO_LARGE),
            "503": away,
        },
    }
    get = {
        "operationId": "getLog",
        "summary": "Read a log's status and scores",
        "parameters": [project, _parameter("id", "path", "The id that the log was given.")],
        "responses": {
            "200": _json(LogResult, "The log."),
            "401": unauthorised,
            "404": _json(Refusal, "No such log."),
            "503": away,
        },
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Calibrant", "version": version("calibrant")},
        "security": [{"token": []}],
        "paths": {
            LOGS: {"post": post},
            BATCH: {"post": batch},
            LOG: {"get": get},
            TRACES: {"post": _export_traces(project)},
        },
        "components": {"schemas": schemas["$defs"], "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _export_traces(project: dict[str, Any]) -> dict[str, Any]:
    def either(about: str) -> dict[str, Any]:
        return {"description": about, "content": {otlp.PROTOBUF: {}, otlp.JSON: {"schema": {"type": "object"}}}}

    settings = otlp.exporter_settings("http://localhost:8501" + TRACES.format(name="PROJECT"), "JUDGE", "TOKEN")
    return {
        "operationId": "exportTraces",
        "summary": "Take spans over OTLP/HTTP. Each trace becomes one log, whose id is the trace's in hex",
        "description": f"Set these where the application runs:\n\n```sh\n{settings}```",
        "parameters": [project, _parameter(otlp.EVALS_HEADER, "header", "The judges' ids, with commas between them.")],
        "requestBody": either("An ExportTraceServiceRequest, plain or in gzip.") | {"required": True},
        "responses": {
            "200": either(
                "The spans are on disk, except any that `partialSuccess` counts. It names unknown judges too."
            ),
            "400": either("The body cannot be decoded."),
            "401": either("There is no valid token for a project of this name."),
            "413": either(otlp.TOO_LARGE),
            "415": either("Another content type or encoding."),
            "503": either("The project cannot be reached or written. Send the spans again later."),
        },
    }


def _parameter(name: str, place: str, about: str) -> dict[str, Any]:
    return {"name": name, "in": place, "required": place == "path", "description": about, "schema": {"type": "string"}}


def _json(model: type[BaseModel], about: str, media_type: str = "application/json") -> dict[str, Any]:
    schema = {"$ref": f"#/components/schemas/{model.__name__}"}
    return {"description": about, "content": {media_type: {"schema": schema}}}
