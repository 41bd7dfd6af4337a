"""Confusion matrices and scatter plots, whose cells and points can be clicked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from calibrant import palette
from calibrant.analysis.pictures import Matrix, Picture, Spot
from calibrant.charts.base import RULE, axis, new_figure, plain
from calibrant.metrics import metric_named
from calibrant.names import counted

MOST_WRITTEN = 15
"""A matrix with more classes than this has no room for numbers in its cells."""
MOST_DRAWN = 30
"""Nor has one with more than this for their names."""
MOST_TWO_LINES = 9
HEADING_WIDTH = 16
CHARACTERS_ACROSS = 54
SLOTS_ACROSS = 3
SLOT_WIDTH = 18
"""The characters that fit over one slot's matrix without reaching the next."""

_MISTAKE_TO_AGREEMENT = [
    (0.0, palette.fade(palette.BAD, 0.75)),
    (0.499, palette.fade(palette.BAD, 0.05)),
    (0.5, palette.fade(palette.MUTED, 0.07)),
    (0.501, palette.fade(palette.PRIMARY, 0.05)),
    (1.0, palette.fade(palette.PRIMARY, 0.6)),
]


def picture_figure(
    picture: Picture, shares: bool = False, who: str = "people", chosen: Spot | None = None
) -> go.Figure:
    """A clicked point's `customdata` holds the fields of its Spot."""
    if not picture.matrices:
        return _scatter(picture, who, chosen)
    if len(picture.matrices[0].names) > MOST_DRAWN:
        return _commonest(picture, who, chosen)
    across = min(len(picture.matrices), SLOTS_ACROSS)
    down = -(-len(picture.matrices) // across)
    traces: list[Any] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for panel, matrix in enumerate(picture.matrices):
        suffix = str(panel + 1) if panel else ""
        row, column = divmod(panel, across)
        across_page = [(column + 0.08) / across, (column + 1) / across] if matrix.slot else [0, 1]
        down_page = [1 - (row + 0.85) / down, 1 - (row + 0.22) / down] if matrix.slot else [0, 1]
        margins = _has_margins(picture)
        x_title = "Judge said" if panel + across >= len(picture.matrices) else ""
        y_title = f"{who.capitalize()} said" if column == 0 else ""
        layout[f"xaxis{suffix}"] = _class_axis(
            matrix, x_title, "recall" * margins, domain=across_page, anchor=f"y{suffix}"
        )
        layout[f"yaxis{suffix}"] = _class_axis(
            matrix, y_title, "precision" * margins, domain=down_page, anchor=f"x{suffix}"
        )
        layout[f"yaxis{suffix}"]["range"].reverse()
        layout[f"yaxis{suffix}"]["showticklabels"] = column == 0
        layout[f"xaxis{suffix}"]["side"] = "bottom" if matrix.slot else "top"
        layout[f"xaxis{suffix}"]["tickangle"] = -90 if _upright(matrix) else 0
        traces += [trace.update(xaxis=f"x{suffix}", yaxis=f"y{suffix}") for trace in _cells(picture, panel, who)]
        place = {"xref": f"x{suffix}", "yref": f"y{suffix}"}
        layout["annotations"] += [place | {"showarrow": False} | note for note in _numbers(matrix, shares, margins)]
        if chosen and chosen.panel == panel:
            box = {
                "x0": chosen.answer - 0.5,
                "x1": chosen.answer + 0.5,
                "y0": chosen.truth - 0.5,
                "y1": chosen.truth + 0.5,
            }
            layout["shapes"].append(place | box | {"type": "rect", "line": {"color": palette.WARN, "width": 3}})
    size = len(picture.matrices[0].names)
    height = max(190 * down, 240) if picture.matrices[0].slot else int(np.clip(100 + 32 * size, 290, 640))
    height += 90 * _upright(picture.matrices[0])
    return new_figure(traces, height, hovermode="closest", hoverdistance=-1, **layout)


def _commonest(picture: Picture, who: str, chosen: Spot | None) -> go.Figure:
    """The part of a large matrix that holds the classes with the most labels."""
    (whole,) = picture.matrices
    kept = np.sort(np.argsort(-whole.counts.sum(axis=1), kind="stable")[:MOST_DRAWN]).tolist()
    part = Matrix([whole.names[place] for place in kept], whole.counts[np.ix_(kept, kept)])
    marked = None
    if chosen and chosen.truth in kept and chosen.answer in kept:
        marked = Spot(kept.index(chosen.truth), kept.index(chosen.answer))
    figure = picture_figure(replace(picture, matrices=[part]), False, who, marked)
    clickable = figure.data[-1]
    clickable.customdata = [[kept[i], kept[j], panel] for i, j, panel in clickable.customdata]
    return figure.update_xaxes(title_text=f"Judge said (the {MOST_DRAWN} commonest of {len(whole.names):,} outcomes)")


def _has_margins(picture: Picture) -> bool:
    """Not where answers were moved to the nearest label: the shares would differ from the scores of the same name."""
    matrix = picture.matrices[0]
    return not matrix.slot and not picture.plot and len(matrix.names) <= MOST_WRITTEN


def _upright(matrix: Matrix) -> bool:
    """Whether the columns' headings would run into each other. Plotly would slant them, and they still would."""
    return min(max(map(len, matrix.names)), HEADING_WIDTH) * (len(matrix.names) + 1) > CHARACTERS_ACROSS


def _class_axis(matrix: Matrix, title: str, margin: str, **options: Any) -> dict[str, Any]:
    lines = 2 if len(matrix.names) <= MOST_TWO_LINES else 1
    ticks = [plain(name, HEADING_WIDTH, lines) for name in matrix.names] + [f"<i>{margin}</i>"] * bool(margin)
    ends = [-0.5, len(matrix.names) - 0.5 + 0.8 * bool(margin)]
    places = [place - 0.1 * (place == len(matrix.names)) for place in range(len(ticks))]
    return axis(title, tickvals=places, ticktext=ticks, range=ends, showgrid=False, showline=False, ticks="", **options)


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


def _numbers(matrix: Matrix, shares: bool, margins: bool) -> list[dict[str, Any]]:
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
        return [*notes, {"x": 0.5, "y": -0.5, "yanchor": "bottom", "text": f"<b>{plain(matrix.slot, SLOT_WIDTH)}</b>"}]
    for i, agreed in enumerate(matrix.counts.diagonal() if margins else ()):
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
    return new_figure(
        [_clickable([(spot.truth, spot.answer, 0) for spot in spots], tips, marker)],
        310,
        xaxis=axis("Judge said", range=ends, showgrid=True, gridcolor=RULE),
        yaxis=axis(f"{who.capitalize()} said", range=ends, showgrid=True, gridcolor=RULE),
        shapes=[diagonal | {"line": {"color": palette.MUTED, "dash": "dot", "width": 1.5}}],
        hovermode="closest",
    )
