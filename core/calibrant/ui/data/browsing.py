"""The table of rows, with what people and judges said beside the cells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from calibrant.analysis.listing import together
from calibrant.browsing.lines import PAGE, Line, columns_of, page_of
from calibrant.browsing.query import Column, Filter
from calibrant.browsing.table import RowTable
from calibrant.models import cell_text
from calibrant.names import counted, quote
from calibrant.store import Project
from calibrant.ui.context import looker
from calibrant.ui.data.grids import text_grid
from calibrant.ui.data.row_choices import clear_filters, filter_choice, order_choice, reveal_choice, sort_by
from calibrant.ui.data.selection import selection_actions
from calibrant.ui.erasing import erasures
from calibrant.ui.fragments import dialog, fragment
from calibrant.ui.labelling.reading import show_row
from calibrant.ui.text import md


@dataclass
class _Picks:
    """Ticks last through paging and sorting, and go with the filter."""

    among: object
    ticked: set[int] = field(default_factory=set)
    opened: int | None = None
    drawn: int = 0


@fragment
def rows_section(project: Project) -> None:
    with st.container(horizontal=True):
        search = st.text_input(
            "Search", placeholder="Search ids and cells", icon=":material/search:", label_visibility="collapsed"
        ).strip()
        filtering, sorting = st.container(width="content"), st.container(width="content")
        table = RowTable(project, reveal_choice(project))
    columns = columns_of(table)
    with filtering:
        wanted, words = filter_choice(table, search)
    with sorting:
        order = order_choice(columns)
    looking = looker(project)
    if table.shows_any:
        looking = partial(int, looking())  # asked now, since a download is built on a thread that cannot ask
    with st.spinner("Finding the rows…"):
        keys = table.ordered(table.matching(wanted), order)
        summary = _summary(table, wanted, words, len(keys))

    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(summary, width="content")
        if words:
            st.button("Clear filters", type="tertiary", icon=":material/close:", on_click=clear_filters)
    picks = st.session_state.get("rows:picks")
    if picks is None or picks.among != (project.about.uid, wanted, erasures()):
        picks = st.session_state["rows:picks"] = _Picks((project.about.uid, wanted, erasures()))
    if keys.is_empty():
        page_of(table, looking, wanted, keys, 1)
        st.info(md("No row matches." if words else f"No row holds {quote(search)}."))
        return

    with st.container(horizontal=True, vertical_alignment="center"):
        every = st.checkbox(f"Select all {len(keys):,}", key=f"rows:all:{picks.among}")
        selected = (keys if every else keys.filter(keys.is_in(picks.ticked))).to_list()
        if selected and not every:
            st.caption(f"{len(selected):,} ticked", width="content")
        selection_actions(table, looking, wanted, selected)
        st.space("stretch")
        pages = math.ceil(len(keys) / PAGE)
        number = st.pagination(pages, key=f"rows:page:{picks.among}:{order}:{pages}") if pages > 1 else 1
    lines = page_of(table, looking, wanted, keys, number)
    arrow = " ↓" if order.descending else " ↑"
    _grid(lines, {name + arrow * (each == order.column): (name, each) for name, each in columns.items()}, picks, every)
    opened, picks.opened = picks.opened, None
    for line in (line for line in lines if line.row.id == opened):
        dialog(md(f"Row {line.row.original_id}"), width="large")(_read)(table, line)


def _summary(table: RowTable, wanted: Filter, words: Sequence[str], count: int) -> str:
    said = f"**{counted(count, 'matching row' if words or wanted.search else 'row')}**"
    said += md(f": {'; '.join(words)}." if words else ". Click a cell to read its row, or a heading to sort.")
    if not table.shows_any:
        return said + " Labels and answers are hidden, so that you can still label blind." * bool(table.tasks)
    kept = ["rows that you have not labelled"] * bool(table.reveal.labelled_by)
    kept += ["sealed rows"] * bool(table.sealing and not table.reveal.sealed)
    if kept:
        said += f" {'The filter leaves out' if wanted.gives_away else 'Answers stay hidden on'} {' and '.join(kept)}."
    return said + " The rows of each page that you open count as seen." * (not table.reveal.labelled_by)


def _grid(lines: Sequence[Line], columns: dict[str, tuple[str, Column]], picks: _Picks, every: bool) -> None:
    """`columns` has each one's plain heading too, by the heading that is drawn."""
    keys = [line.row.id for line in lines]
    key = f"rows:grid:{hash((picks.among, *keys, *columns, every, picks.drawn))}"

    def picked() -> None:
        selection = st.session_state[key].selection
        for heading in selection.columns:
            sort_by(columns[heading][0])
        for index, _ in selection.cells:
            picks.opened = keys[index]
        if selection.columns or selection.cells:
            picks.drawn += 1  # afresh, so that the same click works twice
        elif not every:
            picks.ticked = picks.ticked.difference(keys).union(keys[index] for index in selection.rows)

    text_grid(
        {
            heading: [line.row.cells.get(each.name) if each.kind == "cell" else line.text(each) for line in lines]
            for heading, (_, each) in columns.items()
        },
        most_rows=PAGE,
        hide_index=True,
        on_select=picked,
        # To select columns also turns off the grid's own sorting, which would sort this page alone.
        selection_mode=["single-column", "single-cell", *["multi-row"] * (not every)],
        selection_default={"selection": {"rows": [i for i, k in enumerate(keys) if k in picks.ticked and not every]}},
        key=key,
    )


def _read(table: RowTable, line: Line) -> None:
    if line.sealed:
        st.badge("Sealed: never teaches a judge", icon=":material/lock:", color="gray")
    for task in table.shown:
        voices = line.voices[task.id]
        people = [*filter(None, [voices.decision]), *together(voices.labels)]
        said = [
            f":{colour}[●] **{md(each.answer)}** · {md(each.rater)}{f': {md(each.reason)}' if each.reason else ''}"
            for colour, given in (("orange", people), ("blue", voices.answers.values()))
            for each in given
        ]
        if said:
            st.markdown("  \n".join([f"**{md(task.name)}**", *said]))
    for note in line.notes:
        mode = f" · {md(note.answer)}" if note.answer else ""
        st.markdown(f":gray[:material/sticky_note_2:] **{md(note.rater)}**{mode}: {md(note.reason)}")
    show_row(table.project, line.row)
    layout = table.project.layout
    if metadata := [name for name in layout.columns if name not in layout.inputs + layout.outputs]:
        st.caption("**Metadata**, which annotators do not see")
        st.text("\n".join(f"{name}: {cell_text(line.row.cells.get(name))}" for name in metadata))
