"""The controls above the table of rows: whose answers it shows, its filters and its order."""

from typing import Any

import streamlit as st

from calibrant.browsing.query import Column, Filter, Order, Reveal, Trouble, Wanted
from calibrant.browsing.table import RowTable, has_seal
from calibrant.names import quote
from calibrant.store import Project
from calibrant.tasks import Task
from calibrant.ui.context import project_name, viewer
from calibrant.ui.text import md

TROUBLES: dict[Trouble, str] = {
    "failed": "A judge failed",
    "judge differs": "A judge and people disagree",
    "people differ": "People disagree",
}
CLEARED, SORT, DESCENDING = "rows:cleared", "rows:sort", "rows:descending"


def reveal_choice(project: Project) -> Reveal:
    """Nothing is chosen at first, nor on coming back, so that a look at the rows costs no blind label."""
    has_notes = RowTable(project, Reveal()).has_notes
    tasks = {task.id: task.name for task in project.tasks.all()}
    if not (tasks or has_notes):
        return Reveal()
    key = f"rows:{project.place}"  # so that a switch of project opens nothing unasked
    title = " and ".join(["answers"] * bool(tasks) + ["notes"] * has_notes)
    with st.popover(f"Show {title}", icon=":material/visibility:"), st.container(width=400):
        st.markdown("Once you have seen what others said of a row, your label on it is not blind, and moves no score.")
        person = viewer(project)
        own = (
            person and tasks and st.toggle(f"Only on rows that {md(person.name)} has labelled", True, key=f"{key}:own")
        )
        chosen = tasks and st.pills(
            "Show the labels and judges' answers of",
            list(tasks),
            format_func=lambda task: md(tasks[task]),
            selection_mode="multi",
            key=f"{key}:tasks",
        )
        notes = has_notes and st.checkbox("Show notes and their failure modes", key=f"{key}:notes")
        sealed = has_seal(project) and st.toggle("On sealed rows too", key=f"{key}:sealed")
        if sealed:
            st.warning("Change no judge for what you read on sealed rows, or its score on them will flatter it.")
    return Reveal(tuple(chosen), notes, person.rater if person and own else None, sealed)


def filter_choice(table: RowTable, search: str) -> tuple[Filter, list[str]]:
    """With each condition in words."""
    found: dict[str, Any] = {}
    words: list[str] = []
    with st.popover("Filter", icon=":material/filter_list:"), st.container(width=560):
        left, right = st.columns(2)
        column = _pick(left, "Column", "column", table.project.layout.columns, "Any")
        counts = table.values_of(column) if column is not None else {}
        if texts := right.multiselect(
            "Is one of",
            list(counts),
            format_func=lambda text: f"{text or '(empty)'} ({counts.get(text, 0):,})",
            accept_new_options=True,
            disabled=column is None,
            key=_key(f"values:{column}"),
            placeholder="Any value",
        ):
            found["cell"] = column, tuple(texts)
            words.append(f"{column} is {' or '.join(map(quote, texts))}")
        if table.tasks:
            _about_ratings(table, found, words)
        if table.has_notes:
            _about_notes(table, found, words)
    return Filter(search, **found), words


def _about_ratings(table: RowTable, found: dict[str, Any], words: list[str]) -> None:
    left, right = st.columns(2)
    names = {key: task.name for key, task in table.tasks.items()}
    only = table.shown if len(table.shown) == 1 else list(table.tasks.values())
    sole = only[0].id if len(only) == 1 else None
    key = _pick(left, "Task", "task", names, "Any" if sole is None else names[sole]) or sole
    task, said = table.tasks.get(key or 0), []
    people = {0: "anyone"} | {person.rater: person.name for person in table.project.annotators.all()}
    states = {
        (has, who): f"{'By' if has else 'Not by'} {name}" for who, name in people.items() for has in (True, False)
    }
    if state := _pick(right, "Labelled", "labelled", states, "Labelled or not"):
        found["labelled"], found["by"] = state[0], state[1] or None
        said.append(f"{'' if state[0] else 'not '}labelled by {people[state[1]]}")
    is_shown = task in table.shown
    troubles = TROUBLES if task and is_shown and not task.kind.free_form else {"failed": TROUBLES["failed"]}
    left, right = st.columns(2)
    judges = list(dict.fromkeys(name for each, own in table.judges.items() if key in (None, each) for name in own))
    judge = _pick(left, "Judge", "judge", judges, "Any")
    if trouble := _pick(right, "Trouble", "trouble", troubles, "With or without"):
        found["trouble"] = trouble
        said.append(TROUBLES[trouble].lower() + f" ({judge})" * bool(judge and trouble != "people differ"))
    if task and is_shown:
        found["answer"] = _answer(task, judge, said)
    else:
        st.caption("To filter by an answer or a disagreement, first show a task's answers, and pick it here.")
    found["task"], found["judge"] = (key, judge) if said else (None, None)
    words += [f"{task.name}: {each}" if task and len(names) > 1 else each for each in said]


def _about_notes(table: RowTable, found: dict[str, Any], words: list[str]) -> None:
    left, right = st.columns(2)
    states = {True: "With a note", False: "Without a note"}
    if (noted := _pick(left, "Notes", "noted", states, "With or without")) is not None:
        found["noted"] = noted
        words.append(states[noted].lower())
    modes = table.modes if table.reveal.notes else {}
    if table.modes and (mode := _pick(right, "Failure mode", "mode", modes, "Any" if modes else "Show notes first")):
        found["failure_mode"] = mode
        words.append(f"with the failure mode {quote(modes[mode])}")


def _answer(task: Task, judge: str | None, said: list[str]) -> Wanted | None:
    span = task.kind.span
    if not (span or task.kind.names):
        return None
    whose = "That judge's answer" if judge else "A person's label"
    who, key = judge or "a person", _key(f"answer:{task.id}")
    if span:
        whole = float(span[0]), float(span[1])
        low, high = st.slider(f"{whose} is between", *whole, whole, key=key, format="%g")
        if (low, high) == whole:
            return None
        said.append(f"{who} gave {low:g} to {high:g}")
        return Wanted(between=(low, high))
    if outcomes := st.multiselect(f"{whose} has one of", task.kind.names, key=key, placeholder="Any outcome"):
        said.append(f"{who} said {' or '.join(map(quote, outcomes))}")
        return Wanted(tuple(outcomes))
    return None


def _pick(place: Any, label: str, key: str, options: Any, placeholder: str) -> Any:
    """`options` may map each to its words."""
    words = options.get if isinstance(options, dict) else str
    return place.selectbox(label, list(options), None, words, key=_key(key), placeholder=placeholder)


def _key(name: str) -> str:
    return f"rows:{project_name()}:{name}:{st.session_state.get(CLEARED, 0)}"


def clear_filters() -> None:
    st.session_state[CLEARED] = st.session_state.get(CLEARED, 0) + 1


def order_choice(columns: dict[str, Column]) -> Order:
    with st.popover("Sort", icon=":material/swap_vert:"), st.container(width=280):
        heading = st.selectbox("Sort by", list(columns), None, key=SORT, placeholder="Order of arrival")
        return Order(columns.get(heading or ""), st.toggle("Descending", key=DESCENDING))


def sort_by(heading: str) -> None:
    """For a click on a heading. A second one turns the order round."""
    state = st.session_state
    state[SORT], state[DESCENDING] = heading, state.get(SORT) == heading and not state.get(DESCENDING)
