"""Agreement against the share of rows that is left to the judge."""

import plotly.graph_objects as go

from calibrant import palette
from calibrant.analysis.triage import Triage
from calibrant.analysis.triage_words import percent
from calibrant.charts.base import RULE, axis, new_figure, plain
from calibrant.names import counted

FEWEST_DRAWN = 10
"""On fewer labelled rows the interval would fill the chart."""
FEW_POINTS = 30


def triage_figure(found: Triage, who: str = "people") -> go.Figure:
    own = found.sureness
    shares, scores = zip(*([point for point in own.curve if point[1].rows >= FEWEST_DRAWN] or own.curve), strict=True)
    lows, values, highs = ([getattr(score, part) for score in scores] for part in ("low", "value", "high"))
    few = len(shares) <= FEW_POINTS
    band = go.Scatter(
        x=shares + shares[::-1],
        y=highs + lows[::-1],
        mode="lines",
        fill="toself",
        fillcolor=palette.fade(palette.PRIMARY, 0.15),
        line={"width": 3 * (len(shares) == 1), "color": palette.fade(palette.PRIMARY, 0.3)},
        hoverinfo="skip",
    )
    hover = [
        f"The surest {share:.0%}: {score.text}, on {counted(score.rows, 'labelled row')}"
        for share, score in zip(shares, scores, strict=True)
    ]
    line = go.Scatter(
        x=shares,
        y=values,
        mode="lines+markers" if few else "lines",
        line={"color": palette.PRIMARY, "width": 3},
        hovertext=hover,
        hoverinfo="text",
    )
    lowest = min(*lows, found.target, own.people.value or 1)
    figure = new_figure(
        [band, line],
        340,
        xaxis=axis("Share of rows left to the judge, surest first", tickformat=".0%", range=[0, 1.02], showgrid=False),
        yaxis=axis("Agreement with a person", tickformat=".0%", range=[max(lowest - 0.03, 0), 1.01], gridcolor=RULE),
        hovermode="x",
    )
    figure.add_hline(found.target, line={"color": palette.GOOD, "width": 2, "dash": "dot"})
    # The target is named at the end where the curve is further from it.
    end = int(abs(values[-1] - found.target) > abs(values[0] - found.target))
    _label(figure, end, found.target, f"target {percent(found.target)}", above=found.target >= (own.people.value or 0))
    if (people := own.people.value) is not None:
        figure.add_hline(people, line={"color": palette.PEOPLE, "width": 2}, layer="below")
        _label(figure, 0, people, f"among {plain(who)} {people:.0%}", above=people > found.target)
    if found.trusted_share:
        figure.add_vrect(
            0, found.trusted_share, fillcolor=palette.fade(palette.GOOD, 0.08), line_width=0, layer="below"
        )
        figure.add_annotation(
            x=found.trusted_share, y=0.02, yref="paper", text="safe to leave ", xanchor="right", showarrow=False
        )
    return figure


def _label(figure: go.Figure, x: float, y: float, text: str, above: bool) -> None:
    figure.add_annotation(
        x=x,
        y=y,
        text=f" {text} ",
        xanchor="right" if x else "left",
        yanchor="bottom" if above else "top",
        showarrow=False,
    )
