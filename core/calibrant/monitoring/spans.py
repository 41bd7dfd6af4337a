"""Taking in the spans of live traces. They come late, twice and in any order, and wait until their trace is quiet."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple
from urllib.parse import unquote

from calibrant.files import limits
from calibrant.files.traces import otlp
from calibrant.files.traces.spans import NotASpan, Span, parsed
from calibrant.models.logs import LiveTrace
from calibrant.monitoring.masking import masked
from calibrant.names import quote, storable, suggest
from calibrant.store import Project

QUIET = 2.0
"""Seconds without a new span after which a trace that has its root becomes a log."""
QUIET_WITHOUT_ROOT = 30.0
QUIET_WITHOUT_ROOT_AGAIN = 600.0
"""An agent that is still at work is not judged after each of its steps."""
MOST_SPANS = 10_000
LARGEST_TRACE = 50 * limits.MB
TRACE_TOO_LARGE = (
    f"A trace may have {MOST_SPANS:,} spans and {LARGEST_TRACE // limits.MB} MB. Start a new trace sooner."
)
REMOTE_PARENT = 0x200


class Arrival(NamedTuple):
    trace: str
    id: str
    data: str
    is_root: bool
    """Or as near to the root as its own service gets."""


@dataclass
class Delivery:
    """One request."""

    spans: list[Arrival] = field(default_factory=list)
    rejected: Counter[str] = field(default_factory=Counter)
    """How many spans, for each cause."""


def read_delivery(request: dict[str, Any]) -> Delivery:
    """Only what a row can use is kept of a span, with its secrets masked."""
    delivery = Delivery()
    for raw, shared in otlp.raw_spans(request):
        try:
            span = otlp.read_span(raw, shared)
            span.input, span.output = parsed(span.input), parsed(span.output)
            data = json.dumps(
                masked({each.name: getattr(span, each.name) for each in fields(Span)}), ensure_ascii=False
            )
        except NotASpan as fault:
            delivery.rejected[str(fault)] += 1
        except RecursionError:
            delivery.rejected[limits.TOO_DEEP] += 1
        else:
            is_root = not span.parent or (isinstance(flags := raw.get("flags"), int) and bool(flags & REMOTE_PARENT))
            delivery.spans.append(Arrival(span.trace, span.id, storable(data), is_root))
    return delivery


def named_judges(project: Project, header: str) -> tuple[list[str], list[str]]:
    """The judges' ids among names with commas between them, and a complaint for each other name.

    A name may be percent-encoded, since a header cannot hold every letter.
    """
    known = project.logs.versions_in_use()
    names = [header.strip()] if header.strip() in known else [name.strip() for name in header.split(",")[:100]]
    names = [name if name in known else unquote(name) for name in names]
    unknown = (name for name in names if name and name not in known)
    complaints = [f"There is no judge {quote(name)}. {suggest(name, known)}" for name in unknown]
    return [name for name in names if name in known], complaints


def store_spans(project: Project, arrivals: Sequence[Arrival], judges: Iterable[str]) -> int:
    """On return they are on disk. Returns how many were refused, since their trace is too large.

    A span that is already stored changes nothing, and neither does one whose log was erased or redacted.
    """
    ids, refused, new = {span.trace for span in arrivals}, 0, []
    changed: dict[str, LiveTrace] = {}
    with project.db.write():
        gone, known, held = project.tombstones.among(ids), project.traces.get(ids), project.traces.span_ids(ids)
        for span in arrivals:
            if span.trace in gone or (span.trace, span.id) in held:
                continue
            trace = known.setdefault(span.trace, LiveTrace(span.trace))
            # The root comes last and holds the output, so there is always room for it.
            is_full = trace.spans >= MOST_SPANS or trace.size + len(span.data) > LARGEST_TRACE
            if is_full and (trace.has_root or not span.is_root):
                refused += 1
                continue
            trace.spans, trace.size = trace.spans + 1, trace.size + len(span.data)
            trace.has_root |= span.is_root
            changed[trace.id] = trace
            held.add((span.trace, span.id))
            new.append((span.trace, span.id, span.data))
        for trace in changed.values():
            quiet = QUIET if trace.has_root else QUIET_WITHOUT_ROOT_AGAIN if trace.has_log else QUIET_WITHOUT_ROOT
            trace.due_at = time.time() + quiet
            trace.evals = json.dumps(sorted({*json.loads(trace.evals), *judges}))
        project.traces.add(changed.values(), new)
    return refused
