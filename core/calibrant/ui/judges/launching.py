"""The choices for a run, what it would cost, and the buttons that start it."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import streamlit as st

from calibrant.errors import ProviderError
from calibrant.judging.batches.upkeep import batches_of
from calibrant.judging.estimates import Estimate, estimate_run
from calibrant.judging.plan import as_it_would_run
from calibrant.judging.roster import judges_beside
from calibrant.judging.upkeep import trial_rows
from calibrant.judging.versions import changes
from calibrant.llm.keys import Credentials, KeyProblem
from calibrant.models import Judge
from calibrant.models.runs import ResultsFormat, RunOptions, Sample
from calibrant.names import counted
from calibrant.store import Depends, Project
from calibrant.ui.context import cached, page_link
from calibrant.ui.judges.batches import batches_section, choose_route
from calibrant.ui.judges.model_picker import judges_key_field
from calibrant.ui.judges.watching import launch
from calibrant.ui.text import md, refusals

ALL, SOME, SAMPLE = "All that lack an answer", "At most a number", "A stratified sample"


def run_section(project: Project, judge: Judge, busy: bool) -> None:
    with st.container():
        ask_for_a_missing_key(judge)
    choices = _choices(project, judge)
    with refusals():
        options = RunOptions(**choices)
        depends = Depends("labels", "answers", "calls")

        def estimated(options: RunOptions) -> Estimate:
            return Estimate() if busy else cached(project, options, lambda: _estimate(project, options), depends)

        options = choose_route(project, options, estimated, _kept(project, judge, "route"))
        estimate = estimated(options)
        if (coming := as_it_would_run(project, judge).version).id != judge.version.id:
            st.caption(f"The next run is of version {coming.number}, because {md(changes(judge.version, coming))}.")
        with st.container(horizontal=True, vertical_alignment="center"):
            start = st.button("Run", type="primary", icon=":material/play_arrow:", disabled=busy or not estimate.rows)
            trial = st.button("Try on five rows", disabled=busy)
            if busy:
                st.caption("This judge is running.")
            elif estimate.rows:
                st.markdown(md(estimate) if estimate.calls else f"{counted(estimate.rows, 'row')}, at no cost.")
            elif batches_of(project, judge):
                st.markdown("The chosen rows that lack an answer are in a batch.")
            else:
                st.markdown("Every chosen row has a current answer.")
                page_link("agreement", "See the agreement", judge=judge.id)
        if start or trial:
            launch(project, options if start else _trial(project, judge, options))
            st.rerun()
    if not busy:
        batches_section(project, judge)


def _estimate(project: Project, options: RunOptions) -> Estimate:
    return sum(estimate_run(project, options).values(), Estimate())


def _trial(project: Project, judge: Judge, options: RunOptions) -> RunOptions:
    rows = trial_rows(project, judge, options)
    return options.replace(judge_ids=(judge.id,), rows=rows, sample=None, limit=None, batch=False)


def ask_for_a_missing_key(judge: Judge) -> None:
    spec, connection = judge.version.spec, judge.connection
    try:
        if spec.calls_model:
            Credentials.find(spec.llm_client, spec.api_base, connection, {})
    except KeyProblem as error:
        note, field = st.columns([2, 1], vertical_alignment="bottom")
        note.warning(md(error), icon=":material/key:")
        with field:
            judges_key_field(judge, "run")
    except ProviderError as error:
        st.warning(md(error), icon=":material/key:")


def _kept(project: Project, judge: Judge, name: str) -> dict[str, Any]:
    """A budget or a limit must not vanish during a look at another tab."""
    return {"key": f"run:{project.place}:{judge.rater}:{name}", "persist_state": "page"}


def _choices(project: Project, judge: Judge) -> dict[str, Any]:
    kept = partial(_kept, project, judge)
    scope, repeats, budget = st.columns(3)
    rows = scope.selectbox("Rows", [ALL, SOME, SAMPLE], **kept("rows"))
    choices: dict[str, Any] = {
        "consistency": repeats.number_input(
            "Consistency", 1, 100, help="Ask about each row this many times, and take the majority.", **kept("repeats")
        ),
        "max_cost": budget.number_input(
            "Budget, in US dollars", 0.0, None, None, 1.0, "%g", placeholder="No limit", **kept("budget")
        ),
    }
    if rows == SOME:
        choices["limit"] = scope.number_input(
            "Number of rows", 1, None, 20, help="Labelled rows come first.", **kept("limit")
        )
    if rows == SAMPLE:
        choices["sample"] = Sample(
            share=scope.number_input("Share of the rows, in percent", 0.01, 100.0, 10.0, 5.0, "%g", **kept("share"))
            / 100,
            columns=tuple(
                repeats.multiselect(
                    "Within each value of", project.layout.columns, placeholder="No column", **kept("strata")
                )
            ),
            seed=budget.number_input("Seed", value=42, **kept("seed")),
        )
    with st.expander("More choices"):
        return choices | _more_choices(project, judge, kept)


def _more_choices(project: Project, judge: Judge, kept: Callable[[str], dict[str, Any]]) -> dict[str, Any]:
    others = [one.id for one in judges_beside(project, judge)]
    also, pace, name, files = st.columns(4)
    return {
        "judge_ids": (
            judge.id,
            *also.multiselect("Side by side with", others, placeholder="No other judge", **kept("others")),
        ),
        "concurrency": pace.number_input(
            "Most calls at once", 1, None, None, placeholder="Adapts, 8 to 64", **kept("pace")
        ),
        "run_id": name.text_input("Run id", placeholder="From the time").strip() or None,
        "results_format": files.selectbox("Format of the files in results/", get_args(ResultsFormat), **kept("format")),
        "skip_duplicates": not st.checkbox("Ask again where there is an answer. The new one supersedes it."),
        "save_results": not st.checkbox("Store nothing, and only show the answers here.", **kept("unsaved")),
    }
