"""What checking a table brings up."""

from collections import Counter, defaultdict

from calibrant.errors import Problem
from calibrant.files import Table


class Findings:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.problems: list[Problem] = []
        self.bad_rows: set[int] = set()
        self.unknown_labels: dict[str, Counter[str]] = defaultdict(Counter)
        """For each task's name, how often each value that is no answer to it was seen."""
        self.repeated_ids = 0
        """Lines that have an earlier line's id, and other content."""
        self.repeated_answers = 0
        """Answers that differ from their rater's earlier one in the same file."""
        self.notes: list[str] = []

    def fault(self, index: int, column: str | None, cause: str) -> None:
        self.problems.append(self.table.problem(index, column, cause))
        self.bad_rows.add(index)

    def clash(self, first: int, index: int, column: str, cause: str) -> None:
        """Two rows contradict each other. Nothing tells which is right, so both are bad."""
        self.fault(index, column, cause)
        self.bad_rows.add(first)
