"""Data: upload files and map their columns; browse and search the rows."""

import streamlit as st

from calibrant.ui.context import current_project
from calibrant.ui.data.browsing import rows_section
from calibrant.ui.data.roles import roles_section
from calibrant.ui.data.uploading import imports_section, upload_section

st.title("Data")
project = current_project()
busy = imports_section(project)

if not project.rows.count():
    upload_section(project, busy)
    st.stop()

rows, upload, columns = st.tabs(["Rows", "Upload", "Columns"], key="tab", bind="query-params")
with upload:  # drawn even while hidden, so that a look at the rows does not lose the file
    upload_section(project, busy)
if rows.open:
    with rows:
        rows_section(project)
elif columns.open:
    with columns:
        roles_section(project)
