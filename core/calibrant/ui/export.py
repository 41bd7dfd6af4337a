"""The Home page's offer to take the whole project away."""

import streamlit as st

from calibrant.export.whole import archive_job
from calibrant.files.safe_names import plain_name
from calibrant.jobs import jobs_of
from calibrant.models.runs import ResultsFormat
from calibrant.store import Project
from calibrant.ui.jobs import await_job, awaited, jobs_section
from calibrant.ui.text import md

FORMATS: dict[ResultsFormat, str] = {"json": "JSON", "csv": "CSV", "parquet": "Parquet"}


def export_section(project: Project) -> None:
    st.caption(
        "The whole project as plain files, without keys or tokens. Unzip it into a projects folder to open it there."
        + " `calibrant copy` puts it into a database." * (project.folder is None)
    )
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    busy = jobs_section(project, lambda: jobs_of(project, "export"))
    with controls:
        data_format = st.segmented_control(
            "Tables as", list(FORMATS), default="json", required=True, format_func=FORMATS.__getitem__
        )
        if st.button("Export project", disabled=bool(busy)):
            await_job("export", archive_job(project, data_format))
            st.rerun()
        # Offered until the next click on the page, so that the session does not keep a large file that grows stale.
        if archive := awaited(project, "export"):
            name = f"{plain_name(project.name)}-export.zip"
            st.download_button(
                md(f"Download {name}"),
                archive,
                file_name=name,
                mime="application/zip",
                on_click="ignore",
                type="primary",
                icon=":material/download:",
            )
