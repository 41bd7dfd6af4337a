"""Invite people, and see progress and agreement among them."""

import streamlit as st

from calibrant.annotation.team import plan_progress, team_progress
from calibrant.ui.context import current_project, page_link
from calibrant.ui.invites import invites_section
from calibrant.ui.team.members import members_section
from calibrant.ui.team.pairs import pairs_section
from calibrant.ui.team.plan import plan_section

st.title("Team")
project = current_project()
members, tasks, rows = team_progress(project), project.tasks.all(), project.rows.count()
progress = plan_progress(project, members)

if members:
    members_section(project, members, progress)
else:
    st.markdown("Nobody has labelled yet. Invite people below, or start yourself.")
    page_link("annotate", "Label rows")

agreement = st.container()

st.header("Plan", anchor=False)
plan_section(project, rows, progress.labellers)

st.header("Invites", anchor=False)
invites_section(project)

# Filled last: it reads every label, and the rest of the page need not wait for that.
if len(members) > 1 and tasks:
    with agreement:
        st.header("Agreement in pairs", anchor=False)
        pairs_section(project, tasks)
