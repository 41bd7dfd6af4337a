"""All variants of an experiment: the judge's figure above the corrected one."""

import plotly.graph_objects as go

from calibrant import palette
from calibrant.charts.base import RULE, axis, new_figure, plain
from calibrant.experiments.comparison import Experiment
from calibrant.experiments.wording import measure, shown
from calibrant.names import capitalized


def variants_figure(experiment: Experiment, outcome: str) -> go.Figure:
    results, traces = experiment.of(outcome), []
    for title, colour, shift, estimates in (
        ("The judge alone", palette.MUTED, -0.15, [result.level.raw for result in results]),
        ("Corrected by labels", palette.PRIMARY, 0.15, [result.level.corrected for result in results]),
    ):
        found = [(place, estimate) for place, estimate in enumerate(estimates) if estimate]
        whiskers = {
            "array": [each.interval[1] - each.value for _, each in found],
            "arrayminus": [each.value - each.interval[0] for _, each in found],
        }
        traces.append(
            go.Scatter(
                x=[each.value for _, each in found],
                y=[place + shift for place, _ in found],
                error_x=whiskers | {"thickness": 3, "width": 0, "color": colour},
                mode="markers",
                marker={"color": colour, "size": 11, "symbol": "circle" if shift > 0 else "diamond"},
                name=title,
                hovertext=["{}: {} ({})".format(title, *shown(experiment, each, signed=False)) for _, each in found],
                hoverinfo="text",
            )
        )
    names = [plain(result.variant, 24) + "<br>(baseline)" * (not result.difference) for result in results]
    end = {1: " (higher is better)", -1: " (lower is better)", 0: ""}[experiment.direction(outcome)]
    title, ticks = measure(experiment, outcome) + end, "" if experiment.task.kind.span else ".3~%"
    return new_figure(
        traces,
        110 + 50 * len(results),
        xaxis=axis(plain(capitalized(title)), tickformat=ticks, showgrid=True, gridcolor=RULE),
        yaxis=axis(tickvals=list(range(len(names))), ticktext=names, range=[len(names) - 0.5, -0.5], showgrid=False),
        showlegend=True,
        legend={"orientation": "h", "y": 1, "yanchor": "bottom", "itemclick": False, "itemdoubleclick": False},
    )
