"""Building HTML. Every string is escaped, so nobody's text is ever read as markup."""

from collections.abc import Iterable
from html import escape

from calibrant.names import storable


class Html(str):
    """Made by `tag`, and so not escaped again."""


Child = str | None | Iterable["Child"]


def tag(name: str, *children: Child, **attributes: str | int | bool | None) -> Html:
    """`name` may carry classes, as in `div.turn`. An underscore in an attribute stands for a hyphen."""
    name, *classes = name.split(".")
    given = {"class": " ".join(classes) or None, **attributes}
    written = "".join(
        f' {key.replace("_", "-")}="{"" if value is True else _escaped(str(value))}"'
        for key, value in given.items()
        if value is not None and value is not False
    )
    return Html(f"<{name}{written}>" + ("" if name == "img" else f"{joined(children)}</{name}>"))


def joined(child: Child) -> Html:
    if isinstance(child, str):
        return child if isinstance(child, Html) else Html(_escaped(child))
    return Html("".join(map(joined, child or ())))


def _escaped(text: str) -> str:
    """Streamlit tidies the indentation of lines, so there are none. Half a character could not be sent."""
    return escape(storable(text)).replace("\n", "&#10;")
