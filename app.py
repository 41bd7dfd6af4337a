"""The dashboard: its navigation and its access gate. Start it with `calibrant serve` or `streamlit run app.py`."""

import streamlit as st

from calibrant.server.application import lifespan, middleware, routes
from calibrant.ui.context import visitor
from calibrant.ui.frame import PAGES, page, project_picker, saying_why_it_waits, set_up_page, show_sidebar
from calibrant.ui.text import show_error
from calibrant.ui.tour import tour_guide


def main() -> None:
    set_up_page()
    who = visitor()
    if who.owner:
        chosen = st.navigation([page(name, default=name == "home") for name in PAGES], position="hidden")
        show_sidebar(with_name=chosen.url_path != "annotate")  # the labelling screen shows its own
        tour_guide(chosen.url_path)
    else:
        chosen = st.navigation([page("annotate")], position="hidden")
        if len(who.projects) > 1:
            with st.sidebar:
                project_picker(who.projects)
    with saying_why_it_waits():
        chosen.run()


# Given a callable, Streamlit ignores the pages/ folder, so that no deep link can go round the gate.
app = st.App(main, routes=routes(), middleware=middleware(), lifespan=lifespan, on_script_error=show_error)
