"""OTLP over HTTP: the bodies and statuses that the protocol specifies."""

import json
import shlex
import zlib
from typing import Any
from urllib.parse import quote

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from calibrant.files.limits import MB, TOO_DEEP
from calibrant.files.traces.otlp import ROOTS, raw_spans
from calibrant.files.traces.spans import finite
from calibrant.monitoring.spans import TRACE_TOO_LARGE, named_judges, read_delivery, store_spans
from calibrant.store import Project

PROTOBUF, JSON = "application/x-protobuf", "application/json"
EVALS_HEADER = "Calibrant-Evals"
LARGEST_REQUEST = 20 * MB
MOST_SPANS = 20_000
TOO_LARGE = (
    f"A request may hold {LARGEST_REQUEST // MB} MB, after decompression, and {MOST_SPANS:,} spans. "
    "Send smaller batches: lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE."
)
WINDOWS = {"gzip": 16 + zlib.MAX_WBITS, "deflate": zlib.MAX_WBITS}


class _Refused(Exception):
    def __init__(self, status: int, cause: str) -> None:
        self.status, self.cause = status, cause


def exporter_settings(address: str, judge: str, token: str) -> str:
    """For a shell, which expands `token`. Exporters undo one round of percent-encoding, and the server the other."""
    headers = f"Authorization=Bearer%20{token},{EVALS_HEADER}={quote(quote(judge, safe=' '), safe='')}"
    return f"""\
export OTEL_EXPORTER_OTLP_TRACES_ENDPOINT={shlex.quote(address)}
export OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf
export OTEL_EXPORTER_OTLP_TRACES_HEADERS="{headers}"
"""


async def export_traces(project: Project, request: Request) -> Response:
    """Every span that the reply does not count as rejected is on disk."""
    try:
        if _media_type(request) not in (PROTOBUF, JSON):
            raise _Refused(415, f"The Content-Type must be {PROTOBUF} or {JSON}.")
        body = await _body(request)
        return await run_in_threadpool(_accept, project, request, body)
    except _Refused as refused:
        return refusal(request, refused.status, refused.cause)


def refusal(request: Request, status: int, cause: str, headers: dict[str, str] | None = None) -> Response:
    return _reply(request, Status(message=cause), status, headers)


def _reply(request: Request, message: Message, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    if _media_type(request) == PROTOBUF:
        return Response(message.SerializeToString(), status, headers, PROTOBUF)
    return Response(json_format.MessageToJson(message, indent=None), status, headers, JSON)


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_REQUEST:
                raise _Refused(413, TOO_LARGE)
    except ClientDisconnect:
        raise _Refused(400, "The request was cut off.") from None
    return bytes(body)


def _unpacked(body: bytes, encoding: str) -> bytes:
    """Never makes more than the limit, however little was sent."""
    if encoding in ("", "identity", "none"):
        return body
    if encoding not in WINDOWS:
        raise _Refused(415, "The Content-Encoding must be gzip or deflate, or there must be none.")
    stream = zlib.decompressobj(WINDOWS[encoding])
    try:
        whole = stream.decompress(body, LARGEST_REQUEST + 1)
    except zlib.error:
        whole = b""
    if len(whole) > LARGEST_REQUEST:
        raise _Refused(413, TOO_LARGE)
    if not stream.eof or stream.unused_data:
        raise _Refused(400, f"The body is not one whole {encoding} stream.")
    return whole


def _decoded(body: bytes, media_type: str) -> dict[str, Any]:
    try:
        if media_type == PROTOBUF:
            message = ExportTraceServiceRequest.FromString(body)
            _check_size(message)
            return json_format.MessageToDict(message)
        # Not protobuf's own parser, which would read OTLP's hex ids as base64.
        decoded = json.loads(body, parse_constant=str, parse_float=lambda text: finite(float(text)))
    except (DecodeError, ValueError, json_format.Error) as error:
        raise _Refused(400, f"The body is not an ExportTraceServiceRequest in {media_type}: {error}") from None
    except RecursionError:
        raise _Refused(400, TOO_DEEP) from None
    if not isinstance(decoded, dict) or (decoded and not any(isinstance(decoded.get(key), list) for key in ROOTS)):
        raise _Refused(400, 'The body must be an object with the list "resourceSpans".')
    if sum(1 for _ in raw_spans(decoded)) > MOST_SPANS:
        raise _Refused(413, TOO_LARGE)
    return decoded


def _check_size(message: ExportTraceServiceRequest) -> None:
    if sum(len(scope.spans) for resource in message.resource_spans for scope in resource.scope_spans) > MOST_SPANS:
        raise _Refused(413, TOO_LARGE)


def _accept(project: Project, request: Request, body: bytes) -> Response:
    body = _unpacked(body, request.headers.get("content-encoding", "").strip().lower())
    delivery = read_delivery(_decoded(body, _media_type(request)))
    # Exporters drop what is refused, so a misspelt judge costs a warning and not the traces.
    judges, complaints = named_judges(project, ",".join(request.headers.getlist(EVALS_HEADER)))
    if refused := store_spans(project, delivery.spans, judges):
        delivery.rejected[TRACE_TOO_LARGE] += refused
    reply = ExportTraceServiceResponse()
    if causes := [*delivery.rejected, *complaints]:
        reply.partial_success.rejected_spans = delivery.rejected.total()
        reply.partial_success.error_message = " ".join(causes)
    return _reply(request, reply)
