"""What stands in an import's way, and the choices that clear it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import polars as pl
import streamlit as st

from calibrant.errors import Problem
from calibrant.exchange.importing import ExternalJudge, Plan, Request, plan_import
from calibrant.names import counted, nearest, quote
from calibrant.tasks import OutcomeKind
from calibrant.ui.data.form import Form, remembered
from calibrant.ui.data.grids import grid
from calibrant.ui.downloads import download_table
from calibrant.ui.text import md

FEW = 6
MOST_TO_MAP = 24
NO_ANSWER = "(no answer)"


def checked_plan(form: Form, request: Request) -> Plan:
    """The plan under the user's choices. Its request is the one to run."""
    plan = _plan(form, request, "as mapped")
    if spellings := _map_unknown_labels(plan, form.key):
        plan = _plan(form, replace(request, spellings=spellings), "respelt")
    if problems := plan.problems:
        st.error(f"{counted(len(problems), 'problem')} in the file. Nothing has been saved.", icon=":material/error:")
        _list(problems, "problems")
        if st.checkbox(f"Leave out the {counted(plan.bad_rows, 'bad row')}, and import the rest"):
            plan = _plan(form, replace(plan.request, skip_bad_rows=True), "without bad rows")
    return plan


def may_replace(plan: Plan) -> bool:
    changed = plan.outcome.changed_ratings
    with st.expander(f"{counted(changed, 'rating')} in this file would change what is stored", expanded=True):
        _list(plan.conflicts, "changes")
    return st.checkbox(f"Replace {counted(changed, 'stored rating')}; the history keeps each")


def is_random_sample(form: Form, request: Request) -> bool:
    hint = (
        "Tick this only if nobody picked these rows for being hard or interesting. "
        "Corrected rates use randomly drawn labels alone."
    )
    by_people = any(not isinstance(label.rater, ExternalJudge) for label in request.labels)
    return by_people and st.checkbox("The labelled rows were drawn at random", help=hint, key=f"{form.key}:random")


def _plan(form: Form, request: Request, stage: str) -> Plan:
    basis = (form.key, form.columns, request, form.project.settings.revision())
    with st.spinner("Checking the file…"):
        return remembered(stage, basis, lambda: plan_import(form.project, form.table, request))


def _map_unknown_labels(plan: Plan, key: str) -> dict[str, dict[str, str]]:
    spellings: dict[str, dict[str, str]] = {}
    for name, kind in {label.task.name: label.task.kind for label in plan.request.labels}.items():
        if not (isinstance(kind, OutcomeKind) and (unknown := plan.findings.unknown_labels.get(name))):
            continue
        st.markdown(f"**Labels that are not outcomes of {md(quote(name))}.** Say what each one means.")
        if chosen := _meanings(unknown, kind.names, f"{key}:{name}"):
            spellings[name] = chosen
    return spellings


def _meanings(unknown: Counter[str], outcomes: list[str], key: str) -> dict[str, str]:
    chosen = {}
    with st.container(horizontal=True):
        for label, count in unknown.most_common(MOST_TO_MAP):
            close = nearest(label, outcomes)
            meaning = st.selectbox(
                md(f"{quote(label, 30)} ({counted(count, 'row')})"),
                [*outcomes, NO_ANSWER],
                None,
                placeholder=f"Perhaps {close}" if close else "Choose",
                width=230,
                key=f"{key}:means:{label}",
            )
            if meaning:
                chosen[label] = "" if meaning == NO_ANSWER else meaning
    return chosen


def _list(problems: Sequence[Problem], name: str) -> None:
    frame = pl.DataFrame(
        [(problem.line, problem.column or "", problem.value or "", problem.cause) for problem in problems],
        schema={"Line": pl.Int64, "Column": pl.String, "Value": pl.String, "Cause": pl.String},
        orient="row",
    )
    if len(problems) <= FEW:  # a table wraps its lines, which a grid cannot
        st.table({title: list(map(md, frame[title])) for title in frame.columns}, hide_index=True)
        return
    grid(frame, FEW, {"Line": 60, "Column": 120, "Value": 130, "Cause": 900})
    download_table(frame, name)
