"""The Home page's offer to take the whole project away."""

import streamlit as st

from calibrant.export.whole import export_archive
from calibrant.files.safe_names import plain_name
from calibrant.models.runs import ResultsFormat
from calibrant.store import Project

FORMATS: dict[ResultsFormat, str] = {"json": "JSON", "csv": "CSV", "parquet": "Parquet"}


@st.fragment
def export_section(project: Project) -> None:
    st.caption(
        "The whole project as plain files, without keys or tokens. Unzip it into a projects folder to open it there."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        data_format = st.segmented_control(
            "Tables as", list(FORMATS), default="json", required=True, format_func=FORMATS.__getitem__
        )
        st.download_button(
            "Export project",
            lambda: export_archive(project, data_format),
            file_name=f"{plain_name(project.name)}-export.zip",
            mime="application/zip",
            on_click="ignore",
            icon=":material/download:",
        )
