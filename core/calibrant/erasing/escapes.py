"""Text as JSON, HTML or an address escapes it. A model's raw reply and a tool call's arguments hold it that way."""

import html
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote

Span = tuple[int, int]

DEEPEST = 4
"""JSON within JSON escapes its text once more at each level."""
_HEX = "[0-9a-fA-F]"
_ESCAPE = re.compile(
    rf"\\u[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}}|\\u{_HEX}{{4}}|\\[\"\\/bfnrt]"
    rf"|&(?:amp|lt|gt|quot|apos|#\d{{1,6}}|#x{_HEX}{{1,5}});"
    rf"|%[0-7]{_HEX}|%[c-fC-F]{_HEX}(?:%[89abAB]{_HEX}){{1,3}}"
)


def spans_in(text: str, find: Callable[[str], Iterable[Span]], depth: int = DEEPEST) -> Iterator[Span]:
    """What `find` finds in the text as it stands, and in it with its escapes read. Both as places in `text`."""
    yield from find(text)
    if not (depth and any(map(text.__contains__, "\\&%"))):
        return
    plain_at, text_at = [0], [0]  # the same places, after each escape

    def read(escape: re.Match[str]) -> str:
        meant = _meaning(escape[0])
        plain_at.append(plain_at[-1] + escape.start() - text_at[-1] + len(meant))
        text_at.append(escape.end())
        return meant

    def place(at: int) -> int:
        last = bisect_right(plain_at, at) - 1
        return text_at[last] + at - plain_at[last]

    if (plain := _ESCAPE.sub(read, text)) != text:
        yield from ((place(start), place(end)) for start, end in spans_in(plain, find, depth - 1))


def _meaning(escape: str) -> str:
    if escape[0] == "\\":
        return json.loads(f'"{escape}"')
    return html.unescape(escape) if escape[0] == "&" else unquote(escape)
