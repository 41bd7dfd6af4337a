"""A row's cells as HTML, for Annotate and for every page that lists rows. `browser/styles/cells.css` styles it.

Each turn's element has `data-cell` and `data-turn`: the column, and the turn's index in that cell's whole chat.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest

from markdown_it import MarkdownIt

from calibrant.models import Shown
from calibrant.models.content import NOT_FETCHED, Part, Tool, Turn
from calibrant.models.images import image_bytes, open_image
from calibrant.names import counted, storable
from calibrant.ui.labelling import json_tree
from calibrant.ui.labelling.tags import Html, joined, tag

FOLDED_ROLES = ("system", "developer", "tools")
LONGEST_CALL = 240
LONGEST_RESULT = 400
LONGEST_FORMATTED = 50_000
"""A longer text stays plain: Markdown takes about a millisecond for each hundred words."""
ADDRESS = re.compile(r"https?://[^\s\"<>]+", re.IGNORECASE)
IMAGE_ADDRESS = re.compile(r"[^?#]+\.(png|jpe?g|gif|webp|svg)([?#].*)?", re.IGNORECASE)

# With no HTML, images or links, the output holds only the parser's own tags, and fetches nothing.
_markdown = MarkdownIt("js-default", {"breaks": True}).disable(["image", "link", "autolink", "reference"])


@dataclass
class _Block:
    """Parts that belong together: some text, one call, or one result."""

    tool: Tool | None
    parts: list[Part]
    results: list["_Step"] = field(default_factory=list)


@dataclass
class _Step:
    turn: Turn
    cell: str
    index: int
    blocks: list[_Block]


def cells_html(cells: Sequence[Shown], formatted: bool = False, abreast: bool = False) -> Html:
    """`formatted` renders Markdown."""
    if abreast and len(cells) == 2 and all(shown.turns for shown in cells):
        return _two_chats(cells, formatted)
    return tag("div.cells" + ".abreast" * (abreast and len(cells) > 1), (_cell(shown, formatted) for shown in cells))


def is_plain(shown: Shown) -> bool:
    """Whether it is nothing but text."""
    return not shown.turns and all(part.form == "text" and not (part.label or _address(part)) for part in shown.parts)


def _cell(shown: Shown, formatted: bool) -> Html:
    body: Sequence[Html] = [_turn(step, formatted) for step in _steps(shown)]
    if not shown.turns:  # perhaps the last reply of a chat, which is a turn too
        column = None if shown.first_turn is None else shown.column
        body = [tag("div", _blocks(_grouped(shown.parts), formatted), data_cell=column, data_turn=shown.first_turn)]
    return tag("article.cell", _name(shown), body)


def _name(shown: Shown) -> Html:
    return tag("h2", tag("bdi", shown.name))


def _two_chats(chats: Sequence[Shown], formatted: bool) -> Html:
    """Turn beside turn. What both say alike is shown once, so that the eye goes to where they differ."""
    views = []
    for pair in zip_longest(*map(_steps, chats)):
        if all(pair) and _said(pair[0]) == _said(pair[1]):
            views.append(_turn(pair[0], formatted, "the same in both", ".shared"))
        else:
            views += [
                _turn(step, formatted, c.name) if step else tag("div") for step, c in zip(pair, chats, strict=True)
            ]
    return tag("div.cells.chats", map(_name, chats), views)


def _said(step: _Step) -> list[Turn]:
    return [step.turn, *(result.turn for block in step.blocks for result in block.results)]


def _grouped(parts: Sequence[Part]) -> list[_Block]:
    runs = (list(run) for _, run in groupby(parts, lambda part: id(part.tool)))  # two calls may be alike
    return [_Block(run[0].tool, run) for run in runs]


def _steps(shown: Shown) -> list[_Step]:
    """The turns, with each result moved under its call. None moves past anything that was said in between."""
    steps: list[_Step] = []
    waiting: list[_Block] = []
    for index, turn in enumerate(shown.turns, shown.first_turn or 0):
        step, moved = _Step(turn, shown.column, index, []), False
        for block in _grouped(turn.parts):
            if not step.blocks and (place := _call_of(block.tool, waiting)) is not None:
                waiting.pop(place).results.append(_Step(turn, shown.column, index, [block]))
                moved = True
            else:
                step.blocks.append(block)
        if step.blocks or not moved:
            steps.append(step)
            calls = [block for block in step.blocks if block.tool and not block.tool.is_result]
            waiting = (waiting if len(calls) == len(step.blocks) else []) + calls
    return steps


def _call_of(result: Tool | None, waiting: Sequence[_Block]) -> int | None:
    """By id; where either has none, the first of that name."""
    for place, call in enumerate(block.tool for block in waiting) if result and result.is_result else ():
        assert call and result
        if call.id == result.id if call.id and result.id else result.name in ("", call.name):
            return place
    return None


def _turn(step: _Step, formatted: bool, whose: str = "", style: str = "") -> Html:
    turn = step.turn
    folded = turn.role.lower() in FOLDED_ROLES
    size = counted(sum(len(part.text) for part in turn.parts), "character") if folded else ""
    title = tag("h3", _number(step), turn.role, _notes(whose, turn.note, size))
    body = _blocks(step.blocks, formatted)
    content = tag("details", tag("summary", title), body) if folded else [title, body]
    return tag(f"div.turn{style}", content, data_role=turn.role.lower(), data_cell=step.cell, data_turn=step.index)


def _number(step: _Step) -> Html:
    return tag("small.place", str(step.index + 1))


def _notes(*notes: str) -> Html:
    return joined(tag("small", f" · {note}") for note in notes if note)


def _blocks(blocks: Sequence[_Block], formatted: bool) -> Html:
    if not any(part.text.strip() or part.label for block in blocks for part in block.parts):
        return tag("div.blank", "empty")
    return joined(_block(block, formatted) for block in blocks)


def _block(block: _Block, formatted: bool) -> Html:
    if block.tool is None:
        return joined(_part(part, formatted) for part in block.parts)
    if block.tool.is_result:  # its call is not in sight
        return joined([_label(block.tool.name and f"result of {block.tool.name}", block.tool.note), _result(block)])
    results = (
        tag(
            "div.result",
            tag("h3", _number(step), "result", _notes(step.turn.note, step.blocks[0].tool.note)),  # type: ignore[union-attr]
            _result(step.blocks[0]),
            data_cell=step.cell,
            data_turn=step.index,
        )
        for step in block.results
    )
    given, *images = block.parts
    return tag("div.call", _call(block.tool, given.text), _label(block.tool.note), map(_image, images), results)


def _call(tool: Tool, given: str) -> Html:
    name, value = tag("b", tool.name or "tool"), json_tree.parsed(given)
    short = given if value is None else json_tree.line(value, LONGEST_CALL, assign="=")
    if len(short) <= LONGEST_CALL:
        return tag("div.code", name, f"({short})")
    whole = tag("pre", given) if value is None else json_tree.branches(value)
    summary = tag("summary", name, "(", tag("span.glimpse", short[: json_tree.LINE * 2]), "…)")
    return tag("details.code", summary, whole, open=len(given) < 10 * LONGEST_CALL)


def _result(block: _Block) -> Html:
    views = [
        _image(part) if part.form == "image" else _address(part) or _data(part.text, is_open=False)
        for part in block.parts
        if part.text or part.form == "image"
    ]
    return joined(views or tag("div.blank", "empty"))


def _data(text: str, is_open: bool) -> Html:
    if (value := json_tree.parsed(text)) is not None:
        return tag("div.code", json_tree.tree(value, is_open))
    if is_open or len(text) <= LONGEST_RESULT:
        return tag("pre", text)
    summary = tag("summary", tag("small", counted(len(text), "character")), tag("span.glimpse", f" {text[:200]}"))
    return tag("details.code", summary, tag("pre", text))


def _label(*texts: str) -> Html | None:
    return tag("div.label", " · ".join(filter(None, texts))) if any(texts) else None


def _part(part: Part, formatted: bool) -> Html:
    if part.form == "image":
        return _image(part)
    if part.form != "text":
        body = _data(part.text, is_open=True)
    elif link := _address(part):
        body = link
    elif formatted and len(part.text) <= LONGEST_FORMATTED:
        rendered = _markdown.render(storable(part.text))
        body = tag("div.formatted", Html(rendered), dir="auto")
    else:
        body = tag("div.text", part.text)
    return joined([_label(part.label), body])


def _address(part: Part) -> Html | None:
    """An image's address is a link, which only a click follows."""
    url = part.text.strip()
    if not (ADDRESS.fullmatch(url) and (part.label == NOT_FETCHED or IMAGE_ADDRESS.fullmatch(url))):
        return None
    return tag("div.text", tag("a", url, href=url, target="_blank", rel="noopener noreferrer"))


def _image(part: Part) -> Html:
    if not part.text:
        return Html("")
    try:
        open_image(image_bytes(part.text))
    except ValueError as error:
        return tag("div.blank", f"{part.label} cannot be shown: {error}.")
    return tag("img", src=part.text, alt=part.label, tabindex=0)  # always a data URL, so nothing is fetched
