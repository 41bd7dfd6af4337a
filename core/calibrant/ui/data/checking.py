"""What stands in an import's way, and the choices that clear it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import polars as pl
import streamlit as st

from calibrant.errors import Problem
from calibrant.importing import ExternalJudge, ImportPlan, Repeats, Request, plan_import
from calibrant.importing.proposals import likely_meaning, possible_answers
from calibrant.names import counted, quote
from calibrant.store import Depends
from calibrant.ui.data.form import Form, remembered
from calibrant.ui.data.grids import grid
from calibrant.ui.downloads import download_table
from calibrant.ui.text import md

FEW = 6
MOST_TO_MAP = 24
NO_ANSWER = "(no answer)"


def checked_plan(form: Form, request: Request) -> ImportPlan:
    """The plan under the user's choices. Its request is the one to run."""
    plan = _plan(form, request, "as mapped")
    settled = replace(request, spellings=_map_unknown_labels(plan, form.key))
    if settled.spellings:
        plan = _plan(form, settled, "respelt")
    if (repeats := _settle_repeats(plan, form.key)) != "refuse":
        plan = _plan(form, replace(settled, repeats=repeats), "without repeats")
    if problems := plan.problems:
        st.error(f"{counted(len(problems), 'problem')} in the file. Nothing has been saved.", icon=":material/error:")
        _list(problems, "problems")
        if st.checkbox(f"Leave out the {counted(plan.bad_rows, 'bad row')}, and import the rest"):
            plan = _plan(form, replace(plan.request, skip_bad_rows=True), "without bad rows")
    return plan


def may_replace(plan: ImportPlan) -> bool:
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


def _plan(form: Form, request: Request, stage: str) -> ImportPlan:
    basis = (form.key, form.columns, request, form.project.settings.revision(Depends("labels", "answers")))
    with st.spinner("Checking the file…"):
        return remembered(stage, basis, lambda: plan_import(form.project, form.table, request))


def _map_unknown_labels(plan: ImportPlan, key: str) -> dict[str, dict[str, str]]:
    tasks = {label.task.name: label.task for label in plan.request.labels}
    unknown = [
        (tasks[name], value, count)
        for name, values in plan.findings.unknown_labels.items()
        for value, count in values.most_common(MOST_TO_MAP)
    ]
    if not unknown:
        return {}
    widen = " If one is right as it stands, add it to its task with Change." * any(not t.id for t, _, _ in unknown)
    st.markdown(f"**Values that do not fit their task.** Say what each one means.{widen}")
    spellings: dict[str, dict[str, str]] = defaultdict(dict)
    suggested = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for task, value, count in unknown:
            answers, name = possible_answers(task.kind), f"{key}:{task.name}:means:{value}"
            close = likely_meaning(value, answers)
            meaning = st.selectbox(
                md(f"{quote(value, 30)}{f' in {task.name}' * (len(tasks) > 1)} ({counted(count, 'row')})"),
                [*answers, NO_ANSWER],
                None,
                placeholder=f"Perhaps {close}" if close else "Choose" if answers else "Type a number",
                accept_new_options=not answers,
                width=190,
                key=name,
            )
            if meaning:
                spellings[task.name][value] = "" if meaning == NO_ANSWER else meaning
            elif close:
                suggested[name] = close
        if suggested:
            st.button(
                f"Accept {counted(len(suggested), 'suggestion')}", on_click=st.session_state.update, args=[suggested]
            )
    return dict(spellings)


def _settle_repeats(plan: ImportPlan, key: str) -> Repeats:
    ids, answers = plan.findings.repeated_ids, plan.findings.repeated_answers
    if not (ids or answers):
        return "refuse"
    ways: dict[str, Repeats] = {"Keep the first": "first"}
    title = f"**{counted(answers, 'answer contradicts', 'answers contradict')} an earlier one of the same rater.**"
    if ids:
        ways = {"Keep both: give the later one an id of its own": "rename", **ways}
        title = f"**{counted(ids, 'line repeats', 'lines repeat')} an earlier id, with other content.**"
    way = st.radio(title, list(ways), None, horizontal=True, key=f"{key}:repeats")
    return ways[way] if way else "refuse"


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
