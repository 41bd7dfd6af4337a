"""Plotly figures of results. They set no background or text colour, so that they suit a light page and a dark one."""

from calibrant.charts.base import CONFIG, plain
from calibrant.charts.pictures import picture_figure
from calibrant.charts.scores import epsilon_figure, interval_figure, leaderboard_figure

__all__ = ["CONFIG", "epsilon_figure", "interval_figure", "leaderboard_figure", "picture_figure", "plain"]
