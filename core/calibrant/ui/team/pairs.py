"""How well each two people agree."""

import streamlit as st

from calibrant import charts
from calibrant.analysis.people import most_different_first, pairwise_agreement
from calibrant.metrics import metric_named
from calibrant.store import Depends, Project
from calibrant.tasks import Task
from calibrant.ui.context import cached, page_link
from calibrant.ui.text import md

MOST_DRAWN = 9


def pairs_section(project: Project, tasks: list[Task]) -> None:
    named = {task.name: task for task in tasks}
    task = named[st.selectbox("Task", named, width=260)] if len(tasks) > 1 else tasks[0]
    key, depends = ("pairs", task.model_dump_json()), Depends("labels", task=task.id)
    scored, count = cached(project, key, lambda: pairwise_agreement(project, task), depends)
    if not (pairs := most_different_first(scored)):
        st.caption("No two people have labelled the same row yet, so there is nothing to compare.")
        return
    metric = metric_named(pairs[0].score.metric)
    st.caption(
        f"{md(metric.title)} on blind labels, with its 95% interval. The pairs that most surely differ come first."
        + f" Of {count:,} pairs, these {len(pairs)} look furthest apart." * (count > len(scored))
    )
    drawn, listed = st.columns(2)
    entries = [(f"{pair.first} & {pair.second}", pair.score) for pair in pairs]
    figure = charts.interval_figure(entries[:MOST_DRAWN])
    drawn.plotly_chart(figure, config={"displayModeBar": False})
    listed.dataframe(
        [{"Pair": name, metric.title: score.text, "Rows": score.rows} for name, score in entries],
        column_config={"Rows": st.column_config.NumberColumn(format="localized")},
        hide_index=True,
    )
    page_link("review", "Settle their disagreements", task=task.name, queue="people")
