"""Plotly figures of results. They set no background or text colour, so that they suit a light page and a dark one."""

import html
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from calibrant import palette
from calibrant.analysis.leaderboard import Leaderboard
from calibrant.analysis.pictures import Matrix, Picture, Spot
from calibrant.analysis.results import Score
from calibrant.metrics import metric_named
from calibrant.metrics.alt_test import PASS_MARK
from calibrant.names import counted

CONFIG = {"displayModeBar": False, "responsive": True, "doubleClick": False}
MOST_WRITTEN = 15
"""A matrix with more classes than this has no room for numbers in its cells."""
SLOTS_ACROSS = 3

_RULE = palette.fade(palette.MUTED, 0.25)
_MISTAKE_TO_AGREEMENT = [
    (0.0, palette.fade(palette.BAD, 0.75)),
    (0.499, palette.fade(palette.BAD, 0.05)),
    (0.5, palette.fade(palette.MUTED, 0.07)),
    (0.501, palette.fade(palette.PRIMARY, 0.05)),
    (1.0, palette.fade(palette.PRIMARY, 0.6)),
]


def plain(text: object, width: int = 0) -> str:
    """Users' text for a label, which plotly would read as HTML. With a `width`, it is wrapped to two such lines."""
    lines = textwrap.wrap(str(text), width, max_lines=2, placeholder="…") if width else [str(text)]
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def _figure(traces: list[Any], height: int, **layout: Any) -> go.Figure:
    margin = {"l": 8, "r": 8, "t": 8, "b": 8}
    return go.Figure(traces, {"height": height, "margin": margin, "showlegend": False, "dragmode": False} | layout)


def _axis(title: str = "", **options: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 6},
        "automargin": True,
        "fixedrange": True,
        "zeroline": False,
    } | options


def picture_figure(
    picture: Picture, shares: bool = False, who: str = "people", chosen: Spot | None = None
) -> go.Figure:
    """A clicked point's `customdata` holds the fields of its Spot."""
    if not picture.matrices:
        return _scatter(picture, who, chosen)
    across = min(len(picture.matrices), SLOTS_ACROSS)
    down = -(-len(picture.matrices) // across)
    traces: list[Any] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for panel, matrix in enumerate(picture.matrices):
        suffix = str(panel + 1) if panel else ""
        row, column = divmod(panel, across)
        across_page = [(column + 0.13) / across, (column + 1) / across] if matrix.slot else [0, 1]
        down_page = [1 - (row + 0.82) / down, 1 - (row + 0.13) / down] if matrix.slot else [0, 1]
        x_title = "Judge said" if panel + across >= len(picture.matrices) else ""
        y_title = f"{who.capitalize()} said" if column == 0 else ""
        layout[f"xaxis{suffix}"] = _class_axis(matrix, x_title, "recall", domain=across_page, anchor=f"y{suffix}")
        layout[f"yaxis{suffix}"] = _class_axis(matrix, y_title, "precision", domain=down_page, anchor=f"x{suffix}")
        layout[f"yaxis{suffix}"]["range"].reverse()
        layout[f"xaxis{suffix}"]["side"] = "bottom" if matrix.slot else "top"
        traces += [trace.update(xaxis=f"x{suffix}", yaxis=f"y{suffix}") for trace in _cells(picture, panel, who)]
        place = {"xref": f"x{suffix}", "yref": f"y{suffix}"}
        layout["annotations"] += [place | {"showarrow": False} | note for note in _numbers(matrix, shares)]
        if chosen and chosen.panel == panel:
            box = {
                "x0": chosen.answer - 0.5,
                "x1": chosen.answer + 0.5,
                "y0": chosen.truth - 0.5,
                "y1": chosen.truth + 0.5,
            }
            layout["shapes"].append(place | box | {"type": "rect", "line": {"color": palette.WARN, "width": 3}})
    size = len(picture.matrices[0].names)
    height = max(170 * down, 240) if picture.matrices[0].slot else int(np.clip(100 + 32 * size, 290, 640))
    return _figure(traces, height, hovermode="closest", hoverdistance=-1, **layout)


def _has_margins(matrix: Matrix) -> bool:
    return not matrix.slot and len(matrix.names) <= MOST_WRITTEN


def _class_axis(matrix: Matrix, title: str, margin: str, **options: Any) -> dict[str, Any]:
    ticks = [plain(name, 16) for name in matrix.names] + [f"<i>{margin}</i>"] * _has_margins(matrix)
    ends = [-0.5, len(matrix.names) - 0.5 + 0.8 * _has_margins(matrix)]
    places = [place - 0.1 * (place == len(matrix.names)) for place in range(len(ticks))]
    return _axis(
        title, tickvals=places, ticktext=ticks, range=ends, showgrid=False, showline=False, ticks="", **options
    )


def _row_shares(matrix: Matrix) -> np.ndarray:
    return matrix.counts / np.maximum(matrix.counts.sum(axis=1, keepdims=True), 1)


def _cells(picture: Picture, panel: int, who: str) -> list[Any]:
    """A heatmap takes no clicks, so an invisible scatter lies on top of it."""
    matrix = picture.matrices[panel]
    size = len(matrix.names)
    shade = _row_shares(matrix) * (2 * np.eye(size) - 1)
    cells = np.argwhere(matrix.counts >= (size > MOST_WRITTEN)).tolist()
    tips = [
        f"{plain(' '.join(picture.words(Spot(i, j, panel), who)))}<br>{counted(matrix.counts[i, j], 'label')}"
        for i, j in cells
    ]
    heatmap = go.Heatmap(
        z=shade, zmin=-1, zmax=1, colorscale=_MISTAKE_TO_AGREEMENT, showscale=False, xgap=3, ygap=3, hoverinfo="skip"
    )
    return [heatmap, _clickable([(i, j, panel) for i, j in cells], tips, {"size": 1, "color": "rgba(0,0,0,0)"})]


def _clickable(spots: Sequence[Sequence[float]], tips: list[str], marker: dict[str, Any]) -> go.Scatter:
    return go.Scatter(
        x=[spot[1] for spot in spots],
        y=[spot[0] for spot in spots],
        customdata=[list(spot) for spot in spots],
        mode="markers",
        marker=marker,
        unselected={"marker": {"opacity": 1}},
        hovertext=tips,
        hoverinfo="text",
    )


def _numbers(matrix: Matrix, shares: bool) -> list[dict[str, Any]]:
    size, percent = len(matrix.names), metric_named("accuracy").show
    if size > MOST_WRITTEN:
        return []
    texts = np.vectorize(percent)(_row_shares(matrix)) if shares else np.vectorize("{:,}".format)(matrix.counts)
    notes = [
        {
            "x": j,
            "y": i,
            "text": str(texts[i, j]),
            "font": {"size": 15 if size < 7 else 11},
            "opacity": 1 if n else 0.35,
        }
        for (i, j), n in np.ndenumerate(matrix.counts)
    ]
    if matrix.slot:
        return [*notes, {"x": 0.5, "y": -0.5, "yanchor": "bottom", "text": f"<b>{plain(matrix.slot, 40)}</b>"}]
    for i, agreed in enumerate(matrix.counts.diagonal()):
        for x, y, total in ((size - 0.1, i, matrix.counts[i].sum()), (i, size - 0.1, matrix.counts[:, i].sum())):
            notes.append({"x": x, "y": y, "text": f"<i>{percent(agreed / total) if total else '–'}</i>"})
    return notes


def _scatter(picture: Picture, who: str, chosen: Spot | None) -> go.Figure:
    """A point's area grows with the number of labels on it."""
    points = picture.points
    spots = [Spot(truth, answer) for truth, answer, _ in points.iter_rows()]
    counts = points["count"].to_numpy()
    tips = [
        f"{' '.join(picture.words(spot, who))}<br>{counted(n, 'label')}" for spot, n in zip(spots, counts, strict=True)
    ]
    marker = {
        "size": np.maximum(7, min(30, 8 * counts.max() ** 0.5) * np.sqrt(counts / counts.max())).tolist(),
        "color": [palette.WARN if spot == chosen else palette.fade(palette.PRIMARY, 0.55) for spot in spots],
        "line": {"width": 1, "color": palette.SKY},
    }
    values = np.concatenate([picture.truth, picture.answer])
    low, high = values.min(), values.max()
    ends = [low - 0.07 * (high - low), high + 0.07 * (high - low)]
    diagonal = {"type": "line", "x0": ends[0], "y0": ends[0], "x1": ends[1], "y1": ends[1], "layer": "below"}
    return _figure(
        [_clickable([(spot.truth, spot.answer, 0) for spot in spots], tips, marker)],
        310,
        xaxis=_axis("Judge said", range=ends, showgrid=True, gridcolor=_RULE),
        yaxis=_axis(f"{who.capitalize()} said", range=ends, showgrid=True, gridcolor=_RULE),
        shapes=[diagonal | {"line": {"color": palette.MUTED, "dash": "dot", "width": 1.5}}],
        hovermode="closest",
    )


def interval_figure(
    entries: Sequence[tuple[str, Score]],
    band: Score | None = None,
    band_name: str = "people",
    colours: Sequence[str] | None = None,
) -> go.Figure:
    """Scores as dots with their intervals, top to bottom, over a band for the level among people."""
    traces = [
        go.Scatter(
            x=[score.low, score.value, score.high],
            y=[place] * 3,
            mode="lines+markers",
            line={"color": colour, "width": 3},
            marker={"color": colour, "size": [0, 11, 0], "opacity": 1, "line": {"width": 0}},
            hovertext=f"{plain(name)}<br>{score.text}, {counted(score.rows, 'row')}",
            hoverinfo="text",
        )
        for place, (name, score) in enumerate(entries)
        for colour in [colours[place] if colours else palette.PRIMARY]
        if score.value is not None
    ]
    metric = metric_named(entries[0][1].metric)
    title = plain(metric.title) + ("" if metric.higher_is_better else " (nearer 0 is better)")
    names = [plain(name, 28) for name, _ in entries]
    figure = _figure(
        traces,
        90 + 34 * len(entries),
        xaxis=_axis(title, tickformat=".3~%" if metric.percent else "", showgrid=True, gridcolor=_RULE),
        yaxis=_axis(tickvals=list(range(len(names))), ticktext=names, range=[len(names) - 0.5, -1], showgrid=False),
    )
    if band and band.value is not None:
        figure.add_vrect(band.low, band.high, fillcolor=palette.fade(palette.PEOPLE, 0.25), line_width=0, layer="below")
        figure.add_vline(band.value, line={"color": palette.PEOPLE, "width": 2}, layer="below")
        figure.add_annotation(
            x=band.value, y=-0.75, text=f" {plain(band_name)} {band.parts[0]}", xanchor="left", showarrow=False
        )
    return figure


def leaderboard_figure(board: Leaderboard, who: str) -> go.Figure:
    """Judges that no other clearly beats are in full colour, and unranked ones in grey."""
    colours = [{1: palette.PRIMARY, None: palette.MUTED}.get(each.rank, palette.SKY) for each in board.standings]
    return interval_figure([(each.version.judge, each.score) for each in board.standings], board.people, who, colours)


def epsilon_figure(curve: Sequence[tuple[float, float, float]], epsilon: float) -> go.Figure:
    """The Alt-Test's winning rate over ε, for the judge and for the best constant answer."""
    epsilons, judge, constant = zip(*curve, strict=True)
    lines = [
        go.Scatter(x=epsilons, y=constant, name="Best constant answer", line={"color": palette.MUTED, "dash": "dot"}),
        go.Scatter(x=epsilons, y=judge, name="The judge", line={"color": palette.PRIMARY, "width": 3}),
    ]
    figure = _figure(
        lines,
        280,
        xaxis=_axis("ε, the allowance for being cheaper", showgrid=False),
        yaxis=_axis("Winning rate", tickformat=".0%", range=[-0.05, 1.05], dtick=0.25, gridcolor=_RULE),
        showlegend=True,
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "reversed"},
    )
    figure.add_hrect(PASS_MARK, 1.05, fillcolor=palette.fade(palette.GOOD, 0.1), line_width=0, layer="below")
    figure.add_annotation(x=0, y=0.95, xanchor="left", text="passes", showarrow=False)
    figure.add_vline(epsilon, line={"color": palette.WARN, "width": 2}, layer="below")
    return figure
