"""Tasks: define the questions, and write the guidelines."""

import streamlit as st

from calibrant.analysis.goals import goals_in_words
from calibrant.ui.context import current_project, end_page, page_link
from calibrant.ui.tasks import editing
from calibrant.ui.tasks.general import general_guidelines
from calibrant.ui.text import md

st.title("Tasks")
project = current_project()
tasks = project.tasks.all()

if not tasks:
    st.markdown("A task is one question about a row. People and judges answer the same tasks, so they can be compared.")
    with st.container(border=True):
        editing.new_task_form(project)
    page_link("data", "Already have labels? Upload the file, and the task is proposed from them", tab="Upload")
    end_page()

for task in tasks:
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"task-{task.id}"):
        with st.container(gap="xxsmall"):
            optional = "" if task.required else " :gray-badge[optional]"
            st.markdown(f"**{md(task.name)}** &nbsp; :blue-badge[{task.kind.title}]{optional}")
            st.text(task.kind.summary())
            if goals := goals_in_words(task):
                st.text(" · ".join(goals))
            opening = task.guidelines.strip().partition("\n")[0][:200]
            st.caption(md(opening + " …" * (opening != task.guidelines.strip())) or "No guidelines yet.")
        if st.button("Edit", icon=":material/edit:", key=f"edit-{task.id}"):
            editing.edit_dialog(project, task)
        if st.button("Goals", icon=":material/flag:", key=f"goals-{task.id}"):
            editing.goals_dialog(project, task)
        if st.button("Delete", icon=":material/delete:", type="tertiary", key=f"delete-{task.id}"):
            editing.delete_dialog(project, task)

with st.container(horizontal=True, vertical_alignment="center"):
    if st.button("Add a task", icon=":material/add:", type="primary"):
        editing.add_dialog(project)
    if project.rows.count():
        page_link("annotate", "Label rows")
        page_link("judges", "Add a judge")
    else:
        page_link("data", "Upload rows")

general_guidelines(project)
