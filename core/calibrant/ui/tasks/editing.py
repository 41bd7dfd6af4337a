"""Adding, editing and deleting one task."""

from collections.abc import Callable

import streamlit as st

from calibrant.annotation.task_edits import Usage, guideline_versions, orphans, save_task, usage
from calibrant.names import listed, quote
from calibrant.store import Project
from calibrant.tasks import Kind, MultiLabel, OutcomeKind, Scale, Task
from calibrant.ui.tasks.kinds import kind_fields, stored_kind_fields
from calibrant.ui.text import md, refusals

GUIDELINES_HINT = "What to look for, and how to decide the hard cases. Annotators see this, and judges start from it."
REQUIRED_HINT = "Annotators cannot submit a row without answering a required task."
TAKE_AWAY = "(take these away)"


def new_task_form(project: Project, in_dialog: bool = False) -> None:
    key = _key(project, "new")
    left, right = st.columns(2, gap="medium")
    with left:
        name = st.text_input("Name", placeholder="helpfulness", key=f"{key}:name")
        kind = kind_fields(key)
    with right:
        guidelines = st.text_area("Guidelines", placeholder=GUIDELINES_HINT, height=220, key=f"{key}:guidelines")
        is_text = st.session_state[f"{key}:kind"] == "Text"
        required = st.checkbox("Required", not is_text, help=REQUIRED_HINT, key=f"{key}:required:{is_text}")
    if _confirmed("Add task", "Cancel" if in_dialog else None):
        with refusals():
            save_task(project, Task(name=name, kind=kind(), guidelines=guidelines, required=required))
            _close()


# A stray click beside these dialogs must not throw away guidelines that took a while to write.
@st.dialog("Add a task", width="large", dismissible=False)
def add_dialog(project: Project) -> None:
    new_task_form(project, in_dialog=True)


@st.dialog("Edit the task", width="large", dismissible=False)
def edit_dialog(project: Project, task: Task) -> None:
    key = _key(project, str(task.id))
    left, right = st.columns(2, gap="medium")
    with left:
        name = st.text_input("Name", task.name, key=f"{key}:name")
        kind = stored_kind_fields(key, task.kind)
    with right:
        guidelines = st.text_area("Guidelines", task.guidelines, placeholder=GUIDELINES_HINT, height=200, key=key)
        required = st.checkbox("Required", task.required, help=REQUIRED_HINT, key=f"{key}:required")
        _earlier_guidelines(project, task)

    def edited() -> Task:
        return Task(id=task.id, name=name, kind=kind(), guidelines=guidelines, required=required)

    moves = _ask_about_orphans(project, task, edited, key)
    if _confirmed("Save", "Cancel", disabled=moves is None):
        with refusals():
            save_task(project, edited(), moves)
            _close()


@st.dialog("Delete the task?")
def delete_dialog(project: Project, task: Task) -> None:
    held = usage(project, task)
    loss = (
        f"Its {held} will go with it, history included. This cannot be undone." if any(held) else "It has no ratings."
    )
    st.markdown(f"**{md(task.name)}**  \n{loss}")
    if _confirmed("Delete the task", "Keep it"):
        project.tasks.delete(task)
        _close()


def _confirmed(yes: str, no: str | None, disabled: bool = False) -> bool:
    with st.container(horizontal=True):
        pressed = st.button(yes, type="primary", disabled=disabled)
        if no and st.button(no):
            _close()
    return pressed


def _ask_about_orphans(
    project: Project, before: Task, edited: Callable[[], Task], key: str
) -> dict[str, str | None] | None:
    """What becomes of each orphaned answer, or None until the user has said."""
    with refusals():
        task = edited()
        if task.kind.signature() != before.kind.signature() and _has_asked_judges(project, task):
            st.caption("The possible answers change, so each judge's next run asks about this task again.")
        if not (orphaned := orphans(project, task)):
            return {}
        total = Usage(*map(sum, zip(*orphaned.values(), strict=True)))
        st.warning(f"This change would orphan {total}. Say what becomes of them; the history keeps what was given.")
        if isinstance(task.kind, Scale):
            return _scale_moves(task.kind, list(orphaned), key)
        return _outcome_moves(task.kind, orphaned, key)
    return None


def _outcome_moves(kind: Kind, orphaned: dict[str, Usage], key: str) -> dict[str, str | None] | None:
    options = [*(kind.names if isinstance(kind, OutcomeKind) else ()), TAKE_AWAY]
    hint = "Move to…" if isinstance(kind, MultiLabel) else "Move to…, or take away to be labelled again"
    chosen = {
        stray: st.selectbox(md(f"{quote(stray)}: {held}"), options, None, placeholder=hint, key=f"{key}:move:{stray}")
        for stray, held in orphaned.items()
    }
    if None in chosen.values():
        return None
    return {stray: None if target == TAKE_AWAY else target for stray, target in chosen.items()}


def _scale_moves(scale: Scale, strays: list[str], key: str) -> dict[str, str | None] | None:
    ways = ["Move each to the nearest number on the new scale", "Take them away, to be labelled again"]
    label = f"Off the new scale: {listed(strays, 10)}"
    if (way := st.radio(md(label), ways, None, key=f"{key}:move")) is None:
        return None
    return {stray: repr(scale.snap(float(stray))) if way == ways[0] else None for stray in strays}


def _has_asked_judges(project: Project, task: Task) -> bool:
    versions = [judge.version for judge in project.judges.all()]
    return any(version.spec.kind != "imported" and task.id in version.answers_under for version in versions)


def _earlier_guidelines(project: Project, task: Task) -> None:
    if earlier := guideline_versions(project, task)[:-1]:
        with st.expander(f"Guidelines before version {task.guidelines_version}"):
            for version in reversed(earlier):
                st.caption(f"Version {version.number}")
                st.text("\n\n".join(filter(None, [version.general, version.text])) or "(none)")


def _key(project: Project, name: str) -> str:
    return f"task:{project.folder}:{name}:{st.session_state.get('task_edits', 0)}"


def _close() -> None:
    st.session_state["task_edits"] = st.session_state.get("task_edits", 0) + 1  # new keys, so the fields start afresh
    st.rerun()
