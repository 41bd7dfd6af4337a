"""Data: upload files and map their columns; browse and search the rows; take imports back, and erase."""

import streamlit as st

from calibrant.ui.context import current_project, end_page
from calibrant.ui.data.browsing import rows_section
from calibrant.ui.data.removing import erase_section, history_section, removal_notices
from calibrant.ui.data.roles import roles_section
from calibrant.ui.data.uploading import imports_section, upload_section

st.title("Data")
project = current_project()
busy = imports_section(project)
removal_notices()

if not project.rows.count():
    upload_section(project, busy)
    if project.rows.count("logs"):
        with st.expander("Erase or redact logs"):
            erase_section(project)
    end_page()

rows, upload, columns, imports, erase = st.tabs(
    ["Rows", "Upload", "Columns", "Imports", "Erase"], key="tab", bind="query-params"
)
with upload:  # drawn even while hidden, so that a look at the rows does not lose the file
    upload_section(project, busy)
if rows.open:
    with rows:
        rows_section(project)
elif columns.open:
    with columns:
        roles_section(project)
elif imports.open:
    with imports:
        history_section(project)
elif erase.open:
    with erase:
        erase_section(project)
