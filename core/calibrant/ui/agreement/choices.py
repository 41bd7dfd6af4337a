"""The row of choices at the top of the Agreement page. They are kept in its address, so that a link shows the same."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from calibrant.analysis.assessment import Assessment
from calibrant.analysis.evidence import Evidence
from calibrant.analysis.reference import Against
from calibrant.analysis.study import Study
from calibrant.files.safe_names import plain_name
from calibrant.report.comparing import score_project
from calibrant.report.tables import AGAINST
from calibrant.store import Depends, Project
from calibrant.store.changes import Stream
from calibrant.tasks import Task
from calibrant.ui.context import cached

T = TypeVar("T")

EPSILONS = {
    "0.2": "0.2, against experts",
    "0.15": "0.15, against skilled annotators",
    "0.1": "0.1, against crowd workers",
    "0.05": "0.05",
    "0": "0, no allowance",
}
AGAINST_HELP = (
    "**Every label** sets the judge against each single label, as annotators are set against each other. **Each "
    "annotator in turn** gives all annotators the same weight. **The majority** uses each row's settled answer, "
    "decisions from Review included, and leaves out ties."
)


@dataclass(frozen=True)
class Chosen:
    project: Project
    study: Study
    assessment: Assessment

    def kept(self, what: Hashable, compute: Callable[[], T], *streams: Stream) -> T:
        """A result about this choice, kept until the task's ratings change, or `streams`."""
        task, judge = self.study.task, (self.assessment.version.id, self.assessment.epsilon)
        key = self.study, judge, what  # by the study itself: a fragment may still hold an outdated one
        return cached(self.project, key, compute, _scores(task, *streams))


def pick(label: str, name: str, options: Sequence[str], **style: Any) -> Any:
    """A select box that starts from `?name=` in the address, and writes a change back to it."""
    key, asked = f"agreement:{name}", st.query_params.get(name)
    st.session_state[key] = asked if asked in options else options[0]
    return st.selectbox(
        label, options, key=key, on_change=lambda: st.query_params.update({name: st.session_state[key]}), **style
    )


def pick_method() -> tuple[Against, float]:
    against = pick("Compare with", "against", list(AGAINST), format_func=AGAINST.get, help=AGAINST_HELP, width=300)
    allowance = "How far the judge may trail an annotator and still pass, in return for being cheaper."
    epsilon = pick("The Alt-Test's ε", "epsilon", list(EPSILONS), format_func=EPSILONS.get, help=allowance, width=300)
    return against, float(epsilon)


def study_of(project: Project, task: Task, against: Against) -> Study:
    return cached(
        project,
        ("study", task.model_dump_json(), against),
        lambda: Study(Evidence(project, task, against)).hurried(),
        _scores(task),
    )


def _scores(task: Task, *streams: Stream) -> Depends:
    return Depends("labels", "answers", *streams, task=task.id)


def report_buttons(project: Project, against: Against, epsilon: float) -> None:
    def build(format: str) -> Callable[[], bytes]:
        return lambda: score_project(project, against=against, epsilon=epsilon).encode(format)

    st.caption("All tasks and judges. The HTML report opens offline.")
    for format, label, mime in (
        ("html", "HTML report", "text/html"),
        ("csv", "Scores as CSV", "text/csv"),
        ("json", "Scores as JSON", "application/json"),
    ):
        file_name = f"{plain_name(project.name)}-agreement.{format}"
        st.download_button(label, build(format), file_name, mime, on_click="ignore", width="stretch")
