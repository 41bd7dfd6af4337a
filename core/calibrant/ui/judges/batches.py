"""A judge's batches that are out, and the choice to send one."""

import time
from collections.abc import Callable
from typing import Any

import streamlit as st

from calibrant.export.views import write_run_results
from calibrant.jobs import Job
from calibrant.judging.batches import upkeep
from calibrant.judging.estimates import Estimate
from calibrant.judging.routes import BY, WAITS
from calibrant.judging.wording import dollars, duration
from calibrant.llm.catalog import routes_of
from calibrant.models import Judge
from calibrant.models.batches import Batch
from calibrant.models.runs import RunOptions
from calibrant.names import counted
from calibrant.store import Project
from calibrant.ui.fragments import fragment_every
from calibrant.ui.text import md


def choose_route(
    project: Project, options: RunOptions, estimate: Callable[[RunOptions], Estimate], kept: dict[str, Any]
) -> RunOptions:
    """Offered where every judge of the run has a half-price route."""
    judges = [project.judges.get(name) for name in options.judge_ids or ()]
    offered = all(routes_of(judge.version.spec) for judge in judges if judge.version.spec.calls_model)
    is_out = any(upkeep.batches_of(project, judge) for judge in judges)
    if not offered or is_out or not options.save_results or not (now := estimate(options)).calls:
        return options
    later = estimate(options.replace(batch=True))
    if not (routes := sorted({choice.route for choice in later.choices} - {"plain"})):
        for choice in later.choices[:1]:
            st.caption(md(choice))
        return options
    full, cheap = "The full price.", "Half the price."
    if now.cost and later.cost is not None:
        full, cheap = f"About {dollars(now.cost)}.", f"About {dollars(later.cost)}"
        cheap += f", which saves {dollars(now.cost - later.cost)}." if later.cost < now.cost else "."
    name = " or ".join(BY[route] for route in routes).capitalize()
    captions = [md(f"{full} {WAITS['plain']}"), md(" ".join([cheap, *(WAITS[route] for route in routes)]))]
    shown = {False: "Now", True: name}.__getitem__
    chosen = st.radio("When", [False, True], format_func=shown, captions=captions, horizontal=True, **kept)
    return options.replace(batch=chosen)


def batches_section(project: Project, judge: Judge) -> None:
    if out := upkeep.batches_of(project, judge):
        _watch(project, judge, {batch.id for batch in out})


@fragment_every(2)
def _watch(project: Project, judge: Judge, expected: set[str]) -> None:
    out = upkeep.batches_of(project, judge)
    if {batch.id for batch in out} != expected:
        st.rerun()
    sent, stopping = [batch for batch in out if batch.stage != "planned"], all(batch.stop_asked for batch in out)
    done, size = sum(batch.done for batch in sent), sum(batch.size for batch in sent)
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.progress(min(done / max(size, 1), 1.0), _standing(sent, stopping))
            st.button("Check now", icon=":material/refresh:", on_click=_attend, args=(project,))
            st.button(
                "Stop", "stop:batches", icon=":material/stop:", on_click=_stop, args=(project, judge), disabled=stopping
            )
        later = " More requests follow after these." if sent and len(sent) < len(out) else ""
        st.caption(f"Answers are collected while the server runs. Stop keeps what is answered by then.{later}")
        for note in dict.fromkeys(batch.note for batch in out if batch.note):
            st.warning(md(note), icon=":material/hourglass:")


def _standing(sent: list[Batch], stopping: bool) -> str:
    if stopping:
        return "**Batch** · Cancelling, which the provider may take some minutes to do"
    if not sent:
        return "**Batch** · Not sent yet"
    done, size = sum(batch.done for batch in sent), sum(batch.size for batch in sent)
    ago = duration(time.time() - min(batch.sent_at for batch in sent))
    return f"**Batch** · {counted(size, 'request')} sent {ago} ago" + (f", {done:,} done" if done else "")


def _stop(project: Project, judge: Judge) -> None:
    upkeep.cancel(project, [judge.id])
    _attend(project)


def _attend(project: Project) -> None:
    def work(job: Job[None]) -> None:
        for run in upkeep.attend(project, job.stop):
            write_run_results(project, run.options, run.report)

    Job(project, "run", "Batches", work, listed=False).start().join(1)
