"""Runs as they go, and as they ended."""

import time

import streamlit as st

from calibrant.export.views import write_run_results
from calibrant.judging.engine import Run
from calibrant.judging.run_list import resumable, run_jobs, runs_of, what_is_left
from calibrant.judging.wording import dollars, duration, ending, failure_causes, outcome
from calibrant.models import Judge
from calibrant.models.jobs import JobRecord
from calibrant.models.runs import RunOptions, RunRecord, RunReport
from calibrant.names import quote
from calibrant.store import Project
from calibrant.ui.context import page_link
from calibrant.ui.jobs import jobs_section
from calibrant.ui.judges.answers import show_results
from calibrant.ui.judges.changes import news_section
from calibrant.ui.judges.model_picker import judges_key_field
from calibrant.ui.text import md, refusals

FAILURES_SHOWN = 3


def launch(project: Project, options: RunOptions, resumes: RunRecord | None = None) -> None:
    run = Run(project, options, resumes=resumes, trial=options.rows is not None and resumes is None)
    # A trial is in no list of runs, so the session that started it keeps hold of it.
    st.session_state[f"trial:{project.place}"] = None if run.listed else run
    run.start(then=lambda report: write_run_results(project, options, report) if run.listed else None)


def _trial(project: Project) -> Run | None:
    return st.session_state.get(f"trial:{project.place}")


def live_runs_section(project: Project) -> set[str]:
    """Returns the ids of the judges that are running. Runs that have ended show with their judge."""

    def find() -> list[JobRecord]:
        trial = _trial(project)
        return [job for job in (*run_jobs(project), *([trial.job.record] if trial else ())) if job.under_way]

    live = jobs_section(project, find, remarks=lambda job: _remarks(RunReport.model_validate(job.report)))
    return {name for job in live for name in job.report["judges"]}


def ended_runs_section(project: Project, judge: Judge, busy: bool) -> None:
    trial = _trial(project)
    if trial and trial.report.state != "running" and any(part.version.id == judge.version.id for part in trial.judges):
        _show_trial(project, trial, judge)
    ended = runs_of(project, judge)
    if ended and not busy and (_ran(ended[0], judge) == judge.version.number or ended[0].report.unfinished):
        with st.container(border=True, gap="xsmall"):
            _last_run(project, ended.pop(0), judge)
    if ended:
        with st.expander("Earlier runs"):
            for record in ended:
                said = outcome(record.report.judges[judge.id])
                st.text(f"Version {_ran(record, judge)}. {_heading(record.report)}. {said}")


def _ran(record: RunRecord, judge: Judge) -> int:
    """The number of the judge's version in that run."""
    return record.report.judges[judge.id].version


def _show_trial(project: Project, trial: Run, judge: Judge) -> None:
    _outcomes(trial.report)
    if trial.report.judges[judge.id].needs_key:
        _ask_for_another_key(judge, "trial")
    in_use = {one.version.id for one in project.judges.all()}
    for part in (part for part in trial.judges if part.version.id in in_use):
        unsaved = None if trial.options.save_results else trial.report.results.get(part.judge.id, [])
        rows = (trial.options.rows or ()) if unsaved is None else [result.row for result in unsaved]
        show_results(project, part.version, rows, f"trial:{part.version.id}", unsaved)


def _last_run(project: Project, record: RunRecord, judge: Judge) -> None:
    report = record.report
    same = resumable(project, record) if report.unfinished else tuple(report.judges)
    if judge.id not in same:
        st.markdown(f"**Version {_ran(record, judge)}: {_heading(report)}**")
        st.text(outcome(report.judges[judge.id]))
        st.markdown(
            "The judge has changed since, so that run cannot be resumed. **Run** asks about every row that lacks an "
            f"answer from the judge as it is now. The answers of version {_ran(record, judge)} are kept apart."
        )
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{_heading(report)}**", width="stretch")
        if any(one.answered for one in report.judges.values()):
            page_link("agreement", "Compare with people", judge=judge.id)
    _outcomes(report)
    if judge.version.number > 1 and _ran(record, judge) == judge.version.number:
        news_section(project, judge.version)
    collected = any(one.route == "batch" for one in report.judges.values())  # it knows neither limit nor budget
    if report.unfinished and not collected:
        _offer_to_resume(project, record, judge, what_is_left(record).replace(judge_ids=same))


def _offer_to_resume(project: Project, record: RunRecord, judge: Judge, left: RunOptions) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if record.report.judges[judge.id].needs_key:
            _ask_for_another_key(judge, "resume")
        if left.max_cost is not None:
            key = f"resume:{project.place}:{record.name}:{record.report.seconds}"
            step = 1.0 if left.max_cost >= 1 else 0.01
            more = st.number_input(
                "Further budget, in US dollars",
                0.0,
                None,
                left.max_cost,
                step,
                _exactly(left.max_cost),
                key,
                width=260,
            )
            left = left.replace(max_cost=more)
        resume = st.button("Resume", type="primary", icon=":material/resume:")
    with refusals():
        if resume:
            launch(project, left, resumes=record)
            st.rerun()


def _exactly(amount: float) -> str:
    """A format with the decimals that this amount needs."""
    return f"%.{len(dollars(amount).partition('.')[2])}f"


def _ask_for_another_key(judge: Judge, place: str) -> None:
    with st.container(width=360):
        judges_key_field(judge, place)


def _heading(report: RunReport) -> str:
    started = time.strftime("%d %b, %H:%M", time.localtime(report.started_at))
    return f"{ending(report)} after {duration(report.seconds)}. Started {started}"


def _outcomes(report: RunReport) -> None:
    for name, judge in report.judges.items():
        st.text(f"{name}: {outcome(judge)}")
    if report.error:
        st.error(md(report.error), icon=":material/error:")
    _remarks(report)


def _remarks(report: RunReport) -> None:
    for name, judge in report.judges.items():
        who = f"{name}: " if len(report.judges) > 1 else ""
        if judge.halted:
            st.error(md(who + judge.halted), icon=":material/error:")
        if len(judge.causes) > (1 if judge.halted and not judge.answered else 0):  # the halt has named a sole cause
            st.warning("\n\n".join(md(who + line) for line in failure_causes(judge)), icon=":material/warning:")
        for note in judge.notes:
            st.caption(md(who + note))
        for row, cause in list(judge.failures.items())[:FAILURES_SHOWN]:
            st.caption(md(f"{who}Row {quote(row)} failed. {cause}"))
