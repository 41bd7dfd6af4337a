"""Puts a row to a model, and reads the reply.

Exported judges hold a copy of this file, so it works on plain data, and imports only what they hold too.
"""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from html import unescape
from typing import Any

from calibrant.models.content import Shape, Shown, show_row

OFF_FORM = "The reply is not in the form that was asked for."
RIVALS = "The reply holds more than one answer, or quotes one outside its reason."

Fields = Mapping[str, tuple[str, Callable[[Any], Any]]]
"""By a reply's key: the task's name, and a function that checks a value and gives the answer."""


def row_content(template: Sequence[str], cells: Mapping[str, Any], shape: Shape) -> tuple[str, list[dict[str, Any]]]:
    """A row's text, and the parts that carry its images.

    The template is text and column names in turn. An empty name stands for all the inputs and outputs.
    """
    pieces = list(template)
    images: dict[str, str] = {}
    for place in range(1, len(pieces), 2):
        asked, given = show_row(cells, [], [pieces[place]], shape[2]) if pieces[place] else show_row(cells, *shape)
        pieces[place] = "\n\n".join(map(_fenced, asked + given))
        images |= {p.label: p.text for cell in asked + given for p in cell.parts if p.form == "image" and p.text}
    parts: list[dict[str, Any]] = []
    for mark, url in images.items():
        parts += [{"type": "text", "text": mark}, {"type": "image_url", "image_url": {"url": url}}]
    return "".join(pieces).strip(), parts


def _fenced(cell: Shown) -> str:
    # Text that could close the usual fence gets one named after its own digest, which it cannot contain.
    risky = re.search(r"<\s*/\s*data", cell.text, re.IGNORECASE)
    tag = f"data-{sha256(cell.text.encode(errors='replace')).hexdigest()[:12]}" if risky else "data"
    return f"<{tag} name={json.dumps(cell.name, ensure_ascii=False)}>\n{cell.text}\n</{tag}>"


def conversation(
    system: str, examples: Sequence[tuple[str, str]], row: str, images: Sequence[dict[str, Any]]
) -> list[dict[str, Any]]:
    """`examples` are rows, each with its reply."""
    messages: list[dict[str, Any]] = [{"role": "system", "content": system}]
    for example, reply in examples:
        messages += [{"role": "user", "content": example}, {"role": "assistant", "content": reply}]
    return [*messages, {"role": "user", "content": [{"type": "text", "text": row}, *images] if images else row}]


def second_try(messages: list[dict[str, Any]], cause: str) -> list[dict[str, Any]]:
    """It adds no turn: a server that is short of context drops earlier turns, and the row would be one of them."""
    remark = f"A first reply could not be used. {cause} Reply briefly, and exactly in the form that was asked for."
    row = messages[-1]["content"]
    row = f"{row}\n\n{remark}" if isinstance(row, str) else [*row, {"type": "text", "text": remark}]
    return [*messages[:-1], {"role": "user", "content": row}]


def read_reply(text: str, row: str, fields: Fields, reason_key: str) -> tuple[dict[str, Any], str | None]:
    """The answers by key, and the reason, from JSON or XML. Raises ValueError with the cause.

    A row may hold what looks like an answer, and a model may quote it before, after or inside its own. Position
    does not tell the two apart, so a reply that can be read in two ways is refused. `row` is what was shown.
    """
    thought, closed, rest = (text := text.strip()).partition("</think>")
    # Some chat templates put the opening tag in the prompt, so that only the closing one is in the reply.
    if text.startswith("<think>") or (closed and closed not in row and not thought.startswith(("{", "<", "`"))):
        text = rest.strip()
    if not text:
        raise ValueError("The reply was empty.")
    names = [*fields, *(name for name, _ in fields.values())]
    passages = [p for p in _passages(text, [reason_key, *fields]) if matching_key(p[2], reason_key, *names)]
    answering = [passage for passage in passages if matching_key(passage[2], *names)]
    edges = [0, *(edge for passage in passages for edge in passage[:2]), len(text)]
    around = "\0".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    any_name = "|".join(map(re.escape, [reason_key, *names]))
    if not answering or re.search(rf"""["']({any_name})\\?["']\s*:|</?({any_name})\s*>""", around, re.IGNORECASE):
        raise ValueError(OFF_FORM)  # a broken answer, of which only a quotation inside it may be whole
    first, *others = [
        {key: check(values.get(matching_key(values, key, name))) for key, (name, check) in fields.items()}
        for _, _, values in answering
    ]
    reason = next(filter(None, (values.get(matching_key(values, reason_key)) for _, _, values in passages)), "")
    prose = re.sub(r"```\w*|</?[\w.-]+>", "", around)
    quoted = re.search(r"\w", prose) and all(_is_quoted(text, *p[:2], row, bool(reason)) for p in answering)
    if quoted or any(other != first for other in others) or _contradicts(prose, fields, first):
        raise ValueError(RIVALS)
    return first, str(reason).encode(errors="replace").decode().strip() or None  # JSON can spell half a character


def matching_key(keys: Collection[str], *names: str) -> str:
    """The key that is one of these names, if need be apart from letter case, spaces and underscores. Else empty."""
    loose = {" ".join(key.replace("_", " ").casefold().split()): key for key in keys}
    found = (name if name in keys else loose.get(name.replace("_", " ").casefold()) for name in names)
    return next(filter(None, found), "")


def _passages(text: str, keys: Sequence[str]) -> list[tuple[int, int, dict[str, Any]]]:
    """The start, end and values of each JSON object and each run of XML elements, but not of those inside them."""
    opening = re.compile(rf'\{{\s*"|<({"|".join(map(re.escape, keys))})\s*>', re.IGNORECASE)
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_rivals)
    found: list[tuple[int, int, dict[str, Any]]] = []
    end = run_end = 0
    while match := opening.search(text, end):
        start, end = match.span()
        if not match[1]:
            try:
                with suppress(json.JSONDecodeError):
                    values, end = decoder.raw_decode(text, start)
                    found.append((start, end, values))
            except RecursionError:
                raise ValueError(OFF_FORM) from None
        elif closing := re.compile(rf"</{re.escape(match[1])}\s*>", re.IGNORECASE).search(text, end):
            pairs, end = [(match[1], unescape(text[end : closing.start()].strip()))], closing.end()
            if found and found[-1][1] == run_end and not re.search(r"[^\W\d]", text[run_end:start]):
                start, _, earlier = found.pop()
                pairs = [*earlier.items(), *pairs]
            found.append((start, run_end := end, _without_rivals(pairs)))
        else:
            raise ValueError(OFF_FORM)
    return found


def _without_rivals(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Left alone, the last of two values for one key would win."""
    seen: dict[str, str] = {}
    if any(seen.setdefault(name.strip().casefold(), repr(value)) != repr(value) for name, value in pairs):
        raise ValueError(RIVALS)
    return dict(pairs)


def _is_quoted(text: str, start: int, end: int, row: str, has_reason: bool) -> bool:
    """Of a passage amid other words: it is in the row, or it is a bare value in the middle of a sentence."""
    said, shown = (re.sub(r"[\s\\]", "", part).casefold() for part in (text[start:end], row))
    before, after = text[:start].rpartition("\n")[2], text[end:].partition("\n")[0]
    return said in shown or (not has_reason and bool(re.search(r"[\w,][ `\"']*$", before) or re.search(r"\w", after)))


def _contradicts(prose: str, fields: Fields, answers: Mapping[str, Any]) -> bool:
    """Whether the text around an answer gives another in plain words, as in `Verdict: fail`."""
    for key, (name, check) in fields.items():
        label = rf"\b(?:{re.escape(key)}|{re.escape(name)})\**\s*(?:[:=]|is\b)[\s*\"']*"
        for said in filter(str.strip, re.findall(rf"{label}((?:[^\n\0*\"',;.{{}}]|\.\d)+)", prose, re.IGNORECASE)):
            for words in (said.strip(), said.split()[0]):
                with suppress(ValueError):
                    if check(words) != answers[key]:
                        return True
                    break
    return False
