"""Which of a table's rows the project already has, and which are new."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from calibrant.errors import InputError
from calibrant.exchange.columns import columns_with_roles, with_roles, without_columns
from calibrant.exchange.importing.findings import Findings
from calibrant.exchange.importing.request import Request
from calibrant.files import Table
from calibrant.files.source import with_newlines
from calibrant.files.table import ABSENT, is_empty
from calibrant.models import Cell, Layout, cell_text
from calibrant.names import counted, find_name, fold, quote
from calibrant.store import Project
from calibrant.store.database import batches

LONGEST_ID = 1000
ID_NAMES = ("original_id", "id")


class RowPlan:
    def __init__(self, project: Project, table: Table, request: Request, findings: Findings) -> None:
        self.project, self.table, self.request, self.findings = project, table, request, findings
        self.keys = project.rows.keys()
        before = project.layout
        self.layout = before
        self.sources = self._sources()
        """For each stored column, the table's column that fills it."""
        self.shared = [name for name in self.sources if name in before.columns]
        self.new: dict[str, int] = {}
        """Where each new row stands in the table, by its original id."""
        self.ids = self._identify()
        """Each row's original id, or "" for a bad row."""
        self._check_shown(request.roles or before)
        if self.new:
            columns = tuple(dict.fromkeys([*before.columns, *self.sources]))
            id_column = before.id_column if self.keys else request.id_column
            self.layout = before.replace(columns=columns, id_column=id_column)
        elif unused := [name for name in self.sources if name not in before.columns and request.adds_rows]:
            findings.notes.append(f"Stored rows do not change, so {', '.join(map(quote, unused))} was not added.")
        if request.roles and self.layout.columns:
            self.layout = with_roles(self.layout, request.roles)
        if set(self.layout.outputs) <= set(self.sources):  # in a file of ratings alone, an equal name is chance
            self.layout = without_columns(self.layout, request.rating_columns)

    def store(self) -> range:
        names = list(self.sources)
        columns = [self.table.columns[source] for source in self.sources.values()]
        rows = ((key, dict(zip(names, [cells[at] for cells in columns], strict=True))) for key, at in self.new.items())
        added = self.project.rows.add(rows)
        self.keys.update(zip(self.new, added, strict=True))
        return added

    def _sources(self) -> dict[str, str]:
        request = self.request
        needed = columns_with_roles(request.roles or self.layout)
        found = {self.table.column(name): name for name in needed} if request.adds_rows else {}
        if leaked := request.rating_columns & set(found):
            raise InputError(f"{quote(min(leaked))} holds labels, so it cannot also be shown to those who rate.")
        skipped = {request.id_column, *request.left_out, *request.rating_columns}
        known = [name for name in self.layout.columns if name not in self.table.columns and name not in found.values()]
        sources: dict[str, str] = {}
        for source in (name for name in self.table.columns if name in found or name not in skipped):
            name = found.get(source) or (source in self.layout.columns and source) or find_name(source, known) or source
            sources[source if name in sources else name] = source
        return sources

    def _check_shown(self, roles: Layout) -> None:
        """Catches lines that are no rows, such as a footer, or the second half of a cell that lacks its quotes."""
        if not (self.new and roles.outputs):
            return
        for name in roles.outputs:
            cells = self.table.columns[self.sources[name]]
            for index in (index for index in self.new.values() if cells[index] is ABSENT):
                cause = "This row has no such cell. Add it, or put quotes around a cell that has several lines."
                self.findings.fault(index, self.sources[name], cause)
        blank = list(self.new.values())
        for name in roles.outputs + roles.inputs:
            cells = self.table.columns[self.sources[name]]
            blank = [index for index in blank if is_empty(cells[index])]
        if blank:
            first = self.table.lines[blank[0]]
            self.findings.notes.append(f"No input or output: {counted(len(blank), 'row')}, from line {first}.")

    def _identify(self) -> list[str]:
        column, layout = self.request.id_column, self.layout
        if not column:
            return self._by_content()
        is_own = find_name(column, [ID_NAMES[0], layout.id_column or ""])
        if not (self.request.adds_rows or is_own) and (stored := find_name(column, layout.columns)):
            return self._by_cell(column, stored)
        return self._by_id(column)

    def _by_cell(self, column: str, stored: str) -> list[str]:
        """The rows have this column as a cell. Its values may equal their ids by chance, so the cell decides."""
        holders: dict[str, list[str]] = defaultdict(list)
        for row in self.project.rows.scan():
            holders[id_text(row.cells.get(stored))].append(row.original_id)
        ids = []
        for index, key in enumerate(map(id_text, self.table.columns[column])):
            found = holders.get(key, []) if key else []
            if len(found) != 1:
                cause = f"{counted(len(found), 'stored row has', 'stored rows have')} {quote(key)} in {quote(stored)}."
                self.findings.fault(index, column, f"{cause} Correct it, or name the row by its original_id.")
            ids.append(found[0] if len(found) == 1 else "")
        return ids

    def _by_id(self, column: str) -> list[str]:
        ids = [id_text(cell) for cell in self.table.columns[column]]
        unknown = []
        for index, key in enumerate(ids):
            if not 0 < len(key) <= LONGEST_ID:
                cause = f"An id may have {LONGEST_ID:,} characters at most." if key else "This row has no id."
                self.findings.fault(index, column, cause)
                ids[index] = ""
            elif key in self.keys:
                continue
            elif not self.request.adds_rows:
                unknown.append(index)
            elif (first := self.new.setdefault(key, index)) != index:
                self._check_repeat(key, first, index)
        self._report_unknown(column, ids, unknown)
        if self.request.adds_rows and self.keys:
            self._check_against_stored(ids)
        elif self.keys:
            self._check_not_swapped(column, ids)
        return ids

    def _check_repeat(self, key: str, first: int, index: int) -> None:
        for source in self.sources.values():
            cells = self.table.columns[source]
            if _content(cells[first]) != _content(cells[index]):
                cause = f"The id {quote(key)} is also on line {self.table.lines[first]}, with other content."
                self.findings.clash(first, index, source, f"{cause} Give each row its own id.")
                return

    def _check_against_stored(self, ids: list[str]) -> None:
        for batch in batches((index for index, key in enumerate(ids) if key in self.keys), 2000):
            for index, row in zip(batch, self.project.rows.get(self.keys[ids[i]] for i in batch), strict=True):
                for name in (name for name in self.shared if name in row.cells):
                    if _content(row.cells[name]) != _content(self.table.columns[self.sources[name]][index]):
                        cause = f"The row {quote(ids[index])} is stored with {quote(cell_text(row.cells[name]), 40)}"
                        remedy = "Stored rows do not change: give this one a new id."
                        self.findings.fault(index, self.sources[name], f"{cause} here. {remedy}")
                        break

    def _check_not_swapped(self, column: str, ids: list[str]) -> None:
        """Ratings that come with their rows' text must not give that text another row's id. Edited text is no fault."""
        shown = [*self.layout.inputs, *self.layout.outputs]
        if not shown or not set(shown) <= set(self.shared):
            return
        holders: dict[int, set[str]] = defaultdict(set)
        for key, content in self._stored_contents(shown):
            holders[hash(content)].add(key)
        for index, content in self._table_contents(shown, range(len(ids))):
            key, found = ids[index], holders.get(hash(content))
            if key and found and key not in found:
                cause = f"This line has the text of the row {quote(min(found))}, and the id {quote(key)}."
                self.findings.fault(index, column, f"{cause} Correct the ids, or remove their column to match by text.")

    def _report_unknown(self, column: str, ids: list[str], unknown: list[int]) -> None:
        alike = {_unpadded(key): key for key in self.keys} if unknown else {}
        for index in unknown:
            other = alike.get(_unpadded(ids[index]))
            remedy = f"Did you mean {quote(other)}?" if other else "Add the row first, or correct the id."
            self.findings.fault(index, column, f"No row has the id {quote(ids[index])}. {remedy}")
            ids[index] = ""

    def _by_content(self) -> list[str]:
        ids = [""] * len(self.table)
        shown = [name for name in self.shared if name in (*self.layout.inputs, *self.layout.outputs)]
        self._recognise(self.shared, ids)
        if self.request.labels and shown != self.shared:
            # Labelling a file in a spreadsheet rounds its numbers and respells its dates.
            self._recognise(shown, ids)
        missing = [index for index, key in enumerate(ids) if not key]
        if not self.request.adds_rows:
            for index in missing:
                self.findings.fault(index, None, "No stored row has this content. Add the row first, or give its id.")
            return ids
        if missing and self.keys and self.layout.id_column:
            lacks = f"{self.table.name} has no column {quote(self.layout.id_column)}"
            self.findings.notes.append(f"{lacks}, so {counted(len(missing), 'row')} got a number as id.")
        self._number(missing, ids)
        return ids

    def _recognise(self, names: Sequence[str], ids: list[str]) -> None:
        """Gives the second of identical rows in the table the id of the second such row in the store, and so on."""
        missing = [index for index, key in enumerate(ids) if not key]
        if not (names and missing and self.keys):
            return
        waiting: dict[tuple, list[int]] = defaultdict(list)
        for index, place in zip(missing, self._places(names, missing), strict=True):
            waiting[place].append(index)
        contents, taken = {content for content, _ in waiting}, set(ids)
        seen: Counter[tuple] = Counter()
        for key, content in self._stored_contents(names):
            if content in contents and key not in taken:
                for index in waiting.get((content, seen[content]), ()):
                    ids[index] = key
                seen[content] += 1

    def _number(self, missing: list[int], ids: list[str]) -> None:
        free = (key for key in map(str, count(len(self.keys) + 1)) if key not in self.keys)
        places = self._places(list(self.sources), missing) if self.request.annotator_column else missing
        numbers: dict[object, str] = defaultdict(lambda: next(free))
        for index, place in zip(missing, places, strict=True):
            ids[index] = numbers[place]
            self.new.setdefault(ids[index], index)

    def _places(self, names: Sequence[str], indices: list[int]) -> Iterator[tuple[tuple, int]]:
        """Each row's content, and how often it came before. Two annotators' lines about one row get the same place."""
        people = self.table.columns.get(self.request.annotator_column or "")
        seen: Counter[tuple] = Counter()
        for index, content in self._table_contents(names, indices):
            sighting = (content, fold(cell_text(people[index]))) if people else content
            yield content, seen[sighting]
            seen[sighting] += 1

    def _table_contents(self, names: Sequence[str], indices: Iterable[int]) -> Iterator[tuple[int, tuple]]:
        columns = [self.table.columns[self.sources[name]] for name in names]
        return ((index, tuple([_content(cells[index]) for cells in columns])) for index in indices)

    def _stored_contents(self, names: Sequence[str]) -> Iterator[tuple[str, tuple]]:
        for row in self.project.rows.scan():
            yield row.original_id, tuple([_content(row.cells.get(name)) for name in names])


def id_text(cell: Cell) -> str:
    """Text stays as written. A number that was stored as 7.0 is the id 7."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else cell_text(cell).strip()


def _content(cell: Cell) -> str:
    """What stays the same when a cell is saved in another format."""
    return with_newlines(id_text(cell))


def _unpadded(key: str) -> str:
    return key.casefold().removesuffix(".0").lstrip("0")
