"""The project's judges at a glance, and the choice of one."""

from collections.abc import Sequence

import polars as pl
import streamlit as st

from calibrant.judging.consent import consent_needed
from calibrant.judging.members import cannot_run, moved_on
from calibrant.judging.prices import cost_per_row
from calibrant.judging.results import Usage, usage
from calibrant.judging.roster import allow_endpoint
from calibrant.judging.serving import model_notices
from calibrant.judging.wording import dollars
from calibrant.models import Judge
from calibrant.names import counted
from calibrant.store import Project
from calibrant.store.tallies import JudgeCount
from calibrant.ui.text import md


def choose_judge(judges: Sequence[Judge]) -> Judge:
    """The choice is kept in the page's address."""
    by_id = {judge.id: judge for judge in judges}
    named = st.query_params.get("judge")
    index = list(by_id).index(named) if named in by_id else 0
    chosen = st.selectbox("Judge", list(by_id), index, label_visibility="collapsed", width=360)
    if chosen != named and (named is not None or chosen != judges[0].id):
        st.query_params["judge"] = chosen
        st.rerun()
    return by_id[chosen]


def _figures(project: Project, judge: Judge) -> tuple[JudgeCount, Usage]:
    """The rows that it answered and failed on, and what that took."""
    return project.tallies.rows_of_judge(judge.version), usage(project, judge.version)


def judge_summary(project: Project, judge: Judge, running: bool) -> None:
    """While it runs, the counts are left to the progress bar, which keeps them current."""
    parts = [judge.version.spec.maker, f"version {judge.version.number}"]
    if not running:
        rows, used = _figures(project, judge)
        parts += [
            f"{rows.answered:,} of {counted(project.rows.count(), 'row')} answered",
            f"{rows.failed:,} failed" if rows.failed else "",
            "" if used.cost is None else f"{dollars(used.cost)} spent",
        ]
    st.caption(md(" · ".join(filter(None, parts))))
    for notice in model_notices(project, judge.version):
        st.warning(md(notice), icon=":material/published_with_changes:")
    if judge.version.spec.members:
        if cause := cannot_run(project, judge.version.spec):
            st.warning(md(cause), icon=":material/link_off:")
        for remark in moved_on(project, judge.version):
            st.caption(md(remark))


def all_judges_section(project: Project, judges: Sequence[Judge]) -> None:
    def line(judge: Judge) -> dict[str, object]:
        rows, used = _figures(project, judge)
        cost = cost_per_row(project, judge.version)
        return {
            "Judge": judge.id,
            "Made of": judge.version.spec.maker,
            "Version": judge.version.number,
            "Answered": rows.answered,
            "Failed": rows.failed,
            "Spent here": "" if used.cost is None else dollars(used.cost),
            "Cost per 1,000 rows": "unknown" if cost is None else dollars(cost * 1000),
            "Seconds a row": "unknown" if used.seconds_per_row is None else f"{used.seconds_per_row:.2f}",
        }

    counts = dict.fromkeys(["Answered", "Failed"], st.column_config.NumberColumn(format="localized"))
    st.dataframe(pl.DataFrame(list(map(line, judges))), hide_index=True, column_config=counts)


def has_consent(project: Project, judge: Judge) -> bool:
    if warning := consent_needed(judge):
        st.warning(f"{md(warning)} Allow that only if you trust this address.", icon=":material/shield:")
        st.button("Allow it", on_click=allow_endpoint, args=(project, judge))
    return warning is None
