"""Has the browser load Plotly while someone reads, since a tab's first chart would wait a second or more for it."""

import json
from functools import cache
from pathlib import Path

import streamlit as st

PAUSE_MILLISECONDS = 1000
"""The page does not answer while the library starts, so whoever only passes through is spared."""


def load_charts_ahead() -> None:
    for address in _addresses():
        load = f"location.pathname === page && import({json.dumps(address)})"
        script = f"{{ const page = location.pathname; setTimeout(() => {load}, {PAUSE_MILLISECONDS}); }}"
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


@cache
def _addresses() -> list[str]:
    """Streamlit names its scripts by their contents."""
    served = Path(st.__file__).parent / "static"
    return [f"/{file.relative_to(served).as_posix()}" for file in served.glob("static/js/PlotlyChart.*.js")]
