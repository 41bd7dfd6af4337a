"""Pick or create a project, see where it stands, and get the one next step."""

from dataclasses import replace

import streamlit as st

from calibrant.errors import CalibrantError
from calibrant.projects.status import project_status
from calibrant.store import Depends
from calibrant.ui.charts_ahead import load_charts_ahead
from calibrant.ui.context import cached, current_project, deployment, end_page, project_name
from calibrant.ui.export import export_section
from calibrant.ui.projects import damaged, project_buttons, standing, welcome
from calibrant.ui.text import md
from calibrant.ui.tour import has_tour, tour_section

workspace = deployment().workspace
if not workspace.has(project_name() or ""):
    welcome(workspace)
    end_page()

try:
    project = current_project()
    status = cached(project, "status", lambda: project_status(project), Depends("labels", "answers", "notes"))
except CalibrantError as error:
    damaged(workspace, project_name() or "", error)
    end_page()
status = replace(status, logs=project.rows.count("logs"))  # logs arrive without renewing the cache

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title(md(project.name), anchor=False)
    project_buttons(workspace, project.name, status)
if project.about.notice:
    st.caption(md(project.about.notice))

tour_section(project)
standing(status, with_next_step=not has_tour(project))

if status.rows:
    st.subheader("Export", anchor=False)
    export_section(project)
    load_charts_ahead()
