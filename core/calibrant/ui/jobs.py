"""The one widget for jobs. They live on the server's threads or in other processes, so closing the tab ends none."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from calibrant import jobs
from calibrant.embeddings import watched
from calibrant.jobs import Job
from calibrant.models.jobs import JobRecord
from calibrant.store import Project
from calibrant.ui.fragments import fragment_every
from calibrant.ui.text import md, refusals

PAID = ("run", "build", "check", "trial")
WATCHED = "jobs:watched"
"""The names of the jobs that this drawing of the page shows as under way."""


def jobs_section(
    project: Project,
    find: Callable[[], list[JobRecord]],
    *,
    remarks: Callable[[JobRecord], None] = lambda record: None,
    resume: Callable[[JobRecord], None] | None = None,
) -> list[JobRecord]:
    """Draws the jobs that `find` gives, and returns those under way. The page is drawn anew when one of them ends."""
    found = find()
    live = [record for record in found if record.under_way]
    st.session_state[WATCHED] = names = {record.name for record in live}
    if live:
        _watch(project, find, names, remarks)
    for record in found:
        if record.state in ("stopped", "interrupted") and not record.under_way:
            _unfinished(project, record, resume)
    return live


@fragment_every(0.5)
def _watch(
    project: Project, find: Callable[[], list[JobRecord]], expected: set[str], remarks: Callable[[JobRecord], None]
) -> None:
    live = [record for record in find() if record.under_way]
    if {record.name for record in live} != expected:
        st.rerun()
    for record in live:
        step = record.step
        if record.stop_asked:
            step = step._replace(doing="Stopping" + ", once the calls in flight are in" * (record.kind in PAID))
        elif record.orphaned:
            step = step._replace(doing="Waiting for a server to take it over")
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.progress(min(step.done / max(step.total, 1), 1.0), f"**{md(record.title)}** · {md(step)}")
                st.button(
                    "Stop",
                    f"stop:{record.name}",
                    icon=":material/stop:",
                    on_click=jobs.stop,
                    args=(project, record),
                    disabled=record.stop_asked,
                )
            if record.relay.turn:
                st.caption("The process that began this has gone, and a server has taken it over.")
            remarks(record)


def _unfinished(project: Project, record: JobRecord, resume: Callable[[JobRecord], None] | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(f"**{md(record.title)}**: {md(jobs.ending(record))}", icon=":material/pause_circle:")
        again = resume and record.order and st.button("Resume", f"resume:{record.name}", type="primary")
        st.button("Dismiss", f"dismiss:{record.name}", on_click=jobs.dismiss, args=(project, record))
    with refusals():
        if resume and again:
            resume(record)
            st.rerun()


@contextmanager
def embedding_progress() -> Iterator[None]:
    """A bar for as long as the block embeds texts, which scores of free text may do for minutes."""
    place = st.empty()
    with watched(lambda doing, done, total: place.progress(done / total, f"{doing}: {done:,} of {total:,}")):
        yield
    place.empty()


def await_job(key: str, job: Job[Any]) -> None:
    """Starts a job whose result this session is to be shown. A quick one ends before any progress is drawn."""
    st.session_state[f"job:{job.project.place}:{key}"] = job.start()
    job.join(0.3)


def awaited(project: Project, key: str) -> Any:
    """The result of that job, once, when it has ended well. Ask after `jobs_section`.

    While the widget shows the job, the result is held back, since the widget's redrawing of the page would wipe it out.
    """
    job = st.session_state.get(name := f"job:{project.place}:{key}")
    if job is None or job.record.name in st.session_state[WATCHED] or not job.join(5):
        return None
    del st.session_state[name]
    return job.result
