"""Choosing a queue, and moving through it."""

import streamlit as st

from calibrant.annotation.review_queues import Disputes, QueueName, open_queues
from calibrant.models import Annotator, Judge
from calibrant.store import Project
from calibrant.tasks import Task, Text
from calibrant.ui.context import page_link, visitor
from calibrant.ui.labelling.names import name_form
from calibrant.ui.review.case import show_case

TITLES: dict[QueueName, str] = {
    "ties": "Ties",
    "people": "People disagree",
    "flagged": "Flagged",
    "sent": "Sent here",
    "judge": "Judge disagrees",
    "settled": "Settled",
}
WHEN_EMPTY: dict[QueueName, str] = {
    "ties": "No row lacks a majority. Rows on which people split evenly would wait here.",
    "people": "People agree on every unsettled row that more than one of them has labelled.",
    "flagged": "No flag is waiting. Annotators raise one with the F key.",
    "sent": "No row is waiting. The Agreement page can send rows here.",
    "judge": "There is no unsettled row on which the judge goes against half of the people or more.",
    "settled": "Nothing has been settled yet.",
}


@st.fragment
def queue_section(
    project: Project, reviewer: Annotator | None, task: Task, judge: Judge | None, disputes: Disputes
) -> None:
    """A fragment, so that a decision does not wait for the disputes to be found again."""
    visitor()
    queues = open_queues(project, task, disputes)
    name = _pick_queue(task, queues, judge is not None)
    rows = queues[name]
    if not rows:
        st.info(WHEN_EMPTY[name], icon=":material/done_all:")
        page_link("agreement", "See the scores", task=task.name)
        return
    if reviewer is None:
        st.markdown("Give your name to see these rows. Decisions are stored under it, with whose answers you had seen.")
        if name_form(project, "Start reviewing", "reviewer"):
            st.rerun()
        return
    key = f"review:{project.about.uid}:{task.id}:{name}"
    place = st.session_state[key] = min(st.session_state.get(key, 0), len(rows) - 1)

    def move(by: int) -> None:
        st.session_state[key] = (place + by) % len(rows)

    def position() -> None:
        st.caption(f"{place + 1:,} of {len(rows):,}", width="content")
        for label, by in (("Previous", -1), ("Next", 1)):
            st.button(label, on_click=move, args=(by,), disabled=len(rows) < 2, type="tertiary", key=f"{key}:{label}")

    show_case(project, reviewer, task, rows[place], judge if name == "judge" else None, position)


def _pick_queue(task: Task, queues: dict[QueueName, list[int]], has_judge: bool) -> QueueName:
    """Never opens the judge's queue unasked: a glance at it would end a row's blindness."""
    names = [name for name in TITLES if has_judge or name != "judge"]
    if isinstance(task.kind, Text):
        names = ["flagged", "sent", "settled"]
        st.caption("Texts nearly always differ, so none counts as a dispute. Agreement lists the least alike.")
    key = f"queue:{task.id}"
    if st.session_state.get(key) not in names:
        waiting = (name for name in names if queues[name] and name not in ("judge", "settled"))
        asked = st.query_params.pop("queue", None)
        st.session_state[key] = asked if asked in names else next(waiting, names[0])
    st.segmented_control(
        "Queue",
        names,
        format_func=lambda name: f"{TITLES[name]} :gray[{len(queues[name]):,}]",
        required=True,
        label_visibility="collapsed",
        key=key,
    )
    chosen: QueueName = st.session_state[key]
    return chosen
