"""Adding, editing and deleting one task."""

from collections.abc import Callable

import streamlit as st

from calibrant.analysis.goals import goals_in_words
from calibrant.names import listed, quote
from calibrant.projects.task_edits import (
    PARTS,
    Usage,
    asks_judges_again,
    delete_task,
    guideline_versions,
    merge_edit,
    orphans,
    save_edit,
    save_task,
    usage,
)
from calibrant.store import Project
from calibrant.tasks import Task
from calibrant.ui.fragments import dialog
from calibrant.ui.kinds import pick_view, view_of
from calibrant.ui.tasks.goals import goal_fields
from calibrant.ui.text import md, refusals

GUIDELINES_HINT = "What to look for, and how to decide the hard cases. Annotators see this, and judges start from it."
REQUIRED_HINT = "Annotators cannot submit a row without answering a required task."


def new_task_form(project: Project, in_dialog: bool = False) -> None:
    key = _key(project, "new")
    left, right = st.columns(2, gap="medium")
    with left:
        name = st.text_input("Name", placeholder="helpfulness", key=f"{key}:name")
        view = pick_view(key)
        kind = view.new_fields(key, None)
    with right:
        guidelines = st.text_area("Guidelines", placeholder=GUIDELINES_HINT, height=220, key=f"{key}:guidelines")
        optional = view.kind.free_form
        required = st.checkbox("Required", not optional, help=REQUIRED_HINT, key=f"{key}:required:{optional}")
    if _confirmed("Add task", "Cancel" if in_dialog else None):
        with refusals():
            save_task(project, Task(name=name, kind=kind(), guidelines=guidelines, required=required))
            _close()


# A stray click beside these dialogs must not throw away guidelines that took a while to write.
@dialog("Add a task", width="large", dismissible=False)
def add_dialog(project: Project) -> None:
    new_task_form(project, in_dialog=True)


@dialog("Edit the task", width="large", dismissible=False)
def edit_dialog(project: Project, task: Task) -> None:
    key = _key(project, str(task.id))
    left, right = st.columns(2, gap="medium")
    with left:
        name = st.text_input("Name", task.name, key=f"{key}:name")
        kind = view_of(task.kind).stored_fields(key, task.kind)
    with right:
        guidelines = st.text_area("Guidelines", task.guidelines, placeholder=GUIDELINES_HINT, height=200, key=key)
        required = st.checkbox("Required", task.required, help=REQUIRED_HINT, key=f"{key}:required")
        _earlier_guidelines(project, task)

    def edited() -> Task:
        return Task(id=task.id, name=name, kind=kind(), guidelines=guidelines, required=required, goals=task.goals)

    _save_or_cancel(project, task, edited, key)


@dialog("Goals", width="medium", dismissible=False)
def goals_dialog(project: Project, task: Task) -> None:
    key = _key(project, f"goals:{task.id}")
    goals = goal_fields(key, task)
    _save_or_cancel(project, task, lambda: task.model_copy(update={"goals": goals()}), key)


def _save_or_cancel(project: Project, opened: Task, edited: Callable[[], Task], key: str) -> None:
    """A dialog keeps the task as it was when opened, while another tab may have changed it since."""
    moves, insist, ready = None, [], False
    with refusals():
        merged, clashes = merge_edit(project, opened, edited())
        insist = [part for part in clashes if _insists(merged, part, key)]
        if lost := opened.goals.outcomes - edited().outcome_names.keys():
            st.warning(md(f"The goals for {listed((quote(opened.outcome_names[each]) for each in lost), 5)} go too."))
        moves = _ask_about_orphans(project, opened, merged, key)
        ready = moves is not None and insist == clashes
    if _confirmed("Save", "Cancel", disabled=not ready):
        with refusals():
            save_edit(project, opened, edited(), moves, insist)
            _close()


def _insists(stored: Task, part: str, key: str) -> bool:
    now = {"kind": stored.kind.summary(), "goals": "\n".join(goals_in_words(stored))}.get(part, getattr(stored, part))
    st.warning(f"The {PARTS[part]} changed elsewhere while this was open, to:")
    st.text(now or "(none)")
    if part == "kind":
        st.caption("Take back your change to them to save the rest, or cancel and open the task again.")
        return False
    return st.checkbox("Replace that with mine", key=f"{key}:insist:{part}:{now}")


@dialog("Delete the task?")
def delete_dialog(project: Project, task: Task) -> None:
    held = usage(project, task)
    loss = (
        f"Its {held} will go with it, history included. This cannot be undone." if any(held) else "It has no ratings."
    )
    st.markdown(f"**{md(task.name)}**  \n{loss}")
    if _confirmed("Delete the task", "Keep it"):
        delete_task(project, task)
        _close()


def _confirmed(yes: str, no: str | None, disabled: bool = False) -> bool:
    with st.container(horizontal=True):
        pressed = st.button(yes, type="primary", disabled=disabled)
        if no and st.button(no):
            _close()
    return pressed


def _ask_about_orphans(project: Project, before: Task, task: Task, key: str) -> dict[str, str | None] | None:
    """What becomes of each orphaned answer, or None until the user has said."""
    if asks_judges_again(project, before, task):
        st.caption("The possible answers change, so each judge's next run asks about this task again.")
    if not (orphaned := orphans(project, task)):
        return {}
    total = Usage(*map(sum, zip(*orphaned.values(), strict=True)))
    st.warning(f"This change would orphan {total}. Say what becomes of them; the history keeps what was given.")
    return view_of(task.kind).ask_moves(task.kind, orphaned, key)


def _earlier_guidelines(project: Project, task: Task) -> None:
    if earlier := guideline_versions(project, task)[:-1]:
        with st.expander(f"Guidelines before version {task.guidelines_version}"):
            for version in reversed(earlier):
                st.caption(f"Version {version.number}")
                st.text("\n\n".join(filter(None, [version.general, version.text])) or "(none)")


def _key(project: Project, name: str) -> str:
    return f"task:{project.place}:{name}:{st.session_state.get('task_edits', 0)}"


def _close() -> None:
    st.session_state["task_edits"] = st.session_state.get("task_edits", 0) + 1  # new keys, so the fields start afresh
    st.rerun()
