"""The list of notes, in which to search, select and sort them."""

from collections.abc import Sequence
from typing import Any

import polars as pl
import streamlit as st

from calibrant.models import Row
from calibrant.models.content import show_cell, show_chat
from calibrant.models.notes import Note
from calibrant.names import counted
from calibrant.notes.counts import Counts
from calibrant.notes.listing import matching, record_seen, to_sort
from calibrant.notes.modes import edit_note, remove_notes, sort_notes
from calibrant.store import Project
from calibrant.store.failure_modes import LONGEST_NAME
from calibrant.ui.context import cached, looker, viewer
from calibrant.ui.fragments import dialog
from calibrant.ui.labelling.reading import show_cells, show_row
from calibrant.ui.notes import NOTES, changes, done
from calibrant.ui.text import md, refusals

PAGE = 50
LONGEST_SHOWN = 600
FITS_THE_LIST = 110
EVERY, UNSORTED = -1, 0


def notes_section(project: Project, counts: Counts) -> None:
    notes, listed = cached(project, "notes", lambda: to_sort(project), NOTES)
    names = {EVERY: "All notes", UNSORTED: "Unsorted"} | {count.mode.id: count.mode.name for count in counts.modes}
    with st.container(horizontal=True, vertical_alignment="center"):
        search = st.text_input("Search", placeholder="Search the notes", label_visibility="collapsed", width=320)
        mode = st.selectbox(
            "Show", sorted(names), format_func=names.__getitem__, label_visibility="collapsed", width=280, key="shown"
        )
        found = [one for one in matching(listed, search) if mode in (EVERY, notes[one["key"]].mode or UNSORTED)]
        st.caption(f"{len(found):,} of {counted(counts.notes, 'note')} · {counts.unsorted:,} unsorted")
    if not found:
        st.info("All notes are sorted." if mode == UNSORTED and not search else "No note matches.")
        return
    left, right = st.columns([3, 2])
    with left:
        place, pages = st.container(), -(-len(found) // PAGE)
        page = st.pagination(pages, key=f"page:{pages}:{search}:{mode}") if pages > 1 else 1
        found = found[(page - 1) * PAGE : page * PAGE]
        shown = [notes[one["key"]] for one in found]
        record_seen(project, looker(project), shown)
        with place:
            chosen = [shown[index] for index in _grid(found)]
        st.caption("Once you have seen someone else's note on a row, your later labels there are not blind.")
    with right:
        if not chosen:
            st.info("Tick a note to see its row and turn. Tick all that say the same, and give them a failure mode.")
            return
        _move(project, chosen, counts)
        _in_place(project, chosen[-1])


def _grid(found: Sequence[dict[str, Any]]) -> list[int]:
    columns = {
        "Note": [" ".join(one["note"][:LONGEST_SHOWN].split()) for one in found],
        "Failure mode": [one["failure_mode"] or "" for one in found],
        "Row": [one["original_id"] + (f" · turn {one['turn']}" if one["turn"] else "") for one in found],
        "By": [one["annotator"] for one in found],
    }
    widths = {"Note": 272, "Failure mode": 125, "Row": 85, "By": 78}
    event = st.dataframe(
        pl.DataFrame(columns),
        height="content" if len(found) <= 6 else 440,
        row_height=66,
        column_config={name: st.column_config.TextColumn(width=width) for name, width in widths.items()},
        on_select="rerun",
        selection_mode="multi-row",
        # A selection is a list of places, so it must not outlive the notes that stood there.
        key=f"notes:{changes()}:{hash(tuple(one['key'] for one in found))}",
    )
    return event.selection.rows


def _move(project: Project, chosen: Sequence[Note], counts: Counts) -> None:
    st.markdown(f"**Move {counted(len(chosen), 'note')} to**")
    with st.container(horizontal=True, gap="xsmall"):
        modes = sorted((count.mode for count in counts.modes), key=lambda mode: mode.id)  # so that none moves about
        picked: list[str | None] = [mode.name for mode in modes if st.button(md(mode.name), f"to:{mode.id}")]
        if any(note.mode for note in chosen) and st.button("Unsorted", type="tertiary"):
            picked.append(None)
    with st.form(f"new mode:{changes()}", border=False), st.container(horizontal=True):
        name = st.text_input(
            "New failure mode", placeholder="A new failure mode", max_chars=LONGEST_NAME, label_visibility="collapsed"
        )
        if st.form_submit_button("Move", type="primary"):
            picked.append(name)
    for target in picked:
        with refusals():
            sort_notes(project, chosen, target)
            done()  # a notice would push the list away from under the pointer


def _in_place(project: Project, note: Note) -> None:
    for row in project.rows.get([note.row]):
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**Row {md(row.original_id)}** {note.place}", width="stretch")
                if st.button("Whole row", type="tertiary", icon=":material/open_in_full:"):
                    _whole(project, row, note)
                if st.button("Edit", type="tertiary", icon=":material/edit:"):
                    _edit(project, note)
            if len(note.text) > FITS_THE_LIST:
                st.text(note.text)
            turns = show_cell(note.cell, row.cells.get(note.cell)).turns if note.cell else ()
            if note.cell and note.turn is not None and note.turn < len(turns):
                _mark(note)
                with st.container(height=280):
                    show_cells([show_chat(note.cell, turns[note.turn : note.turn + 3], note.turn)], [])
            else:
                show_row(project, row, height=280)


def _mark(note: Note) -> None:
    if note.turn is not None:
        st.html(f'<style>.row-reading [data-turn="{note.turn:d}"] {{ box-shadow: inset 4px 0 orange; }}</style>')


@dialog("The whole row", width="large")
def _whole(project: Project, row: Row, note: Note) -> None:
    st.text(note.placed_text)
    show_row(project, row, height=480)


@dialog("Edit the note")
def _edit(project: Project, note: Note) -> None:
    person = viewer(project)
    may_reword = note.import_number is not None or (person is not None and person.rater == note.rater)
    text = st.text_area("Note", note.text, disabled=not may_reword, height=160)
    if not may_reword:
        st.caption("Only its author can reword it.")
    with st.container(horizontal=True):
        save, remove = st.button("Save", type="primary", disabled=not may_reword), st.button("Remove the note")
    with refusals():
        if save:
            edit_note(project, note, text)
            done("Saved.")
        if remove:
            remove_notes(project, [note])
            done("Removed the note.")
