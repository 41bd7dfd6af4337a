"""Which row each line of a table is about: by its id, by a stored cell, or by its content."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import count

from calibrant.importing.cells import content, contents, id_text, readings, spellings_of
from calibrant.importing.findings import Findings
from calibrant.importing.lines import people_of
from calibrant.importing.request import Request
from calibrant.importing.variants import named_columns
from calibrant.lazy import cached_property
from calibrant.models import Cell
from calibrant.models.variants import ORIGINAL
from calibrant.names import counted, quote
from calibrant.store import Project

LONGEST_ID = 1000


class Identities:
    def __init__(self, project: Project, request: Request, findings: Findings, keys: Mapping[str, int]) -> None:
        self.project, self.request, self.findings, self.keys = project, request, findings, keys
        self.table = findings.table
        self.ids = [""] * len(self.table)
        """Each line's original id, or "" for a line that names no row."""

    @cached_property
    def people(self) -> list[str]:
        return people_of(self.table, self.request.annotator_column)

    def by_cell(self, column: str, stored: str) -> None:
        """The rows have this column as a cell. Its values may equal their ids by chance, so the cell decides."""
        holders: dict[str, list[str]] = defaultdict(list)
        layout, variants = self.project.layout, {}
        names = [name for name in named_columns(layout, layout.columns) if name != stored and self.table.find(name)]
        for row in self.project.rows.scan():
            holders[id_text(row.cells.get(stored))].append(row.original_id)
            variants[row.original_id] = tuple(content(row.cells.get(name, ORIGINAL)) for name in names)
        holders.pop("", None)
        for index, variant in enumerate(contents(self.table, list(map(self.table.column, names)))):
            key = self._known_spelling(column, index, holders)
            found = holders.get(key, [])
            if len(found := [each for each in found if variants[each] == variant] or found) == 1:
                self.ids[index] = found[0]
            else:
                cause = f"{counted(len(found), 'stored row has', 'stored rows have')} {quote(key)} in {quote(stored)}."
                self.findings.fault(index, column, f"{cause} Correct it, or name the row by its original_id.")

    def by_id(self, column: str, compared: Sequence[str], by_variant: Callable[[list[str]], list[str]]) -> None:
        """Lines with one id must be equal in the `compared` columns, once `by_variant` has given variants their own."""
        respelt = column in self.table.earlier
        for index, cell in enumerate(self.table.columns[column]):
            key = self._known_spelling(column, index, self.keys) if respelt else id_text(cell)
            if 0 < len(key) <= LONGEST_ID:
                self.ids[index] = key
            else:
                cause = f"An id may have {LONGEST_ID:,} characters at most." if key else "This row has no id."
                self.findings.fault(index, column, cause)
        self.ids = by_variant(self.ids)
        if compared:
            self._settle_repeats(column, compared)
        if not self.request.adds_rows:
            self._report_unknown(column)

    def _known_spelling(self, column: str, index: int, known: Mapping[str, object]) -> str:
        spellings = [id_text(cell) for cell in spellings_of(self.table, column, index)]
        return next((key for key in spellings if key in known), spellings[0])

    def _settle_repeats(self, column: str, compared: Sequence[str]) -> None:
        firsts: dict[str, int] = {}
        renamed: dict[tuple, str] = {}
        taken, numbers, dropped = set(self.ids), Counter[str](), 0
        for index, key in enumerate(self.ids):
            if not key or (first := firsts.setdefault(key, index)) == index:
                continue
            before, now = ([content(self.table.columns[name][at]) for name in compared] for at in (first, index))
            if before == now:
                continue
            if self.request.repeats == "first":
                self.ids[index], dropped = "", dropped + 1
            elif self.request.repeats == "rename":
                while (key, *now) not in renamed:
                    numbers[key] += 1
                    if (name := f"{key} ({numbers[key] + 1})") not in taken:
                        renamed[key, *now] = name
                self.ids[index] = renamed[key, *now]
            else:
                other = next(name for name, old, new in zip(compared, before, now, strict=True) if old != new)
                cause = f"The id {quote(key)} is also on line {self.table.lines[first]}, with another {quote(other)}."
                self.findings.clash(first, index, column, f"{cause} Give each row its own id.")
                self.findings.repeated_ids += 1
                self.ids[index] = ""
        if dropped:
            self.findings.notes.append(f"Left out for repeating an id: {counted(dropped, 'line')}.")
        if renamed:
            example = quote(next(iter(renamed.values())))
            self.findings.notes.append(f"Given an id of their own, such as {example}: {counted(len(renamed), 'row')}.")

    def _report_unknown(self, column: str) -> None:
        unknown = [index for index, key in enumerate(self.ids) if key and key not in self.keys]
        alike = {_unpadded(key): key for key in self.keys} if unknown else {}
        for index in unknown:
            other = alike.get(_unpadded(self.ids[index]))
            remedy = f"Did you mean {quote(other)}?" if other else "Add the row first, or correct the id."
            self.findings.fault(index, column, f"No row has the id {quote(self.ids[index])}. {remedy}")
            self.ids[index] = ""

    def by_content(self, sources: Mapping[str, str], unique: bool = False, again: bool = False) -> None:
        """Finds rows for the lines that have none yet. `sources` gives the table's column for each stored one.

        A person's second line with one content is about the second such row, unless the row must be `unique`.
        With `again`, it may be about the same row as their first.
        """
        for reading in readings(self.table, list(sources.values())) if sources and self.keys else ():
            waiting = {index: texts for index, texts in enumerate(reading) if not self.ids[index]}
            if not waiting:
                return
            holders: dict[tuple, list[str]] = {texts: [] for texts in waiting.values()}
            for row in self.project.rows.scan():
                if (texts := _texts(row.cells, sources)) in holders:
                    holders[texts].append(row.original_id)
            taken = {pair for pair in zip(self.people, self.ids, strict=True) if pair[1]}
            passed: Counter[tuple] = Counter()
            for index, texts in waiting.items():
                person, keys = self.people[index], holders[texts]
                at = passed[person, texts] if len(keys) > 1 else 0
                while not again and at < len(keys) and (person, keys[at]) in taken:
                    at += 1
                if len(keys) > 1:
                    passed[person, texts] = at
                if at < len(keys) and not (unique and len(keys) > 1):
                    self.ids[index] = keys[at]
                    taken.add((person, keys[at]))

    def number(self, columns: Sequence[str]) -> int:
        """Gives the remaining lines new ids, and says how many. Several people's lines with one content share one."""
        free = (key for key in map(str, count(len(self.keys) + 1)) if key not in self.keys)
        numbers: dict[object, str] = defaultdict(lambda: next(free))
        seen: Counter[tuple] = Counter()
        for index in (index for index, key in enumerate(self.ids) if not key):
            place: object = index
            if self.request.annotator_column:
                texts = tuple([content(self.table.columns[name][index]) for name in columns])
                seen[texts, self.people[index]] += 1
                place = texts, seen[texts, self.people[index]]
            self.ids[index] = numbers[place]
        return len(numbers)


def _texts(cells: Mapping[str, Cell], names: Mapping[str, str]) -> tuple[str, ...]:
    return tuple([content(cells.get(name)) for name in names])


def _unpadded(key: str) -> str:
    return key.casefold().removesuffix(".0").lstrip("0")
