"""A judge's answers and failures, and how steady it is."""

from collections.abc import Sequence

import streamlit as st

from calibrant.judging.results import row_results
from calibrant.judging.stability import stability, tallies
from calibrant.models import Judge, JudgeVersion
from calibrant.models.runs import RowResult
from calibrant.store import Depends, Project
from calibrant.tasks import Task
from calibrant.ui.context import cached, record_exposure
from calibrant.ui.labelling.reading import show_row
from calibrant.ui.text import md

PAGE = 5
LONG_ROW = 500
"""Characters past which a row scrolls in its card."""


def answers_section(project: Project, judge: Judge) -> None:
    version, calls = judge.version, project.calls
    if not (rated := calls.rated_rows(version, "dataset")):
        st.info("This version has no answers yet. Try it on five rows, under Run.")
        return
    lists = {"All": rated, "Failed": calls.rated_rows(version, "dataset", failed=True)}
    for check in cached(
        project, ("stability", version.id), lambda: stability(project, version), Depends("answers", "calls")
    ):
        st.markdown(md(check.sentence))
        name = "Changes with the order" if check.under == "order" else "Differs among repeats"
        lists[name] = sorted({*lists.get(name, ()), *check.unsteady})
    shown = st.segmented_control(
        "Rows to show",
        [name for name, keys in lists.items() if keys],
        format_func=lambda name: f"{name} ({len(lists[name]):,})",
        key=f"answers:{project.folder}:{version.id}",
    )
    if shown is None:
        st.caption("A label that you give after seeing a judge's answer is not blind, and is scored apart.")
        return
    keys, cards = lists[shown], st.container()
    page = st.pagination(-(-len(keys) // PAGE), key=f"answers:{version.id}:{shown}") if len(keys) > PAGE else 1
    with cards:
        show_results(project, version, list(row_results(project, version, rows=keys[(page - 1) * PAGE : page * PAGE])))


def show_results(project: Project, version: JudgeVersion, results: Sequence[RowResult]) -> None:
    keys = [result.row for result in results]
    tasks = [task for task in project.tasks.all() if task.id in version.answers_under]
    for task in tasks:
        record_exposure(project, task, keys, to_judge=True)
    asked = tallies(project, version, keys)
    for row, result in zip(project.rows.get(keys), results, strict=True):
        with st.container(border=True):
            left, right = st.columns([3, 2], gap="medium")
            with left:
                view = project.layout.view(row.cells)
                long = sum(len(shown.text) for shown in view.inputs + view.outputs) > LONG_ROW
                show_row(project, row, height=220 if long else None)
            with right, st.container(gap="xsmall"):
                st.caption(f"Row {md(row.original_id)}")
                for task in tasks:
                    _answer(task, result, [answer for answer, _ in asked[row.id].repeats(task)])
                _reason_or_failure(result)


def _answer(task: Task, result: RowResult, repeats: list) -> None:
    if task.id not in result.answers:
        return
    answer = md(task.show(task.encode(result.answers[task.id])))
    st.markdown(f"{md(task.name)}: {answer if task.kind.free_form else f'**{answer}**'}")
    if len(set(repeats)) > 1 and not task.kind.free_form:
        st.caption(f"Its repeats: {md(' · '.join(map(task.kind.show, repeats)))}")


def _reason_or_failure(result: RowResult) -> None:
    if result.reason:
        st.text(result.reason)
    if result.error:
        st.error(md(result.error), icon=":material/error:")
        if result.raw:
            st.caption("What the model wrote")
            st.code(result.raw, language=None, wrap_lines=True, height=120)
