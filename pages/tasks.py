"""Tasks: define the questions, and write the guidelines."""

import streamlit as st

from calibrant.annotation.task_edits import save_general_guidelines
from calibrant.ui.context import current_project, page_link
from calibrant.ui.tasks import editing
from calibrant.ui.tasks.kinds import describe
from calibrant.ui.text import md

st.title("Tasks")
project = current_project()
tasks = project.tasks.all()

if not tasks:
    st.markdown("A task is one question about a row. People and judges answer the same tasks, so they can be compared.")
    with st.container(border=True):
        editing.new_task_form(project)
    page_link("data", "Already have labels? Upload the file, and the task is proposed from them", tab="Upload")
    st.stop()

for task in tasks:
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"task-{task.id}"):
        with st.container(gap="xxsmall"):
            optional = "" if task.required else " :gray-badge[optional]"
            st.markdown(f"**{md(task.name)}** &nbsp; :blue-badge[{task.kind.title}]{optional}")
            st.text(describe(task.kind))
            opening = task.guidelines.strip().partition("\n")[0][:200]
            st.caption(md(opening + " …" * (opening != task.guidelines.strip())) or "No guidelines yet.")
        if st.button("Edit", icon=":material/edit:", key=f"edit-{task.id}"):
            editing.edit_dialog(project, task)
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

with st.form(f"general guidelines:{project.folder}", border=False):
    general = st.text_area(
        "General guidelines",
        project.about.annotation_prompt,
        placeholder="What holds for every task: who the users are, and what a good output does for them.",
        help="Each label records the version of the guidelines that it was given under.",
    )
    if st.form_submit_button("Save general guidelines"):
        save_general_guidelines(project, general)
        st.toast("Saved the general guidelines.")
