"""What all figures share."""

import html
import textwrap
from typing import Any

import plotly.graph_objects as go

from calibrant import palette

CONFIG = {"displayModeBar": False, "responsive": True, "doubleClick": False}
RULE = palette.fade(palette.MUTED, 0.25)


def plain(text: object, width: int = 0, most: int = 2) -> str:
    """Users' text for a label, which plotly would read as HTML. With a `width`, it is wrapped to such lines."""
    lines = textwrap.wrap(str(text), width, max_lines=most, placeholder="…") if width else [str(text)]
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def new_figure(traces: list[Any], height: int, **layout: Any) -> go.Figure:
    margin = {"l": 8, "r": 8, "t": 8, "b": 8}
    return go.Figure(traces, {"height": height, "margin": margin, "showlegend": False, "dragmode": False} | layout)


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 12},
        "automargin": True,
        "fixedrange": True,
        "zeroline": False,
    } | options
