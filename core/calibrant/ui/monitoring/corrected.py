"""Corrected rates, on the Agreement and Monitor pages."""

import streamlit as st

from calibrant.analysis.rates import Rate, all_notes, describe_rate, estimate
from calibrant.models import JudgeVersion
from calibrant.store import Depends, Project
from calibrant.tasks import Task
from calibrant.ui.context import cached
from calibrant.ui.text import md

METHOD = (
    "The judge's own rate carries its errors. Labels on a random sample show how often it errs each way, and the "
    "corrected rate is what people would be expected to say of all these rows, with its 95% interval."
)


def corrected_rate_section(project: Project, task: Task, version: JudgeVersion) -> None:
    if not task.kind.has_rates:
        st.caption(f"A {task.kind.title} task has no rates.")
        return
    rates = cached(
        project,
        ("corrected rates", task.id, version.id),
        lambda: estimate(project, task, version),
        Depends("labels", "answers", task=task.id),
    )
    show_rates(task, rates, "labelled")


def show_rates(task: Task, rates: list[Rate], rows: str) -> None:
    if sentences := [md(describe_rate(task, rate, rows)) for rate in rates if rate.raw is not None]:
        st.markdown("\n".join(f"- {sentence}" for sentence in sentences) if len(rates) > 1 else sentences[0])
    st.caption(md(all_notes(rates)) or "Corrected rates come with their 95% interval.", help=METHOD)
