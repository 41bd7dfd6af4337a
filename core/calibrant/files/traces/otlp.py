"""OpenTelemetry: OTLP as JSON, as the collector, Tempo and Jaeger write it, and the SDK's own JSON for a span."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from calibrant.files.traces.attributes import describe, own_metadata
from calibrant.files.traces.spans import NotASpan, Span, filled, first, objects, seconds, text_of
from calibrant.names import storable

ROOTS = ("resourceSpans", "resource_spans", "batches")
SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
OTHER_SIGNALS = {"resourceLogs", "resourceMetrics"}
HEX = re.compile(r"(?:0x)?([0-9a-fA-F]+)")
FAILED = ("2", "STATUS_CODE_ERROR", "ERROR")


def fits(record: dict[str, Any]) -> bool:
    has_spans = any(resource.keys() & SCOPES for resource in _resources(record))
    return has_spans or _is_bare_span(record) or bool(record.keys() & {*OTHER_SIGNALS, *ROOTS[:2]})


def read_spans(record: dict[str, Any]) -> Iterator[Span]:
    for span, shared in raw_spans(record):
        yield read_span(span, shared)


def raw_spans(record: dict[str, Any]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each span, with what the application says of all of its spans."""
    if _is_bare_span(record):
        yield record | record["context"], own_metadata(_attributes(record.get("resource")))
    for resource in _resources(record):
        shared = own_metadata(_attributes(resource.get("resource")))
        for scope in objects(first(resource, *SCOPES)):
            yield from ((span, shared) for span in objects(scope.get("spans")))


def read_span(raw: dict[str, Any], shared: dict[str, Any]) -> Span:
    trace, own = _id(raw, "traceId", "trace_id"), _id(raw, "spanId", "span_id")
    if not (trace and own):
        raise NotASpan("A span needs a traceId and a spanId.")
    attributes, status = _attributes(raw), raw.get("status")
    span = Span(
        trace,
        own,
        _id(raw, "parentSpanId", "parent_span_id", "parent_id"),
        text_of(raw, "name"),
        start=seconds(first(raw, "startTimeUnixNano", "start_time_unix_nano", "start_time")),
        end=seconds(first(raw, "endTimeUnixNano", "end_time_unix_nano", "end_time")),
    )
    if text_of(status, "code", "status_code") in FAILED:
        span.error = text_of(status, "message", "description") or "The span failed."
    describe(span, attributes, [(text_of(event, "name"), _attributes(event)) for event in objects(raw.get("events"))])
    span.about |= filled({"metadata": shared | own_metadata(attributes)})
    return span


def _is_bare_span(record: dict[str, Any]) -> bool:
    return isinstance(context := record.get("context"), dict) and context.keys() >= {"trace_id", "span_id"}


def _resources(record: dict[str, Any]) -> list[dict[str, Any]]:
    return objects(first(record, *ROOTS) or first(first(record, "trace", "result"), *ROOTS))


def _id(raw: dict[str, Any], *keys: str) -> str:
    """In hex, as tools show it. Protobuf's own JSON writes base64, and zeros stand for no id."""
    text = text_of(raw, *keys)[:200]
    if found := HEX.fullmatch(text):
        text = found[1].lower()
    else:
        with suppress(ValueError):
            text = base64.b64decode(text, "-_", validate=True).hex()
    return storable(text) if text.strip("0") else ""


def _attributes(holder: Any, key: str = "attributes") -> dict[str, Any]:
    pairs = first(holder, key)
    if isinstance(pairs, dict):
        return pairs
    return {pair["key"]: _value(pair.get("value")) for pair in objects(pairs) if isinstance(pair.get("key"), str)}


def _value(boxed: Any) -> Any:
    if not isinstance(boxed, dict):
        return boxed
    if "stringValue" in boxed:
        return boxed["stringValue"]
    for kind, value in boxed.items():
        if kind.startswith("array"):
            return [_value(item) for item in objects(first(value, "values"))]
        if kind.startswith("kvlist"):
            return _attributes(value, "values")
        if kind.startswith("int") and isinstance(value, str):
            with suppress(ValueError):
                return int(value)
        return value
    return None
