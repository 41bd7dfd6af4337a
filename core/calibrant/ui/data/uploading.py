"""From a dropped file to stored rows and ratings."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.uploaded_file_manager import UploadedFile

from calibrant.errors import FileError
from calibrant.files import ENCODINGS, SUFFIXES, Decoding, Table, Upload, limits, read_table
from calibrant.files.workbook import list_sheets
from calibrant.importing import Imported, Request, expected_names, readiness
from calibrant.importing.job import import_job
from calibrant.importing.label_studio import with_predictions
from calibrant.importing.lines import without_footer
from calibrant.importing.path_columns import with_offered_paths, without_spare_paths
from calibrant.jobs import jobs_of
from calibrant.names import counted
from calibrant.notes.importing import holds_notes
from calibrant.projects.columns import columns_with_roles
from calibrant.store import Project
from calibrant.ui.context import page_link
from calibrant.ui.data import checking, mapping
from calibrant.ui.data.form import Form, forget, remembered
from calibrant.ui.data.grids import text_grid
from calibrant.ui.data.images import with_uploaded_images
from calibrant.ui.fragments import fragment
from calibrant.ui.jobs import await_job, awaited, jobs_section
from calibrant.ui.notes.importing import notes_form
from calibrant.ui.text import md, refusals

PREVIEW_ROWS = 200
FORMS = {
    mapping.ANNOTATED: mapping.annotated_form,
    mapping.FULL: mapping.full_form,
    mapping.RATINGS: mapping.ratings_form,
}
WELCOME = """
Each row is one thing to be judged: what a model was given, and what it gave back.

| question | answer | rating |
|---|---|---|
| What is the capital of Australia? | Sydney. | 1 |
| How many legs has a spider? | Eight. | 5 |

Name the columns as you like. Labels are optional: with them, the task is proposed for you.
Traces from OpenTelemetry, Langfuse and LangSmith, and exports of Label Studio, are recognised as they are.
You will see a preview, and any problems, before anything is saved.
"""
MORE = "Add more rows, labels or notes for the rows that are here, or a judge's answers, with an `original_id` column."


def imports_section(project: Project) -> bool:
    """Imports as they go, and as they ended. Returns whether one is under way."""
    busy = jobs_section(project, lambda: jobs_of(project, "import"))
    if imported := awaited(project, "import"):
        st.session_state["imports"] = st.session_state.get("imports", 0) + 1  # a new key empties the uploader
        _notice(project, imported)
    return bool(busy)


def _notice(project: Project, imported: Imported) -> None:
    st.session_state["tab"] = "Rows"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.success(md(" ".join(imported.summary().splitlines())), icon=":material/check_circle:")
        tasks = project.tasks.all()
        if not tasks:
            page_link("annotate", "Read them")
            page_link("tasks", "Define a task")
            return
        if not (project.about.annotation_prompt or all(task.guidelines for task in tasks)):
            page_link("tasks", "Write the guidelines")
        if project.judges.all() and project.annotators.all():
            page_link("agreement", "See the agreement")
        else:
            page_link(*(("judges", "Add a judge") if project.annotators.all() else ("annotate", "Label rows")))


@fragment
def upload_section(project: Project, busy: bool) -> None:
    file = st.file_uploader(
        "Upload a file",
        SUFFIXES,
        max_upload_size=limits.FILE_BYTES // limits.MB,
        label_visibility="collapsed",
        key=f"upload:{project.place}:{st.session_state.get('imports', 0)}",
    )
    if file is None:
        forget()
        st.markdown(MORE if project.layout.columns else WELCOME)
        return
    if busy:
        st.caption("The file is kept here until the import above has ended.")
        return
    with refusals():
        form = _read(project, file)
        table = form.table
        text_grid({name: cells[:PREVIEW_ROWS] for name, cells in table.columns.items()}, most_rows=3)
        of_notes = project.layout.columns and holds_notes(table, project.layout, project.tasks.all())
        if of_notes and st.toggle("This file holds notes on stored rows", True, key=f"{form.key}:notes"):
            notes_form(project, table, form.key)
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            path = mapping.choose_path(form)
            st.caption(f"{counted(len(table), 'row')}, {counted(len(table.columns), 'column')}", text_alignment="right")
            alert = st.container(width="content")
        _finish(form, FORMS[path](form), alert)


def _read(project: Project, file: UploadedFile) -> Form:
    upload, expect = Upload(file.name, file.getvalue()), expected_names(project)
    sheets = remembered("sheets", file.file_id, lambda: list_sheets(upload, expect))
    sheet = st.selectbox("Sheet", sheets, key=f"{file.file_id}:sheet", width=300) if len(sheets) > 1 else None
    picker = f"{file.file_id}:encoding"
    encoding = st.session_state.get(picker)
    key = f"{file.file_id}:{sheet}:{encoding}"

    def read() -> Table:
        table = without_footer(read_table(upload, sheet, expect, encoding))
        return with_offered_paths(table).with_paths([*expect, *columns_with_roles(project.layout)])

    try:
        with st.spinner("Reading the file…"):
            table = remembered("table", key, read)
    except FileError:
        if encoding or not (sheets or upload.data.isascii() or upload.name.lower().endswith(".parquet")):
            _encoding_field(None, picker)
        raise
    if table.decoding and (table.decoding.guessed or encoding):
        _encoding_field(table.decoding, picker)
        table = replace(table, notes=[note for note in table.notes if note != table.decoding.note()])
    return Form(project, *with_uploaded_images(table, key))


def _encoding_field(decoding: Decoding | None, key: str) -> None:
    """No detector tells all encodings apart, so a line is shown for the user to check."""
    field, line = st.columns([1, 2], vertical_alignment="bottom")
    field.selectbox(
        "Encoding",
        list(ENCODINGS),
        None,
        format_func=lambda name: f"{ENCODINGS[name]} ({name})",
        placeholder=f"Guessed: {decoding.encoding}" if decoding else "Guessed",
        key=key,
    )
    if decoding and decoding.sample:
        line.caption(f"If letters look wrong in line {decoding.line}, choose another encoding:")
        line.text(decoding.sample)


def _finish(form: Form, request: Request, alert: DeltaGenerator) -> None:
    """`alert` is a place near the top, since the list of problems may lie below the window's edge."""
    request = without_spare_paths(form.table, with_predictions(form.table, request), form.layout)
    findings = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        button = st.empty()
        request = replace(request, random_sample=checking.is_random_sample(form, request))
    with findings:
        plan = checking.checked_plan(form, request)
        outcome = plan.outcome
        asks = outcome.changed_ratings and not plan.problems
        ready = readiness.is_ready(plan, may_replace=bool(asks and checking.may_replace(plan)))
        if remarks := outcome.remarks():
            st.caption(md(" ".join(remarks)))
    if not ready:
        alert.badge("Needs your attention below", icon=":material/arrow_downward:", color="red")
    has_work = readiness.has_work(plan)
    label = "Import" if plan.problems else f"Import {outcome.additions()}" if has_work else "Nothing new to import"
    if button.button(label, type="primary", disabled=not (ready and has_work), key="import"):
        request = replace(plan.request, replace=bool(outcome.changed_ratings))
        await_job("import", import_job(form.project, form.table, request))
        st.rerun()
