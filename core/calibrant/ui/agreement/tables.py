"""Tables and charts on a page."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from calibrant import charts
from calibrant.analysis.results import Score
from calibrant.report import tables
from calibrant.report.markup import table_html

READABLE = "<style>.annotation-text { fill: currentColor !important; fill-opacity: 1 !important; }</style>"
"""Streamlit's chart theme writes in a grey that is too faint on a shaded cell."""


def show_table(table: tables.Table) -> None:
    st.html(table_html(table))


def show_chart(figure: go.Figure, key: str, **options: Any) -> None:
    st.html(READABLE)
    st.plotly_chart(figure, key=key, config=charts.CONFIG, **options)


def scores_table(scores: Sequence[Score], who: str = "people") -> None:
    show_table(tables.scores_table(scores, who))
