"""A judge's answers and failures, and how steady it is."""

from collections.abc import Sequence

import streamlit as st

from calibrant.analysis.listing import judged_rows
from calibrant.judging.stability import stability
from calibrant.models import Judge, JudgeVersion
from calibrant.models.runs import RowResult
from calibrant.store import Depends, Project
from calibrant.tasks import Answer, Task
from calibrant.ui.context import cached, looker
from calibrant.ui.labelling.reading import paged, show_in_card
from calibrant.ui.text import md

LONG_ROW = 500
"""Characters past which a row scrolls in its card."""


def answers_section(project: Project, judge: Judge) -> None:
    version = judge.version
    if not (rated := project.calls.rated_rows(version, "dataset")):
        st.info("This version has no answers yet. Try it on five rows, under Run.")
        return
    lists = {"All": rated, "Failed": project.calls.rated_rows(version, "dataset", failed=True)}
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
        key=f"answers:{project.place}:{version.id}",
    )
    if shown is None:
        st.caption("A label that you give after seeing a judge's answer is not blind, and is scored apart.")
        return
    show_results(project, version, lists[shown], f"answers:{version.id}:{shown}")


def show_results(
    project: Project, version: JudgeVersion, rows: Sequence[int], key: str, unsaved: Sequence[RowResult] | None = None
) -> None:
    cards, shown = st.container(), paged(rows, key)
    with cards:
        for each in judged_rows(project, looker(project), version, shown, unsaved):
            left, right = st.container(border=True).columns([3, 2], gap="medium")
            with left:
                show_in_card(project, each.row, LONG_ROW)
            with right, st.container(gap="xsmall"):
                st.caption(f"Row {md(each.row.original_id)}")
                for task, answer, repeats in each.answers:
                    _answer(task, answer, repeats)
                _reason_or_failure(each.result)


def _answer(task: Task, answer: Answer, repeats: list) -> None:
    said = md(task.show(task.encode(answer)))
    st.markdown(f"{md(task.name)}: {said if task.kind.free_form else f'**{said}**'}")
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
