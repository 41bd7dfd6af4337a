"""Scores with their intervals, and the Alt-Test's curve."""

from collections.abc import Sequence

import plotly.graph_objects as go

from calibrant import palette
from calibrant.analysis.leaderboard import Leaderboard
from calibrant.analysis.results import Score
from calibrant.charts.base import RULE, axis, new_figure, plain
from calibrant.metrics import metric_named
from calibrant.metrics.alt_test import PASS_MARK
from calibrant.metrics.lead import GOAL_MARGIN
from calibrant.names import counted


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
    figure = new_figure(
        traces,
        90 + 34 * len(entries),
        xaxis=axis(title, tickformat=".3~%" if metric.percent else "", showgrid=True, gridcolor=RULE),
        yaxis=axis(tickvals=list(range(len(names))), ticktext=names, range=[len(names) - 0.5, -1], showgrid=False),
    )
    if metric.name == GOAL_MARGIN:
        figure.update_layout(margin_t=24)
        figure.add_vline(0, line={"color": palette.GOOD, "width": 2, "dash": "dot"}, layer="below")
        figure.add_annotation(x=0, y=1, yref="paper", yanchor="bottom", text="goals", showarrow=False)
    if band and band.value is not None:
        figure.add_vrect(band.low, band.high, fillcolor=palette.fade(palette.PEOPLE, 0.25), line_width=0, layer="below")
        figure.add_vline(band.value, line={"color": palette.PEOPLE, "width": 2}, layer="below")
        # Plotly stretches the axis to fit the text, so it goes on the side that has more room.
        ends = [end for score in (band, *(score for _, score in entries)) for end in (score.low, score.high)]
        known = [end for end in ends if end is not None]
        anchor = "right" if 2 * band.value > min(known) + max(known) else "left"
        text = f" {plain(band_name)} {band.parts[0]} "
        figure.add_annotation(x=band.value, y=-0.75, text=text, xanchor=anchor, showarrow=False)
    return figure


def leaderboard_figure(board: Leaderboard, who: str) -> go.Figure:
    """Judges that no other clearly beats are green, and unranked ones grey."""
    colours = [{1: palette.GOOD, None: palette.MUTED}.get(each.rank, palette.PRIMARY) for each in board.standings]
    return interval_figure([(each.version.judge, each.score) for each in board.standings], board.people, who, colours)


def epsilon_figure(curve: Sequence[tuple[float, float, float]], epsilon: float) -> go.Figure:
    """The Alt-Test's winning rate over ε, for the judge and for the best constant answer."""
    epsilons, judge, constant = zip(*curve, strict=True)
    lines = [
        go.Scatter(x=epsilons, y=constant, name="Best constant answer", line={"color": palette.MUTED, "dash": "dot"}),
        go.Scatter(x=epsilons, y=judge, name="The judge", line={"color": palette.PRIMARY, "width": 3}),
    ]
    figure = new_figure(
        lines,
        280,
        xaxis=axis("ε, the allowance for being cheaper", showgrid=False),
        yaxis=axis("Winning rate", tickformat=".0%", range=[-0.05, 1.05], dtick=0.25, gridcolor=RULE),
        showlegend=True,
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "reversed"},
    )
    figure.add_hrect(PASS_MARK, 1.05, fillcolor=palette.fade(palette.GOOD, 0.1), line_width=0, layer="below")
    figure.add_annotation(x=0, y=0.95, xanchor="left", text="passes", showarrow=False)
    figure.add_vline(epsilon, line={"color": palette.WARN, "width": 2}, layer="below")
    return figure
